; negzero check findings/case_5.ll --mcpu gfx900 --inject drop-neg
; miscompile with built-in with drop-neg
;   %a0 = 0x00800000 (1.1754944e-38)
;   the result is a zero of the wrong sign:
;     expected 0x80000000 (-0.0)
;     actual   0x0 (0.0)
define float @f(float %a0) {
  %v0 = fmul float %a0, %a0
  %v1 = fneg float %v0
  ret float %v1
}
