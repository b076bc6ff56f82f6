; negzero check reports/llvm-main/half-division-crash.ll --mcpu gfx1100 --llc llc-main --baseline llc-22 -- -global-isel '-mattr=+real-true16'
; error with llc 24.0.0git: llc failed: LLVM ERROR: cannot select: %13:vgpr_32(i16) = G_TRUNC %12:vgpr_32(i32) (in function: f)
; NOTE: A half `fdiv` with true16 cannot select a `G_TRUNC`.
define half @f(half %a0, half %a1) {
  %v0 = fdiv half %a1, %a0
  ret half %v0
}
