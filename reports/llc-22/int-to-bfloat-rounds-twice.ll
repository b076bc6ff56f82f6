; negzero check reports/llc-22/int-to-bfloat-rounds-twice.ll --mcpu gfx900 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x3fdfffff (1071644671)
;   the result is rounded wrongly, in the last place:
;     expected 0x4e7f (1070000000.0)
;     actual   0x4e80 (1074000000.0)
; NOTE: An i32 or i64 is rounded to f32 on its way to bfloat.
define bfloat @f(i32 %a0) {
  %v0 = uitofp i32 %a0 to bfloat
  ret bfloat %v0
}
