; negzero check reports/llvm-tests/floor-of-tiny-double.ll --mcpu tahiti --llc llc-22
; WRONG: llc-22 tahiti
; WITNESS: {"args":["0xb810000000000000"],"expected":"0xbff0000000000000","actual":"0xbfefffffffffffff","kind":"rounding"}
; NOTE: floor is x - min(fract(x), just below 1), which is not -1 for a tiny negative x.
define double @f(double %x) {
  %r = call double @llvm.floor.f64(double %x)
  ret double %r
}
declare double @llvm.floor.f64(double)
