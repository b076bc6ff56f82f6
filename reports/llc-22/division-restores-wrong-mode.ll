; negzero check reports/llc-22/division-restores-wrong-mode.ll --mcpu gfx906 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x00000018 (3.4e-44)
;   %a1 = 0x241a1090 (3.3407456e-17)
;   the result has another value:
;     expected 0x6c4d6b6b (9.9334824e26)
;     actual   0x7f800000 (inf)
; NOTE: f32 division switches denormals on, and then off for inputs as well as outputs.
define float @f(float %a0, float %a1) "denormal-fp-math"="preserve-sign,ieee" {
  %v0 = fdiv float %a1, %a0
  ret float %v0
}
