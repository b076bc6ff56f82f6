; negzero check reports/llvm-main/half-zero-minus-as-neg.ll --mcpu tahiti --llc llc-main --baseline llc-22 -- '-mtriple=amdgcn-amd-amdpal'
; miscompile with llc 24.0.0git
;   %a0 = 0x0000 (0.0)
;   the result is a zero of the wrong sign:
;     expected 0x0 (0.0)
;     actual   0x8000 (-0.0)
; NOTE: `0.0 - x` on half becomes a negation on gfx6 and gfx7.
define half @f(half %a0) {
  %v0 = fsub half 0.0, %a0
  ret half %v0
}
