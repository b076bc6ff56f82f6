; negzero check reports/llc-22/cttz-crash.ll --mcpu hawaii --llc llc-22 -- -global-isel
; error with llc 22.1.8: llc failed: LLVM ERROR: cannot select: %23:vgpr_32(s32) = G_UADDSAT %21:vgpr, %22:vgpr (in function: f)
; NOTE: `cttz` of an i64 is split into a `G_UADDSAT`, which cannot be selected.
define i64 @f(i64 %a0) {
  %v0 = call i64 @llvm.cttz.i64(i64 %a0, i1 false)
  ret i64 %v0
}

declare i64 @llvm.cttz.i64(i64, i1)
