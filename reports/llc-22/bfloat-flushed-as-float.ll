; negzero check reports/llc-22/bfloat-flushed-as-float.ll --mcpu gfx906 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0xbf00 (-0.5)
;   %a1 = 0x001d (2.7e-39)
;   the result has another value:
;     expected 0x800e (-1.3e-39)
;     actual   0x8000 (-0.0)
; NOTE: `"denormal-fp-math-f32"` flushes bfloat too.
define bfloat @f(bfloat %a0, bfloat %a1) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %v0 = fmul bfloat %a0, %a1
  ret bfloat %v0
}
