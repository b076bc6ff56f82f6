; negzero check reports/llc-22/vector-frexp-crash.ll --mcpu hawaii --llc llc-22
; error with llc 22.1.8: llc failed: LLVM ERROR: Do not know how to promote this operator's result!
; NOTE: `frexp` of `<4 x half>` with constant lanes leaves an operand that cannot be promoted.
define <4 x i16> @f(half %a0) {
  %v0 = insertelement <4 x half> <half 4.234375, half 0.125, half -0.5, half 0xH8400>, half %a0, i32 3
  %v1 = call { <4 x half>, <4 x i16> } @llvm.frexp.v4f16.v4i16(<4 x half> %v0)
  %v2 = extractvalue { <4 x half>, <4 x i16> } %v1, 1
  ret <4 x i16> %v2
}

declare { <4 x half>, <4 x i16> } @llvm.frexp.v4f16.v4i16(<4 x half>)
