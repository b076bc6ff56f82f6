; negzero check reports/llvm-main/saturation-of-half-to-i64.ll --mcpu gfx1030 --llc llc-main --baseline llc-22
; miscompile with llc 24.0.0git
;   %a0 = 0x7c00 (inf)
;   the result has another value:
;     expected 0xffffffffffffffff (-1)
;     actual   0xffffffff (4294967295)
; NOTE: `fptosi.sat` and `fptoui.sat` from half to i64 convert to 32 bits and extend, so infinity
; NOTE: gives 2^31 - 1 or 2^32 - 1.
define i64 @f(half %a0) {
  %v0 = call i64 @llvm.fptoui.sat.i64.f16(half %a0)
  ret i64 %v0
}

declare i64 @llvm.fptoui.sat.i64.f16(half)
