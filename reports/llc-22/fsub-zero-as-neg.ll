; negzero check reports/llc-22/fsub-zero-as-neg.ll --mcpu gfx1100 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x00000000 (0.0)
;   %a1 = 0xdf000000 (-9.223372e18)
;   the result is a zero of the wrong sign:
;     expected 0x80000000 (-0.0)
;     actual   0x00000000 (0.0)
; NOTE: `0.0 - x` becomes a `neg` modifier without `nsz`.
define float @f(float %a0, float %a1) {
  %v0 = fsub float 0.0, %a0
  %v1 = fmul float %v0, %a1
  ret float %v1
}
