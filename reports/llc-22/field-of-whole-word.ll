; negzero check reports/llc-22/field-of-whole-word.ll --mcpu gfx1100 --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0xac28000000000001
;   the result has another value:
;     expected 0x0000000058500000 (1481637888)
;     actual   0x0000000000000000 (0)
; NOTE: `(x << 1) >> 32` of an i64 ends in a `v_bfe_i32` of width 32, which the instruction reads as
; NOTE: 0.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/215457
define i64 @f(i64 %a0) {
  %v0 = shl i64 %a0, 1
  %v1 = ashr i64 %v0, 32
  ret i64 %v1
}
