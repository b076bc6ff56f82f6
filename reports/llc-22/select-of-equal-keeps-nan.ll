; negzero check reports/llc-22/select-of-equal-keeps-nan.ll --mcpu fiji --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x7fc00000 (NaN)
;   the result is a NaN where the IR gives a number:
;     expected 0x7e800000 (8.507059e37)
;     actual   0x7fc00000 (NaN)
; NOTE: `x ueq c ? c : x` becomes x, also for a NaN.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/213029
define float @f(float %a0) {
  %v0 = fcmp ueq float %a0, 0x47D0000000000000
  %v1 = select i1 %v0, float 0x47D0000000000000, float %a0
  ret float %v1
}
