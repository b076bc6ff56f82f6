; negzero check reports/llvm-main/clamp-of-nan.ll --mcpu gfx1200 --llc llc-main --baseline llc-22 -- -global-isel '-mtriple=amdgcn-amd-amdpal' '-mattr=+real-true16'
; miscompile with llc 24.0.0git
;   %a0 = 0x7fc00000 (NaN)
;   workgroup.y = 0x00000006
;   workgroup.z = 0x000001fe
;   the result has another value:
;     expected 0x3f800000 (1.0)
;     actual   0x0 (0.0)
; NOTE: `maxnum(minnum(x, 1), 0)` becomes a clamp, which gives 0 for a NaN, and not 1.
; TWIN: clamp-of-nan
define float @f(float %a0) {
  %v0 = call float @llvm.minnum.f32(float %a0, float 1.0)
  %v1 = call float @llvm.maxnum.f32(float %v0, float 0.0)
  ret float %v1
}

declare float @llvm.maxnum.f32(float, float)
declare float @llvm.minnum.f32(float, float)
