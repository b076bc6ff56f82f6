; negzero check reports/llvm-main/fract-of-infinity.ll --mcpu gfx950 --llc llc-main --baseline llc-22 -- -global-isel '-mtriple=amdgcn-amd-amdpal'
; miscompile with llc 24.0.0git
;   %a0 = 0x7f800000 (inf)
;   the result is a NaN where the IR gives a number:
;     expected 0x3f7fffff (0.99999994)
;     actual   0xffc00000 (-NaN)
; NOTE: The fract idiom with `minimumnum` becomes `v_fract` once NaNs are ruled out, and gives a NaN
; NOTE: for infinity.
; TWIN: fract-of-infinity
define float @f(float %a0) {
  %v0 = fcmp ord float %a0, -0.0
  call void @llvm.assume(i1 %v0)
  %v1 = call float @llvm.floor.f32(float %a0)
  %v2 = fsub float %a0, %v1
  %v3 = call float @llvm.minimumnum.f32(float %v2, float 0x3FEFFFFFE0000000)
  ret float %v3
}

declare void @llvm.assume(i1)
declare float @llvm.floor.f32(float)
declare float @llvm.minimumnum.f32(float, float)
