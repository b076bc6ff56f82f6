; negzero check reports/llc-22/sdwa-drops-sign-extension.ll --mcpu fiji --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0xc099 (-16231)
;   %a1 = 0x3bd86000 (0.006603241)
;   the result is a number where the IR gives a NaN:
;     expected 0x7fc00000 (NaN)
;     actual   0x00000146 (4.57e-43)
; NOTE: `si-peephole-sdwa` puts `sext` on a float operand, where it is neither printed nor encoded.
define float @f(i16 %a0, float %a1) {
  %v0 = sext i16 %a0 to i32
  %v1 = bitcast i32 %v0 to float
  %v2 = fmul float %v1, %a1
  ret float %v2
}
