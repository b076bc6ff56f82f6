; negzero check reports/llc-22/neg-swaps-median-bounds.ll --mcpu gfx1030 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x7fc00000 (NaN)
;   the result has another value:
;     expected 0x80000000 (-0.0)
;     actual   0xbe22f983 (-0.15915494)
; NOTE: `fneg` moves into a minimum of a maximum, which then becomes `v_med3` and gives the other
; NOTE: bound for a NaN.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/203827 (probably)
define float @f(float %a0) {
  %v0 = call float @llvm.maximumnum.f32(float %a0, float 0.0)
  %v1 = call float @llvm.minimumnum.f32(float %v0, float 0x3FC45F3060000000)
  %v2 = fneg float %v1
  ret float %v2
}

declare float @llvm.maximumnum.f32(float, float)
declare float @llvm.minimumnum.f32(float, float)
