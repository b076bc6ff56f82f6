; negzero check reports/llc-22/select-to-min-zero-sign.ll --mcpu gfx906 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x80000000 (-0.0)
;   %a1 = 0x00000000 (0.0)
;   the result is a zero of the wrong sign:
;     expected 0x00000000 (0.0)
;     actual   0x80000000 (-0.0)
; NOTE: A compare and `select` without `nsz` become `v_min`, which orders the zeros.
; UPSTREAM: https://github.com/llvm/llvm-project/issues/93414
define float @f(float %a0, float %a1) {
  %v0 = fcmp nnan olt float %a0, %a1
  %v1 = select i1 %v0, float %a0, float %a1
  ret float %v1
}
