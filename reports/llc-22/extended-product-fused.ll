; negzero check reports/llc-22/extended-product-fused.ll --mcpu gfx906 --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x4825 (8.2890625)
;   %a1 = 0x381e4497 (3.7734015e-5)
;   the result has another value:
;     expected 0x42895ffb (68.68746)
;     actual   0x42896ac3 (68.70852)
; NOTE: An unflagged half product is extended and fused into a float difference, unrounded.
define float @f(half %a0, float %a1) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %v0 = fmul half %a0, %a0
  %v1 = fpext half %v0 to float
  %v2 = fsub float %v1, %a1
  ret float %v2
}
