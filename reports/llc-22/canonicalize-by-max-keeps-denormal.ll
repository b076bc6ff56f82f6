; negzero check reports/llc-22/canonicalize-by-max-keeps-denormal.ll --mcpu fiji --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x0008000000000000 (1.1125369292536007e-308)
;   the result has another value:
;     expected 0x0000000000000000 (0.0)
;     actual   0x0008000000000000 (1.1125369292536007e-308)
; NOTE: `canonicalize` becomes `v_max`, which does not flush before gfx9.
; DOUBT: Mesa's source is the only evidence that `v_max` keeps denormals before gfx9.
define double @f(double %a0) "denormal-fp-math"="ieee,preserve-sign" {
  %v0 = call double @llvm.canonicalize.f64(double %a0)
  ret double %v0
}

declare double @llvm.canonicalize.f64(double)
