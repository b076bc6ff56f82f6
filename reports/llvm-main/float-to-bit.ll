; negzero check reports/llvm-main/float-to-bit.ll --mcpu gfx950 --llc llc-main --baseline llc-22 -- '-mtriple=amdgcn-amd-amdpal'
; miscompile with llc 24.0.0git
;   %a0 = 0xbf880000 (-1.0625)
;   the result has another value:
;     expected 0xbf800000 (-1.0)
;     actual   0x0 (0.0)
; NOTE: `sitofp` of an `fptosi` to i1 misses the values that truncate to -1.
; TWIN: float-to-bit
define float @f(float %a0) "no-signed-zeros-fp-math"="true" {
  %v0 = fptosi float %a0 to i1
  %v1 = sitofp i1 %v0 to float
  ret float %v1
}
