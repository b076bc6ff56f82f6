; negzero check reports/llvm-main/bfloat-to-bit-crash.ll --mcpu gfx950 --llc llc-main --baseline llc-22 -- -O0
; error with llc 24.0.0git: llc failed: LLVM ERROR: Cannot select: t3: i1 = fp_to_sint # D:1 t2
; NOTE: `fptosi` from bfloat to i1 cannot be selected at `-O0`.
; TWIN: bfloat-to-bit-crash
define i1 @f(bfloat %a0) {
  %v0 = fptosi bfloat %a0 to i1
  %v1 = or i1 %v0, true
  ret i1 %v1
}
