; A half fma is done in f32 and then rounded again.
; WRONG: llc-22 hawaii
; WITNESS: {"args":["0x4200","0xf521","0x0001"],"expected":"0xfbb1","actual":"0xfbb2","kind":"rounding"}
define half @f(half %a, half %b, half %c) {
  %r = call half @llvm.fma.f16(half %a, half %b, half %c)
  ret half %r
}
declare half @llvm.fma.f16(half, half, half)
