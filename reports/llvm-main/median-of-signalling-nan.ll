; negzero check reports/llvm-main/median-of-signalling-nan.ll --mcpu tahiti --llc llc-main --baseline llc-22 -- '-mtriple=amdgcn-amd-amdpal'
; miscompile with llc 24.0.0git
;   %a0 = 0x7fbe0000 (NaN (signalling))
;   the result has another value:
;     expected 0x40000000 (2.0)
;     actual   0x40800000 (4.0)
; NOTE: `minimumnum nnan` of a `maximumnum` becomes a median, although the inner operand may be a
; NOTE: signalling NaN.
define float @f(float %a0) {
  %v0 = call float @llvm.maximumnum.f32(float 2.0, float %a0)
  %v1 = call nnan float @llvm.minimumnum.f32(float %v0, float 4.0)
  ret float %v1
}

declare float @llvm.maximumnum.f32(float, float)
declare float @llvm.minimumnum.f32(float, float)
