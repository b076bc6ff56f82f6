; negzero check reports/llc-22/minnum-assumed-number.ll --mcpu gfx1100 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0xffa02dd6 (-NaN (signalling))
;   %a1 = 0x7ee42dd7 (1.51651e38)
;   the result has another value:
;     expected 0x00000000 (0.0)
;     actual   0x7ee42dd7 (1.51651e38)
; NOTE: A NaN test of `minnum(0, x)` is folded to false, but the code then computes a NaN.
; DOUBT: Either result is allowed, but not both for one value.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/135742 (probably)
define float @f(float %a0, float %a1) {
  %v0 = call float @llvm.minnum.f32(float 0.0, float %a0)
  %v1 = call float @llvm.minnum.f32(float %v0, float %a1)
  %v2 = fcmp uno float %v0, 0.0
  %v3 = select i1 %v2, float %v0, float %v1
  ret float %v3
}

declare float @llvm.minnum.f32(float, float)
