; negzero check reports/llvm-tests/neg-into-legacy-multiply.ll --mcpu fiji --llc llc-22
; WRONG: llc-22 fiji
; WITNESS: {"args":["0xbd7a0780","0x80000000"],"expected":"0x80000000","actual":"0x00000000","kind":"zero-sign"}
; NOTE: fneg moves into v_mul_legacy, whose product with a zero is +0 whatever the signs.
define float @f(float %a, float %b) {
  %product = call float @llvm.amdgcn.fmul.legacy(float %a, float %b)
  %r = fneg float %product
  ret float %r
}
declare float @llvm.amdgcn.fmul.legacy(float, float)
