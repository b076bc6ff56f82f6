; negzero check reports/llc-22/bfloat-to-bit-crash.ll --mcpu gfx950 --llc llc-22
; error with llc 22.1.8: llc failed: LLVM ERROR: Cannot select: i1 = fp_to_uint
; NOTE: `fptoui` and `fptosi` from bfloat to i1 cannot be selected.
define i1 @f(bfloat %a0) {
  %v0 = fptoui bfloat %a0 to i1
  ret i1 %v0
}
