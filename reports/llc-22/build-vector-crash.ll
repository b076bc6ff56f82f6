; negzero check reports/llc-22/build-vector-crash.ll --mcpu gfx1200 --llc llc-22 -- -global-isel -mattr=+real-true16
; error with llc 22.1.8: llc failed: LLVM ERROR: cannot select: %0:vgpr_32(s16) = G_TRUNC %9:vgpr_32(s32) (in function: f)
; NOTE: Building a 16-bit pair with a constant low lane leaves a `G_TRUNC` that cannot be selected.
define <2 x half> @f(half %a0) {
  %v0 = insertelement <2 x half> <half 0xH8400, half 0xH8400>, half %a0, i32 1
  ret <2 x half> %v0
}
