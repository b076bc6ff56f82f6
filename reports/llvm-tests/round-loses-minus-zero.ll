; negzero check reports/llvm-tests/round-loses-minus-zero.ll --mcpu fiji --llc llc-16
; WRONG: llc-16 fiji
; WITNESS: {"args":["0x8000"],"registers":{"v0":"0x00c67fb0"},"expected":"0x8000","actual":"0x0000","kind":"zero-sign"}
; NOTE: round adds +0 to the truncated value, which turns -0 into +0.
define half @f(half %a) {
  %r = call half @llvm.round.f16(half %a)
  ret half %r
}
declare half @llvm.round.f16(half)
