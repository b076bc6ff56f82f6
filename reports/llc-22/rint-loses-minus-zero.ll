; negzero check reports/llc-22/rint-loses-minus-zero.ll --mcpu tahiti --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0xb810000000000000 (-1.1754943508222875e-38)
;   the result is a zero of the wrong sign:
;     expected 0x8000000000000000 (-0.0)
;     actual   0x0000000000000000 (0.0)
; NOTE: f64 `rint` adds and subtracts 2^52, which gives +0 for a small negative number.
define double @f(double %a0) {
  %v0 = call double @llvm.rint.f64(double %a0)
  ret double %v0
}

declare double @llvm.rint.f64(double)
