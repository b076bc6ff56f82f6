; negzero check reports/llvm-tests/half-fma-rounds-twice.ll --mcpu hawaii --llc llc-22
; WRONG: llc-22 hawaii
; WITNESS: {"args":["0x4200","0xf521","0x0001"],"expected":"0xfbb1","actual":"0xfbb2","kind":"rounding"}
; NOTE: A half fma is done in f32 and then rounded again.
; UPSTREAM: https://github.com/llvm/llvm-project/issues/98389
define half @f(half %a, half %b, half %c) {
  %r = call half @llvm.fma.f16(half %a, half %b, half %c)
  ret half %r
}
declare half @llvm.fma.f16(half, half, half)
