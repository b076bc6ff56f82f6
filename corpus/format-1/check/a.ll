define float @scale_negated(float %x, float %scale) {
  %negated = fsub float 0.0, %x
  %scaled = fmul float %scale, %negated
  ret float %scaled
}
define float @sum(float %x, float %y) {
  %s = fadd float %x, %y
  ret float %s
}
define float @sine(float %x) {
  %s = call float @llvm.sin.f32(float %x)
  ret float %s
}
define float @quotient(float %x, float %y) {
  %q = fdiv float %x, %y
  ret float %q
}
define double @wide_sine(double %x) {
  %s = call double @llvm.sin.f64(double %x)
  ret double %s
}
define void @barrier() {
  fence seq_cst
  ret void
}
define void @store_negated(ptr addrspace(1) %p, float %scale) {
  %x = load float, ptr addrspace(1) %p
  %negated = fsub float 0.0, %x
  %scaled = fmul float %scale, %negated
  store float %scaled, ptr addrspace(1) %p
  ret void
}
