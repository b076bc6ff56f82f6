; negzero check reports/llvm-main/extend-to-half-crash.ll --mcpu hawaii --llc llc-main --baseline llc-22 -- -global-isel -O0
; error with llc 24.0.0git: llc failed: LLVM ERROR: cannot select: %13:vgpr_32(f16) = G_AND %22:vgpr, %24:vgpr (in function: f)
; NOTE: A `zext` whose result is read as half cannot select a `G_AND`.
define half @f(i8 %a0, half %a1) {
  %v0 = zext i8 %a0 to i16
  %v1 = bitcast i16 %v0 to half
  %v2 = fmul half %v1, %a1
  ret half %v2
}
