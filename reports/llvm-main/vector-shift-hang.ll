; negzero check reports/llvm-main/vector-shift-hang.ll --mcpu gfx1200 --llc llc-main --baseline llc-22 -- -global-isel '-mtriple=amdgcn-amd-amdpal' '-mattr=+real-true16'
; error with llc 24.0.0git: llc timed out: it ran for more than 15 s
; NOTE: GlobalISel never finishes a vector `shl` of an `or`.
define <2 x i32> @f(<2 x i32> %a0) {
  %v0 = or <2 x i32> %a0, <i32 1, i32 1>
  %v1 = shl <2 x i32> %v0, <i32 7, i32 7>
  ret <2 x i32> %v1
}
