; negzero check reports/llvm-tests/mix-loses-minus-zero.ll --mcpu gfx1100 --llc llc-22
; WRONG: llc-22 gfx1100
; WITNESS: {"args":["0xbd7a0780","0x80000000"],"expected":"0x8000","actual":"0x0000","kind":"zero-sign"}
; NOTE: A narrowed product becomes a mix instruction with an addend of +0, which turns -0 into +0.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/214544
define half @f(float %a, float %b) {
  %magnitude = call float @llvm.fabs.f32(float %a)
  %product = fmul float %magnitude, %b
  %r = fptrunc float %product to half
  ret half %r
}
declare float @llvm.fabs.f32(float)
