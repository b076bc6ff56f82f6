; negzero check reports/llvm-tests/median-of-halves.ll --mcpu fiji --llc llc-22
; WRONG: llc-22 fiji
; WITNESS: {"args":["0x2b80","0xffff","0xd1c0"],"expected":"0xd1c0","actual":"0x2b80","kind":"value"}
; NOTE: The median of three halves is expanded into min and max, which give the larger number beside
; NOTE: a NaN where the median gives the smaller.
; DOUBT: It rests on `llvm.amdgcn.fmed3` giving what the instruction gives for a NaN: the least of
; DOUBT: its operands.
define half @f(half %a, half %b, half %c) {
  %x = fpext half %a to float
  %y = fpext half %b to float
  %z = fpext half %c to float
  %median = call float @llvm.amdgcn.fmed3.f32(float %x, float %y, float %z)
  %r = fptrunc float %median to half
  ret half %r
}
declare float @llvm.amdgcn.fmed3.f32(float, float, float)
