; negzero check reports/llvm-main/median-of-nan.ll --mcpu hawaii --llc llc-main --baseline llc-22 -- -global-isel -O0
; miscompile with llc 24.0.0git
;   %a0 = 0xff800000 (-inf)
;   %a1 = 0x3f800000 (1.0)
;   the result has another value:
;     expected 0x7f800000 (inf)
;     actual   0xbf800000 (-1.0)
; NOTE: `maxnum(minnum(x, a), b)` becomes a median, which gives the lower bound for a NaN.
define float @f(float %a0, float %a1) {
  %v0 = call float @llvm.fma.f32(float %a0, float %a1, float 0x7FF0000000000000)
  %v1 = call float @llvm.minnum.f32(float %v0, float 0x7FF0000000000000)
  %v2 = call float @llvm.maxnum.f32(float %v1, float -1.0)
  ret float %v2
}

declare float @llvm.fma.f32(float, float, float)
declare float @llvm.maxnum.f32(float, float)
declare float @llvm.minnum.f32(float, float)
