; negzero check reports/llc-22/gisel-neg-swaps-median-bounds.ll --mcpu gfx900 --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x7fc00000 (NaN)
;   the result has another value:
;     expected 0xc0000000 (-2.0)
;     actual   0xc0800000 (-4.0)
; NOTE: As `neg-swaps-median-bounds`, in `AMDGPURegBankCombiner`.
; TWIN: neg-swaps-median-bounds
; UPSTREAM: https://github.com/llvm/llvm-project/pull/220604 (probably)
define float @f(float %a0) {
  %v0 = call float @llvm.maxnum.f32(float %a0, float 2.0)
  %v1 = call nnan float @llvm.minnum.f32(float %v0, float 4.0)
  %v2 = fneg float %v1
  ret float %v2
}

declare float @llvm.maxnum.f32(float, float)
declare float @llvm.minnum.f32(float, float)
