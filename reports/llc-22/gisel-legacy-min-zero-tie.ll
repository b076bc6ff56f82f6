; negzero check reports/llc-22/gisel-legacy-min-zero-tie.ll --mcpu hawaii --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x80000000 (-0.0)
;   %a1 = 0x00000000 (0.0)
;   the result is a zero of the wrong sign:
;     expected 0x80000000 (-0.0)
;     actual   0x00000000 (0.0)
; NOTE: As `legacy-min-zero-tie`, in the combiner after the legalizer.
; TWIN: legacy-min-zero-tie
; UPSTREAM: https://github.com/llvm/llvm-project/pull/220519 (probably)
define float @f(float %a0, float %a1) {
  %v0 = fcmp ole float %a0, %a1
  %v1 = select i1 %v0, float %a0, float %a1
  ret float %v1
}
