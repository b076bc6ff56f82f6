; negzero check reports/llc-22/sqrt-residual-flushed.ll --mcpu gfx90a --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x00000382 (1.258e-42)
;   the result is rounded wrongly, in the last place:
;     expected 0x1ca98458 (1.1217692e-21)
;     actual   0x1ca98457 (1.1217691e-21)
; NOTE: The residuals that correct an f32 `sqrt` are flushed, so a denormal's root is off by one
; NOTE: place.
define float @f(float %a0) "denormal-fp-math"="preserve-sign,ieee" {
  %v0 = call float @llvm.sqrt.f32(float %a0)
  ret float %v0
}

declare float @llvm.sqrt.f32(float)
