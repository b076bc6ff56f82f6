; negzero check reports/llvm-tests/half-excess-precision.ll --mcpu hawaii --llc llc-22
; WRONG: llc-22 hawaii
; WITNESS: {"args":["0x05fb","0xa58e"],"expected":"0x8084","actual":"0x8085","kind":"rounding"}
; NOTE: The product of two halves stays in f32, unrounded, when it feeds more half arithmetic.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/177419
define half @f(half %a, half %b) {
  %product = fmul half %a, %b
  %r = fmul half %product, 4.0
  ret half %r
}
