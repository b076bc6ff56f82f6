; negzero check reports/llvm-main/nsz-leaks-to-other-use.ll --mcpu gfx906 --llc llc-main --baseline llc-22
; miscompile with llc 24.0.0git
;   %a0 = 0x80000000 (-0.0)
;   %a1 = 0x3f800000 (1.0)
;   %a2 = 0x00000000 (0.0)
;   element 1 of the result is a zero of the wrong sign:
;     expected 0x0 (0.0)
;     actual   0x80000000 (-0.0)
; NOTE: The `nsz` of an `fneg` changes the zero that another use of its operand sees.
define { float, float } @f(float %a0, float %a1, float %a2) {
  %v0 = fadd float %a2, %a0
  %v1 = fmul float %v0, %a1
  %v2 = fneg nsz float %v0
  %v3 = insertvalue { float, float } poison, float %v2, 0
  %v4 = insertvalue { float, float } %v3, float %v1, 1
  ret { float, float } %v4
}
