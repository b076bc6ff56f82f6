; Folds of fneg, and 16-bit arithmetic through f32. The correct code for each is proved.

define half @neg_add_f16(half %a, half %b) {
  %sum = fadd nsz half %a, %b
  %r = fneg half %sum
  ret half %r
}

define half @neg_mul_f16(half %a, half %b) {
  %product = fmul half %a, %b
  %r = fneg half %product
  ret half %r
}

define half @neg_fma_f16(half %a, half %b, half %c) {
  %fused = call nsz half @llvm.fma.f16(half %a, half %b, half %c)
  %r = fneg half %fused
  ret half %r
}

define float @neg_add_f32(float %a, float %b) {
  %sum = fadd nsz float %a, %b
  %r = fneg float %sum
  ret float %r
}

define float @neg_mul_f32(float %a, float %b) {
  %product = fmul float %a, %b
  %r = fneg float %product
  ret float %r
}

define float @neg_fma_f32(float %a, float %b, float %c) {
  %fused = call nsz float @llvm.fma.f32(float %a, float %b, float %c)
  %r = fneg float %fused
  ret float %r
}

define double @neg_add_f64(double %a, double %b) {
  %sum = fadd nsz double %a, %b
  %r = fneg double %sum
  ret double %r
}

define double @neg_mul_f64(double %a, double %b) {
  %product = fmul double %a, %b
  %r = fneg double %product
  ret double %r
}

define double @neg_fma_f64(double %a, double %b, double %c) {
  %fused = call nsz double @llvm.fma.f64(double %a, double %b, double %c)
  %r = fneg double %fused
  ret double %r
}

define half @narrow_add_f16(half %a, half %b) {
  %r = fadd half %a, %b
  ret half %r
}

define half @narrow_mul_f16(half %a, half %b) {
  %r = fmul half %a, %b
  ret half %r
}

define bfloat @narrow_add_bf16(bfloat %a, bfloat %b) {
  %r = fadd bfloat %a, %b
  ret bfloat %r
}

define bfloat @narrow_mul_bf16(bfloat %a, bfloat %b) {
  %r = fmul bfloat %a, %b
  ret bfloat %r
}

declare half @llvm.fma.f16(half, half, half)
declare float @llvm.fma.f32(float, float, float)
declare double @llvm.fma.f64(double, double, double)
