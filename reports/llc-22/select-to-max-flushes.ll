; negzero check reports/llc-22/select-to-max-flushes.ll --mcpu gfx1030 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0xbe083cba (-0.13304415)
;   %a1 = 0x00000002 (3e-45)
;   the result is rounded wrongly, in the last place:
;     expected 0x00000002 (3e-45)
;     actual   0x00000000 (0.0)
; NOTE: A compare and `select` become `v_max`, which flushes the chosen value.
define float @f(float %a0, float %a1) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %v0 = fcmp nnan ole float %a1, %a0
  %v1 = select nsz i1 %v0, float %a0, float %a1
  ret float %v1
}
