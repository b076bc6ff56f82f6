; negzero check reports/llc-22/copysign-quiets-nan.ll --mcpu gfx906 --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x7fbfffff (NaN (signalling))
;   the result is a NaN with other bits:
;     expected 0x7fbfffff (NaN (signalling))
;     actual   0xffffffff (-NaN)
; NOTE: `copysign(x, 0.0 - x)` is replaced by the difference, which quiets a NaN.
define float @f(float %a0) {
  %v0 = fsub nsz float 0.0, %a0
  %v1 = call float @llvm.copysign.f32(float %a0, float %v0)
  ret float %v1
}

declare float @llvm.copysign.f32(float, float)
