; negzero check reports/llc-22/gisel-narrowed-median-of-nan.ll --mcpu fiji --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   the result has another value:
;     expected 0xdc6f (-283.75)
;     actual   0x29a0 (0.04395)
; NOTE: As `narrowed-median-of-nan`, in the combiner after the legalizer.
; TWIN: narrowed-median-of-nan
define half @f() {
  %v0 = call float @llvm.amdgcn.fmed3.f32(float 0x7FF8000000000000, float 0x3FA6800000000000, float -283.75)
  %v1 = fptrunc float %v0 to half
  ret half %v1
}

declare float @llvm.amdgcn.fmed3.f32(float, float, float)
