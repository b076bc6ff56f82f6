; negzero check reports/llc-22/sdwa-extends-short-shift.ll --mcpu gfx950 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0xc099 (-16231)
;   the result has another value:
;     expected 0x477fc000 (65472.0)
;     actual   0x4f800000 (4294967300.0)
; NOTE: `si-peephole-sdwa` turns a 16-bit `ashr` into a sign extension to 32 bits.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/198491
define float @f(i16 %a0) {
  %v0 = ashr i16 %a0, 8
  %v1 = uitofp i16 %v0 to float
  ret float %v1
}
