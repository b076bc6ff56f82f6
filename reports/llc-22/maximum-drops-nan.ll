; negzero check reports/llc-22/maximum-drops-nan.ll --mcpu gfx906 --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x00800000 (1.1754944e-38)
;   %a1 = 0x47000000 (32768.0)
;   %a2 = 0xffc00000 (-NaN)
;   the result is a number where the IR gives a NaN:
;     expected 0x7fc00000 (NaN)
;     actual   0x08000000 (3.85186e-34)
; NOTE: `maximum` and `minimum` lose their NaN test when the first operand is never a NaN.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/190704
define float @f(float %a0, float %a1, float %a2) {
  %v0 = fmul nnan float %a1, %a0
  %v1 = call float @llvm.maximum.f32(float %v0, float %a2)
  ret float %v1
}

declare float @llvm.maximum.f32(float, float)
