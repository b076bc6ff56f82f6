; negzero check reports/llc-22/gisel-floor-of-tiny-double.ll --mcpu tahiti --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0xb810000000000000 (-1.1754943508222875e-38)
;   the result is rounded wrongly, in the last place:
;     expected 0xbff0000000000000 (-1.0)
;     actual   0xbfefffffffffffff (-0.9999999999999999)
; NOTE: As `floor-of-tiny-double`, in the legalizer; `nnan` keeps `floor-selects-input` from hiding
; NOTE: it.
; TWIN: floor-of-tiny-double
define double @f(double %a0) {
  %v0 = call nnan double @llvm.floor.f64(double %a0)
  ret double %v0
}

declare double @llvm.floor.f64(double)
