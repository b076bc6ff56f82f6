; negzero check reports/llc-22/min-max-to-median.ll --mcpu gfx906 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x5a51c136 (1.4760177e16)
;   %a1 = 0x7fc00000 (NaN)
;   the result has another value:
;     expected 0x5a51c136 (1.4760177e16)
;     actual   0x3d800000 (0.0625)
; NOTE: Four `minnum` and `maxnum` become `v_med3`, though an operand may be a NaN.
define float @f(float %a0, float %a1) {
  %v0 = call float @llvm.minnum.f32(float %a0, float 0.0625)
  %v1 = call float @llvm.maxnum.f32(float %a0, float 0.0625)
  %v2 = call float @llvm.minnum.f32(float %v1, float %a1)
  %v3 = call float @llvm.maxnum.f32(float %v0, float %v2)
  ret float %v3
}

declare float @llvm.maxnum.f32(float, float)
declare float @llvm.minnum.f32(float, float)
