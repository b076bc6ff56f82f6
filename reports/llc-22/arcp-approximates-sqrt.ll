; negzero check reports/llc-22/arcp-approximates-sqrt.ll --mcpu gfx90a --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x51b37fc0 (96367804000.0)
;   %a1 = 0xebc88000 (-4.8477925e26)
;   the result is rounded wrongly, in the last place:
;     expected 0xe2a94fed (-1.5616295e21)
;     actual   0xe2a94fee (-1.5616296e21)
; NOTE: `fdiv arcp` by an unflagged `sqrt` uses a bare `v_rsq_f32`, which is inexact and gives
; NOTE: infinity for a denormal.
; UPSTREAM: https://github.com/llvm/llvm-project/issues/192432 (the same fold on x86)
define float @f(float %a0, float %a1) {
  %v0 = call float @llvm.sqrt.f32(float %a0)
  %v1 = fdiv arcp float %a1, %v0
  ret float %v1
}

declare float @llvm.sqrt.f32(float)
