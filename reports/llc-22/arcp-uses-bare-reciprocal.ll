; negzero check reports/llc-22/arcp-uses-bare-reciprocal.ll --mcpu gfx1030 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x7f7fffff (3.4028235e38)
;   %a1 = 0xd9800000 (-4503599600000000.0)
;   the result has another value:
;     expected 0x99800001 (-1.3234891e-23)
;     actual   0x80000000 (-0.0)
; NOTE: `fdiv ninf arcp` without `afn` uses a bare `v_rcp_f32`, which is inexact and flushes a
; NOTE: denormal reciprocal.
; UPSTREAM: https://github.com/llvm/llvm-project/issues/74013 (the same fold on x86)
define float @f(float %a0, float %a1) {
  %v0 = fdiv ninf arcp float %a1, %a0
  ret float %v0
}
