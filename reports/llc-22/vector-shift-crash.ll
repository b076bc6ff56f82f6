; negzero check reports/llc-22/vector-shift-crash.ll --mcpu gfx1200 --llc llc-22 -- -global-isel
; error with llc 22.1.8: llc failed: LLVM ERROR: cannot select: %27:vreg_64(s64) = G_SHL %13:vgpr, %30:vgpr(s64) (in function: f)
; NOTE: A `<2 x i64>` multiplication by constants, one a power of two, leaves a `G_SHL` that cannot
; NOTE: be selected.
define <2 x i64> @f(<2 x i64> %a0) {
  %v0 = mul <2 x i64> <i64 65536, i64 15>, %a0
  ret <2 x i64> %v0
}
