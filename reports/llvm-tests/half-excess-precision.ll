; The product of two halves stays in f32, unrounded, when it feeds more half arithmetic.
; WRONG: llc-22 hawaii
; WITNESS: {"args":["0x05fb","0xa58e"],"expected":"0x8084","actual":"0x8085","kind":"rounding"}
define half @f(half %a, half %b) {
  %product = fmul half %a, %b
  %r = fmul half %product, 4.0
  ret half %r
}
