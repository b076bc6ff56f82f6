; negzero check reports/llc-22/mix-constant-as-half.ll --mcpu gfx950 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0xc140 (-2.625)
;   %a1 = 0xc28e2c8e (-71.08702)
;   the result has another value:
;     expected 0xc28e2c8e (-71.08702)
;     actual   0xc298ac8e (-76.33702)
; NOTE: An f32 constant whose bits are those of an inline half, such as 0x4000, goes into
; NOTE: `v_fma_mix_f32` as that number. Both selectors.
define float @f(half %a0, float %a1) {
  %v0 = fpext half %a0 to float
  %v1 = call float @llvm.fmuladd.f32(float %v0, float 0x3780000000000000, float %a1)
  ret float %v1
}

declare float @llvm.fmuladd.f32(float, float, float)
