; negzero check reports/llc-22/pack-flushes-half.ll --mcpu gfx90a --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x3c0b618e3766cdfb (1.3757027e-5, 0.008507146)
;   element 0 of the result has another value:
;     expected 0x00e7 (1.377e-5)
;     actual   0x0000 (0.0)
; NOTE: Two half results are joined by `v_pack_b32_f16`, which flushes them as inputs.
define <2 x half> @f(<2 x float> %a0) "denormal-fp-math"="ieee,preserve-sign" {
  %v0 = fptrunc <2 x float> %a0 to <2 x half>
  ret <2 x half> %v0
}
