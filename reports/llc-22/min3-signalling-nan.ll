; negzero check reports/llc-22/min3-signalling-nan.ll --mcpu gfx1100 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0xff800000 (-inf)
;   %a1 = 0xffbfffff (-NaN (signalling))
;   %a2 = 0xc37f0000 (-255.0)
;   the result has another value:
;     expected 0xff800000 (-inf)
;     actual   0xc37f0000 (-255.0)
; NOTE: Two `minimumnum` become `v_min3_f32` on unquieted operands.
define float @f(float %a0, float %a1, float %a2) {
  %v0 = call float @llvm.minimumnum.f32(float %a0, float %a1)
  %v1 = call float @llvm.minimumnum.f32(float %v0, float %a2)
  ret float %v1
}

declare float @llvm.minimumnum.f32(float, float)
