; negzero check reports/llc-22/rounding-mode-not-restored.ll --mcpu gfx1100 --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x00800000 (1.1754944e-38)
;   %a1 = 0x5bf8 (255.0)
;   %a2 = 0x83ff (-6.1e-5)
;   %a3 = 0x4100 (2.5)
;   the result is rounded wrongly, in the last place:
;     expected 0xa3f6 (-0.01555)
;     actual   0xa3f7 (-0.01556)
; NOTE: After `fptrunc.round`, a half multiply-add runs before the rounding mode is set back. Both
; NOTE: selectors.
define half @f(float %a0, half %a1, half %a2, half %a3) {
  %v0 = call half @llvm.fptrunc.round.f16.f32(float %a0, metadata !"round.upward")
  %v1 = call half @llvm.fmuladd.f16(half %v0, half %a3, half %a1)
  %v2 = fmul half %v1, %a2
  ret half %v2
}

declare half @llvm.fmuladd.f16(half, half, half)
declare half @llvm.fptrunc.round.f16.f32(float, metadata)
