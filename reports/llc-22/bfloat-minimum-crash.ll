; negzero check reports/llc-22/bfloat-minimum-crash.ll --mcpu gfx950 --llc llc-22
; error with llc 22.1.8: llc failed: LLVM ERROR: Cannot select: bf16 = fminnum_ieee nnan
; NOTE: `minimum` or `maximum` of bfloat with `nnan` becomes a node that has no lowering.
define bfloat @f(bfloat %a0, bfloat %a1) {
  %v0 = call nnan bfloat @llvm.minimum.bf16(bfloat %a1, bfloat %a0)
  ret bfloat %v0
}

declare bfloat @llvm.minimum.bf16(bfloat, bfloat)
