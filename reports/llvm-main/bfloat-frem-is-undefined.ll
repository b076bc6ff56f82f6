; negzero check reports/llvm-main/bfloat-frem-is-undefined.ll --mcpu gfx950 --llc llc-main --baseline llc-22 -- '-mtriple=amdgcn-amd-amdpal'
; miscompile with llc 24.0.0git
;   %a0 = 0x3f80 (1.0)
;   %a1 = 0x3f80 (1.0)
;   s0 = 0x158713b7
;   v0 = 0xb823a5d7
;   the result has another value:
;     expected 0x0 (0.0)
;     actual   0x1587 (5.45e-26)
; NOTE: `frem` on bfloat computes nothing, where llc 22 crashed.
define bfloat @f(bfloat %a0, bfloat %a1) {
  %v0 = frem bfloat %a1, %a0
  ret bfloat %v0
}
