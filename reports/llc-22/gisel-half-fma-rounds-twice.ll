; negzero check reports/llc-22/gisel-half-fma-rounds-twice.ll --mcpu tahiti --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x2a00 (0.046875)
;   %a1 = 0x0001 (6e-8)
;   %a2 = 0x7a56 (51904.0)
;   the result is rounded wrongly, in the last place:
;     expected 0x68c1 (2434.0)
;     actual   0x68c0 (2432.0)
; NOTE: As `half-fma-rounds-twice`, in the legalizer.
; TWIN: half-fma-rounds-twice
define half @f(half %a0, half %a1, half %a2) {
  %v0 = call half @llvm.fma.f16(half %a0, half %a2, half %a1)
  ret half %v0
}

declare half @llvm.fma.f16(half, half, half)
