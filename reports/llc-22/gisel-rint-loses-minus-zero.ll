; negzero check reports/llc-22/gisel-rint-loses-minus-zero.ll --mcpu tahiti --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0xb810000000000000 (-1.1754943508222875e-38)
;   the result is a zero of the wrong sign:
;     expected 0x8000000000000000 (-0.0)
;     actual   0x0000000000000000 (0.0)
; NOTE: As `rint-loses-minus-zero`, in the legalizer.
; TWIN: rint-loses-minus-zero
define double @f(double %a0) {
  %v0 = call double @llvm.roundeven.f64(double %a0)
  ret double %v0
}

declare double @llvm.roundeven.f64(double)
