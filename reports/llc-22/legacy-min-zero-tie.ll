; negzero check reports/llc-22/legacy-min-zero-tie.ll --mcpu hawaii --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x80000000 (-0.0)
;   %a1 = 0x00000000 (0.0)
;   the result is a zero of the wrong sign:
;     expected 0x80000000 (-0.0)
;     actual   0x00000000 (0.0)
; NOTE: A compare and `select` become `v_min_legacy_f32` with its operands in the order that gives
; NOTE: the other zero on a tie.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/220519
define float @f(float %a0, float %a1) {
  %v0 = fcmp ugt float %a0, %a1
  %v1 = select i1 %v0, float %a1, float %a0
  ret float %v1
}
