; negzero check reports/llc-22/canonicalize-of-product-dropped.ll --mcpu gfx1100 --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0xbb7f7fc0 (-0.0038986057)
;   %a1 = 0x80800000 (-1.1754944e-38)
;   the result has another value:
;     expected 0x00000000 (0.0)
;     actual   0x00007fc0 (4.5828e-41)
; NOTE: `canonicalize` of a product is dropped, though only inputs are flushed.
define float @f(float %a0, float %a1) "denormal-fp-math"="ieee,preserve-sign" {
  %v0 = fmul float %a0, %a1
  %v1 = call float @llvm.canonicalize.f32(float %v0)
  ret float %v1
}

declare float @llvm.canonicalize.f32(float)
