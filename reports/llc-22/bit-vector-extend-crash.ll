; negzero check reports/llc-22/bit-vector-extend-crash.ll --mcpu gfx1100 --llc llc-22 -- -global-isel
; error with llc 22.1.8: llc failed: LLVM ERROR: unable to legalize instruction: %30:_(s8) = G_ZEXT %28:_(s1) (in function: f)
; NOTE: `zext` of a uniform `<2 x i1>` to bytes cannot be legalized.
define amdgpu_kernel void @f(ptr addrspace(1) %a0, <2 x i32> %a1) {
  %v0 = lshr <2 x i32> %a1, <i32 31, i32 1>
  %v1 = icmp sgt <2 x i32> %v0, <i32 -1074, i32 -1074>
  %v2 = zext <2 x i1> %v1 to <2 x i8>
  store <2 x i8> %v2, ptr addrspace(1) %a0, align 4
  ret void
}
