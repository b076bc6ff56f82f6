; negzero check reports/llc-22/gisel-neg-into-legacy-multiply.ll --mcpu fiji --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0xbd7a0780 (-0.06104231)
;   %a1 = 0x80000000 (-0.0)
;   the result is a zero of the wrong sign:
;     expected 0x80000000 (-0.0)
;     actual   0x00000000 (0.0)
; NOTE: As `neg-into-legacy-multiply`, in the combiner before the legalizer.
; TWIN: neg-into-legacy-multiply
define float @f(float %a0, float %a1) {
  %v0 = call float @llvm.amdgcn.fmul.legacy(float %a1, float %a0)
  %v1 = fneg float %v0
  ret float %v1
}

declare float @llvm.amdgcn.fmul.legacy(float, float)
