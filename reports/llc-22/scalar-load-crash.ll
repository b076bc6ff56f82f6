; negzero check reports/llc-22/scalar-load-crash.ll --mcpu gfx1200 --llc llc-22 -- -global-isel -mattr=+real-true16
; error with llc 22.1.8: llc failed: LLVM ERROR: cannot select: %15:sreg_32(s16) = G_LOAD %11:sgpr(p1) :: ("amdgpu-noclobber" load (s16) from %ir.2, addrspace 1) (in function: f)
; NOTE: A uniform 16-bit load cannot be selected.
define amdgpu_kernel void @f(ptr addrspace(1) %a0, ptr addrspace(1) %a1) {
  %v0 = load i16, ptr addrspace(1) %a0, align 2
  store i16 %v0, ptr addrspace(1) %a1, align 2
  ret void
}
