; negzero check reports/llc-22/narrowed-median-of-nan.ll --mcpu fiji --llc llc-22
; miscompile with llc 22.1.8
;   the result has another value:
;     expected 0xfc00 (-inf)
;     actual   0x8000 (-0.0)
; NOTE: `fptrunc` of `fmed3` becomes half minima and maxima, which treat a NaN otherwise.
define half @f() {
  %v0 = call float @llvm.amdgcn.fmed3.f32(float 0x7FF8000000000000, float -0.0, float 0xFFF0000000000000)
  %v1 = fptrunc float %v0 to half
  ret half %v1
}

declare float @llvm.amdgcn.fmed3.f32(float, float, float)
