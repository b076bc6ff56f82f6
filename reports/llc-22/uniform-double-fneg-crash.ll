; negzero check reports/llc-22/uniform-double-fneg-crash.ll --mcpu gfx950 --llc llc-22 -- -global-isel
; error with llc 22.1.8: llc failed: LLVM ERROR: cannot select: %28:sreg_64(<2 x s32>) = G_FNEG %11:sgpr (in function: f)
; NOTE: `fneg` of a uniform double that was extended from a packed half cannot be selected.
define amdgpu_kernel void @f(<2 x float> %a0, ptr addrspace(1) %a1) {
  %v0 = fptrunc <2 x float> %a0 to <2 x half>
  %v1 = fpext <2 x half> %v0 to <2 x double>
  %v2 = fneg <2 x double> %v1
  store <2 x double> %v2, ptr addrspace(1) %a1, align 16
  ret void
}
