; negzero check reports/llc-22/floor-selects-input.ll --mcpu tahiti --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0xb810000000000000 (-1.1754943508222875e-38)
;   the result has another value:
;     expected 0xbff0000000000000 (-1.0)
;     actual   0x0000000000000000 (0.0)
; NOTE: f64 `floor` has its NaN test inverted and subtracts x from itself, which also breaks
; NOTE: `fptoui` to i64.
define double @f(double %a0) {
  %v0 = call double @llvm.floor.f64(double %a0)
  ret double %v0
}

declare double @llvm.floor.f64(double)
