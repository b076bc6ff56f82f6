; negzero check reports/llc-22/bitcast-flushes-bfloat.ll --mcpu tahiti --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x0040 (5.9e-39)
;   the result has another value:
;     expected 0x0040 (64)
;     actual   0x0000 (0)
; NOTE: A bfloat argument passes through a multiply, which flushes it in a flushing mode, and keeps
; NOTE: a NaN's sign under `fneg`.
; DOUBT: The `fneg` form needs a multiply to keep a NaN's sign, as AMD's emulator does.
define i16 @f(bfloat %a0) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %v0 = bitcast bfloat %a0 to i16
  ret i16 %v0
}
