; negzero check reports/llc-22/zero-over-zero-folded.ll --mcpu gfx1100 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0xc77fe000 (-65504.0)
;   %a1 = 0x80000000 (-0.0)
;   the result is a number where the IR gives a NaN:
;     expected 0x7fc00000 (NaN)
;     actual   0x00000000 (0.0)
; NOTE: With `!fpmath`, `0.0 / x` is expanded and folded to 0 where x is known to be no NaN, though
; NOTE: x may be 0.
define float @f(float %a0, float %a1) {
  %v0 = fmul nnan float %a0, %a1
  %v1 = fdiv ninf nsz float 0.0, %v0, !fpmath !{float 1.0}
  ret float %v1
}
