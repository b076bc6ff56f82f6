; negzero check reports/llc-22/gisel-fence-crash.ll --mcpu hawaii --llc llc-22 -- -global-isel
; error with llc 22.1.8: llc failed: LLVM ERROR: unable to map instruction: %9:_(s32) = G_INTRINSIC intrinsic(@llvm.arithmetic.fence), %0:vgpr(s32) (in function: f)
; NOTE: `arithmetic.fence` gets no register bank.
define float @f(float %a0) {
  %v0 = call float @llvm.arithmetic.fence.f32(float %a0)
  ret float %v0
}

declare float @llvm.arithmetic.fence.f32(float)
