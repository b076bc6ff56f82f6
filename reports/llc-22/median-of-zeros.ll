; negzero check reports/llc-22/median-of-zeros.ll --mcpu gfx1030 --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x4700000000800000 (1.1754944e-38, 32768.0)
;   element 0 of the result is a zero of the wrong sign:
;     expected 0x80000000 (-0.0)
;     actual   0x00000000 (0.0)
;   and 1 more difference, which the IR may allow
; NOTE: `min(max(x, 0), -0)` becomes a `v_med3` or a clamp, which gives +0.
define <2 x float> @f(<2 x float> %a0) {
  %v0 = call <2 x float> @llvm.maximumnum.v2f32(<2 x float> %a0, <2 x float> <float 0.0, float 0.0>)
  %v1 = call <2 x float> @llvm.minimumnum.v2f32(<2 x float> %v0, <2 x float> <float -0.0, float -0.0>)
  ret <2 x float> %v1
}

declare <2 x float> @llvm.maximumnum.v2f32(<2 x float>, <2 x float>)
declare <2 x float> @llvm.minimumnum.v2f32(<2 x float>, <2 x float>)
