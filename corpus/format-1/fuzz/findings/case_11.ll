; negzero check findings/case_11.ll --mcpu gfx900 --inject drop-neg
; miscompile with built-in with drop-neg
;   %a0 = 0xc0536940 (-3.303299)
;   the result has another value:
;     expected 0xc0400000 (-3.0)
;     actual   0xc0800000 (-4.0)
define float @f(float %a0) {
  %v0 = call float @llvm.round.f32(float %a0)
  ret float %v0
}

declare float @llvm.round.f32(float)
