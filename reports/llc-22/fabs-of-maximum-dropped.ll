; negzero check reports/llc-22/fabs-of-maximum-dropped.ll --mcpu gfx950 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0xffbf (-NaN (signalling))
;   the result is a NaN where the IR gives a number:
;     expected 0x3f00 (0.5)
;     actual   0xffff (-NaN)
; NOTE: `fabs` of `maxnum(x, 0.5)` is dropped, though that may be a NaN of either sign.
define bfloat @f(bfloat %a0) {
  %v0 = call bfloat @llvm.maxnum.bf16(bfloat %a0, bfloat 0.5)
  %v1 = call bfloat @llvm.fabs.bf16(bfloat %v0)
  ret bfloat %v1
}

declare bfloat @llvm.fabs.bf16(bfloat)
declare bfloat @llvm.maxnum.bf16(bfloat, bfloat)
