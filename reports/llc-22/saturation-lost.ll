; negzero check reports/llc-22/saturation-lost.ll --mcpu fiji --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x00000000 (0)
;   the result has another value:
;     expected 0x00000000 (0)
;     actual   0xfd0ef0f3 (-49352461)
; NOTE: `si-fold-operands` shrinks a subtraction of a literal, and drops its `clamp`.
define i32 @f(i32 %a0) {
  %v0 = call i32 @llvm.usub.sat.i32(i32 %a0, i32 49352461)
  ret i32 %v0
}

declare i32 @llvm.usub.sat.i32(i32, i32)
