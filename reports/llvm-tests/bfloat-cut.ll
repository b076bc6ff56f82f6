; negzero check reports/llvm-tests/bfloat-cut.ll --mcpu kaveri --llc llc-22
; WRONG: llc-22 kaveri
; WITNESS: {"args":["0x0000000000100000","0xc28e","0xbeae"],"expected":"0xc28f","actual":"0xc28e","kind":"rounding"}
; NOTE: A bfloat result is cut to its top 16 bits, not rounded. Through LLVM 18 this happens on
; NOTE: every target.
define void @f(ptr addrspace(1) %out, bfloat %a, bfloat %b) {
  %r = fadd bfloat %a, %b
  store bfloat %r, ptr addrspace(1) %out
  ret void
}
