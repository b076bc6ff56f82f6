; negzero check reports/llc-22/select-to-min-signalling-nan.ll --mcpu gfx1030 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x7fbfffff (NaN (signalling))
;   %a1 = 0xb77654c5 (-1.468248e-5)
;   the result is a NaN where the IR gives a number:
;     expected 0xb77654c5 (-1.468248e-5)
;     actual   0x7fffffff (NaN)
; NOTE: A compare and `select nnan` become `v_min` on unquieted operands, though the flag covers
; NOTE: only the chosen one.
define float @f(float %a0, float %a1) {
  %v0 = fcmp ult float %a1, %a0
  %v1 = select nnan i1 %v0, float %a1, float %a0
  ret float %v1
}
