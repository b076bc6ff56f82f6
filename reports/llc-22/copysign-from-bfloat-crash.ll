; negzero check reports/llc-22/copysign-from-bfloat-crash.ll --mcpu gfx906 --llc llc-22
; error with llc 22.1.8: llc failed: LLVM ERROR: Cannot select: f16 = fcopysign
; NOTE: A half `copysign` that takes its sign from a bfloat cannot be selected.
define half @f(bfloat %a0, float %a1) {
  %v0 = fpext bfloat %a0 to float
  %v1 = call float @llvm.copysign.f32(float %a1, float %v0)
  %v2 = fptrunc float %v1 to half
  ret half %v2
}

declare float @llvm.copysign.f32(float, float)
