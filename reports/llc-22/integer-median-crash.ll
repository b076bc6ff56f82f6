; negzero check reports/llc-22/integer-median-crash.ll --mcpu gfx900 --llc llc-22 -- -global-isel
; error with llc 22.1.8: llc failed: LLVM ERROR: cannot select: %51:vgpr_32(s32) = G_AMDGPU_SMED3 %48:vgpr, $vgpr0, %106:vgpr (in function: f)
; NOTE: `fptrunc` of a double to half, beside a zero vector, leaves a `G_AMDGPU_SMED3` that cannot
; NOTE: be selected.
define { <2 x i32>, half } @f(<2 x i32> %a0, double %a1) {
  %v0 = xor <2 x i32> %a0, %a0
  %v1 = fptrunc double %a1 to half
  %v2 = insertvalue { <2 x i32>, half } poison, <2 x i32> %v0, 0
  %v3 = insertvalue { <2 x i32>, half } %v2, half %v1, 1
  ret { <2 x i32>, half } %v3
}
