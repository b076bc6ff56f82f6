; negzero check reports/llvm-tests/fract-quiets-selected-nan.ll --mcpu gfx900 --llc llc-22
; WRONG: llc-22 gfx900
; WITNESS: {"args":["0x7fbfffff"],"expected":"0x7fbfffff","actual":"0x7fffffff","kind":"nan"}
; NOTE: The select that passes a NaN on, bit for bit, is folded into v_fract, which quiets it. Only
; NOTE: signalling NaNs show this.
define float @f(float nofpclass(inf) %x) {
  %whole = call float @llvm.floor.f32(float %x)
  %part = fsub float %x, %whole
  %capped = call float @llvm.minnum.f32(float %part, float 0x3FEFFFFFE0000000)
  %number = fcmp ord float %x, 0.0
  %r = select i1 %number, float %capped, float %x
  ret float %r
}
declare float @llvm.floor.f32(float)
declare float @llvm.minnum.f32(float, float)
