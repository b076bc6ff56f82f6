; negzero check findings/case_7.ll --mcpu gfx900 --inject drop-neg
; miscompile with built-in with drop-neg
;   %a0 = 0x00800000 (1.1754944e-38)
;   %a1 = 0x47000000 (32768.0)
;   the result has another value:
;     expected 0x88000000 (-3.85186e-34)
;     actual   0x8000000 (3.85186e-34)
define float @f(float %a0, float %a1) {
  %v0 = fneg float %a0
  %v1 = fmul float %v0, %a1
  ret float %v1
}
