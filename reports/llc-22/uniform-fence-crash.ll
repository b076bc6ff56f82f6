; negzero check reports/llc-22/uniform-fence-crash.ll --mcpu gfx1030 --llc llc-22
; error with llc 22.1.8: llc failed: error: <unknown>:0:0: in function f float (float): illegal VGPR to SGPR copy
; NOTE: `arithmetic.fence` of a uniform value in a VGPR makes an illegal copy to an SGPR.
define float @f(float inreg %a0) {
  %v0 = fmul float %a0, -0.5
  %v1 = call float @llvm.arithmetic.fence.f32(float %v0)
  ret float %v1
}

declare float @llvm.arithmetic.fence.f32(float)
