; negzero check reports/llvm-tests/float-to-bit.ll --mcpu fiji --llc llc-22
; WRONG: llc-22 fiji
; WITNESS: {"args":["0x3fde0000"],"expected":"0x1","actual":"0x0","kind":"value"}
; NOTE: A conversion to i1 becomes a test for exactly 1 or -1, and misses the values that truncate
; NOTE: to it.
define i1 @f(float %x) {
  %r = fptoui float %x to i1
  ret i1 %r
}
