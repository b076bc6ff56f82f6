; negzero check reports/llc-22/division-exceeds-fpmath.ll --mcpu gfx1100 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0xc0536940 (-3.303299)
;   the result is rounded wrongly, in the last place:
;     expected 0xc0536941 (-3.3032992)
;     actual   0xc0536942 (-3.3032994)
; NOTE: `fdiv` with `!fpmath` of 1 becomes a product with a rounded reciprocal, whose error is more
; NOTE: than 1 ulp.
define float @f(float %a0) {
  %v0 = fdiv float %a0, 0x3FEFFFFFE0000000, !fpmath !{float 1.0}
  ret float %v0
}
