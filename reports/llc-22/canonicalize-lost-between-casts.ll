; negzero check reports/llc-22/canonicalize-lost-between-casts.ll --mcpu gfx90a --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x7fbfffff (NaN (signalling))
;   the result is a NaN with other bits:
;     expected 0x7fc00000 (NaN)
;     actual   0x7fbfffff (NaN (signalling))
define float @f(float %a0) {
  %v0 = fpext float %a0 to double
  %v1 = call double @llvm.canonicalize.f64(double %v0)
  %v2 = fptrunc double %v1 to float
  ret float %v2
}

declare double @llvm.canonicalize.f64(double)
