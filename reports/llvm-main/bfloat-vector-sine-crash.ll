; negzero check reports/llvm-main/bfloat-vector-sine-crash.ll --mcpu gfx1200 --llc llc-main --baseline llc-22 -- '-mtriple=amdgcn-amd-amdpal' '-mattr=+real-true16'
; error with llc 24.0.0git: llc failed: LLVM ERROR: Cannot select: t14: bf16 = AMDGPUISD::SIN_HW # D:1 t66
; NOTE: `sin` of `<2 x bfloat>` cannot be selected.
define <2 x bfloat> @f(<2 x bfloat> %a0) {
  %v0 = call <2 x bfloat> @llvm.sin.v2bf16(<2 x bfloat> %a0)
  ret <2 x bfloat> %v0
}

declare <2 x bfloat> @llvm.sin.v2bf16(<2 x bfloat>)
