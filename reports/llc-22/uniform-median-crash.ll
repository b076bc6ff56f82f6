; negzero check reports/llc-22/uniform-median-crash.ll --mcpu gfx1200 --llc llc-22 -- -global-isel
; error with llc 22.1.8: llc failed: LLVM ERROR: cannot select: %16:sreg_32(s32) = G_AMDGPU_FMED3 %26:vgpr, %24:vgpr, %25:vgpr (in function: f)
; NOTE: A clamp of uniform floats in a shader becomes a median with a scalar result, which cannot be
; NOTE: selected.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/211456
define amdgpu_ps <2 x float> @f(<2 x float> inreg %a0) {
  %v0 = call <2 x float> @llvm.maxnum.v2f32(<2 x float> %a0, <2 x float> <float 0xC330000000000000, float 0xC330000000000000>)
  %v1 = call <2 x float> @llvm.minnum.v2f32(<2 x float> %v0, <2 x float> <float 4.0, float 4.0>)
  ret <2 x float> %v1
}

declare <2 x float> @llvm.maxnum.v2f32(<2 x float>, <2 x float>)
declare <2 x float> @llvm.minnum.v2f32(<2 x float>, <2 x float>)
