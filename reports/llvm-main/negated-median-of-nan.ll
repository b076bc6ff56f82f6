; negzero check reports/llvm-main/negated-median-of-nan.ll --mcpu gfx906 --llc llc-main --baseline llc-22 -- -global-isel
; miscompile with llc 24.0.0git
;   %a0 = 0x7fc00000 (NaN)
;   the result has another value:
;     expected 0x3f800000 (1.0)
;     actual   0xbf800000 (-1.0)
; NOTE: A negated `minimumnum(maximumnum(x, -1), 1)` gives the wrong bound for a NaN.
define float @f(float %a0) {
  %v0 = call float @llvm.maximumnum.f32(float %a0, float -1.0)
  %v1 = call float @llvm.minimumnum.f32(float %v0, float 1.0)
  %v2 = fneg float %v1
  ret float %v2
}

declare float @llvm.maximumnum.f32(float, float)
declare float @llvm.minimumnum.f32(float, float)
