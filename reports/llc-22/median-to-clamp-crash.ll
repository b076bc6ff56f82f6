; negzero check reports/llc-22/median-to-clamp-crash.ll --mcpu fiji --llc llc-22 -- -global-isel
; error with llc 22.1.8: llc failed: it crashed; Running pass 'AMDGPURegBankCombiner' on function '@f'
; NOTE: A clamp to [0, 1] of a value that may be a signalling NaN crashes `AMDGPURegBankCombiner`.
define float @f(float %a0) {
  %v0 = call float @llvm.rint.f32(float %a0)
  %v1 = call float @llvm.maxnum.f32(float %v0, float 0.0)
  %v2 = call float @llvm.minnum.f32(float %v1, float 1.0)
  ret float %v2
}

declare float @llvm.maxnum.f32(float, float)
declare float @llvm.minnum.f32(float, float)
declare float @llvm.rint.f32(float)
