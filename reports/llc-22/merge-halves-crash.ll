; negzero check reports/llc-22/merge-halves-crash.ll --mcpu gfx1100 --llc llc-22 -- -global-isel -mattr=+real-true16
; error with llc 22.1.8: llc failed: LLVM ERROR: cannot select: %39:sreg_32(s32) = G_MERGE_VALUES %37:sgpr(s16), %50:sgpr(s16) (in function: f)
; NOTE: `G_MERGE_VALUES` of two uniform 16-bit values cannot be selected.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/200082
define amdgpu_kernel void @f(<3 x i8> %a0, ptr addrspace(1) %a1) {
  store <3 x i8> %a0, ptr addrspace(1) %a1, align 4
  ret void
}
