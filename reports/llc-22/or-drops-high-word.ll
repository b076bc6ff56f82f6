; negzero check reports/llc-22/or-drops-high-word.ll --mcpu gfx900 --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x0000000000000000 (0)
;   the result has another value:
;     expected 0xffffffff7fffffff (-2147483649)
;     actual   0x000000007fffffff (2147483647)
; NOTE: `si-fold-operands` folds `or x, -1` to x, so a 64-bit `or` loses a high word of all ones.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/189655
define i64 @f(i64 %a0) {
  %v0 = or i64 %a0, -2147483649
  ret i64 %v0
}
