; negzero check reports/llc-22/clamp-of-nan.ll --mcpu gfx1030 --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x7fc00000 (NaN)
;   the result has another value:
;     expected 0x3f800000 (1.0)
;     actual   0x00000000 (0.0)
; NOTE: `max(min(x, 1), 0)` becomes a clamp because its result is never a NaN, though x may be.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/220604
define float @f(float %a0) {
  %v0 = call float @llvm.minimumnum.f32(float %a0, float 1.0)
  %v1 = call nnan float @llvm.maximumnum.f32(float %v0, float 0.0)
  ret float %v1
}

declare float @llvm.maximumnum.f32(float, float)
declare float @llvm.minimumnum.f32(float, float)
