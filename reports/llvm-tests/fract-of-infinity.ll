; negzero check reports/llvm-tests/fract-of-infinity.ll --mcpu gfx900 --llc llc-22
; WRONG: llc-22 gfx900
; WITNESS: {"args":["0xff800000"],"expected":"0x3f7fffff","actual":"0xffc00000","kind":"nan"}
; NOTE: min(x - floor(x), just below 1) becomes v_fract, which gives a NaN for infinity where minnum
; NOTE: gives the constant.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/219515
define float @f(float nofpclass(nan) %x) {
  %whole = call float @llvm.floor.f32(float %x)
  %part = fsub float %x, %whole
  %r = call float @llvm.minnum.f32(float %part, float 0x3FEFFFFFE0000000)
  ret float %r
}
declare float @llvm.floor.f32(float)
declare float @llvm.minnum.f32(float, float)
