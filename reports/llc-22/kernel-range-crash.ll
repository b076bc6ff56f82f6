; negzero check reports/llc-22/kernel-range-crash.ll --mcpu gfx1100 --llc llc-22
; error with llc 22.1.8: llc failed: LLVM ERROR: Broken function found, compilation aborted! Range types must match instruction type!
; NOTE: An i16 kernel argument with `range` is loaded as an i32, whose metadata is then invalid.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/207655
define amdgpu_kernel void @f(i16 range(i16 0, -32768) %a0, ptr addrspace(1) %a1) {
  store i16 %a0, ptr addrspace(1) %a1, align 2
  ret void
}
