; negzero check reports/llvm-main/struct-of-halves-crash.ll --mcpu hawaii --llc llc-main --baseline llc-22 -- -O0
; error with llc 24.0.0git: llc failed: LLVM ERROR: Do not know how to soft promote this operator's result!
; NOTE: A struct of halves cannot be soft-promoted at `-O0`.
define { half, half } @f({ half, half } %a0) {
  ret { half, half } %a0
}
