; negzero check reports/llc-22/bfloat-extend-assumed-quiet.ll --mcpu gfx1030 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0xffbf (-NaN (signalling))
;   %a1 = 0xb77654c5 (-1.468248e-5)
;   the result is a NaN where the IR gives a number:
;     expected 0xb77654c5 (-1.468248e-5)
;     actual   0xffff0000 (-NaN)
; NOTE: `fpext` of bfloat is a shift, but `maximumnum` takes its result to be quiet.
define float @f(bfloat %a0, float %a1) {
  %v0 = fpext bfloat %a0 to float
  %v1 = call float @llvm.maximumnum.f32(float %v0, float %a1)
  ret float %v1
}

declare float @llvm.maximumnum.f32(float, float)
