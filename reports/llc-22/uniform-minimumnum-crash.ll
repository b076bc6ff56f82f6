; negzero check reports/llc-22/uniform-minimumnum-crash.ll --mcpu gfx1200 --llc llc-22 -- -global-isel -mtriple=amdgcn-amd-amdpal
; error with llc 22.1.8: llc failed: LLVM ERROR: cannot select: %2:sreg_32(s32) = G_FMINIMUMNUM %0:sgpr, %1:sgpr (in function: f)
; NOTE: A uniform `minimumnum` in a shader cannot be selected.
define amdgpu_cs float @f(float inreg %a0) {
  %v0 = call float @llvm.minimumnum.f32(float %a0, float 0x3FEFFFFFE0000000)
  ret float %v0
}

declare float @llvm.minimumnum.f32(float, float)
