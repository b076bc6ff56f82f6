; negzero check reports/llc-22/bfloat-fma-rounds-twice.ll --mcpu gfx1100 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x4040 (3.0)
;   %a1 = 0x8001 (-9e-41)
;   %a2 = 0x3721 (9.6e-6)
;   the result is rounded wrongly, in the last place:
;     expected 0x37f1 (2.87e-5)
;     actual   0x37f2 (2.88e-5)
; NOTE: A bfloat `fma` is rounded to f32, and then again.
define bfloat @f(bfloat %a0, bfloat %a1, bfloat %a2) {
  %v0 = call bfloat @llvm.fma.bf16(bfloat %a2, bfloat %a0, bfloat %a1)
  ret bfloat %v0
}

declare bfloat @llvm.fma.bf16(bfloat, bfloat, bfloat)
