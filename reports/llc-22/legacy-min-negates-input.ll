; negzero check reports/llc-22/legacy-min-negates-input.ll --mcpu tahiti --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x00800000 (1.1754944e-38)
;   the result has another value:
;     expected 0x00800000 (1.1754944e-38)
;     actual   0x80800000 (-1.1754944e-38)
; NOTE: `x <= -c ? c : x` becomes `v_min_legacy_f32` of -x and c.
define float @f(float %a0) {
  %v0 = fcmp ule float %a0, 0xBC93300460000000
  %v1 = select i1 %v0, float 0x3C93300460000000, float %a0
  ret float %v1
}
