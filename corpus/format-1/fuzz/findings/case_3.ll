; negzero check findings/case_3.ll --mcpu gfx900 --inject drop-neg
; miscompile with built-in with drop-neg
;   %a0 = 0x00800000 (1.1754944e-38)
;   %a1 = 0x47000000 (32768.0)
;   the result has another value:
;     expected 0xc7000000 (-32768.0)
;     actual   0x47000000 (32768.0)
define float @f(float %a0, float %a1) {
  %v0 = fsub float %a0, %a1
  ret float %v0
}
