; negzero check reports/llc-22/mix-reads-low-half.ll --mcpu gfx1100 --llc llc-22 -- -global-isel -mattr=+real-true16
; miscompile with llc 22.1.8
;   %a0 = 0x78008000 (-0.0, 32768.0)
;   %a1 = 0xc37f0000ffc00000 (-NaN, -255.0)
;   %a2 = 0xc77ff00059800000 (4503599600000000.0, -65520.0)
;   element 1 of the result has another value:
;     expected 0xcb007ff0 (-8421360.0)
;     actual   0xc77ff000 (-65520.0)
;   and 1 more difference, which the IR may allow
; NOTE: `v_fma_mix_f32` gives its 16-bit source a 32-bit register, so it reads the low half or a
; NOTE: `G_TRUNC` cannot be selected.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/205431
define <2 x float> @f(<2 x half> %a0, <2 x float> %a1, <2 x float> %a2) {
  %v0 = fpext <2 x half> %a0 to <2 x float>
  %v1 = call <2 x float> @llvm.fmuladd.v2f32(<2 x float> %a1, <2 x float> %v0, <2 x float> %a2)
  ret <2 x float> %v1
}

declare <2 x float> @llvm.fmuladd.v2f32(<2 x float>, <2 x float>, <2 x float>)
