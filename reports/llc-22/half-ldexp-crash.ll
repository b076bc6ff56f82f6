; negzero check reports/llc-22/half-ldexp-crash.ll --mcpu fiji --llc llc-22 -- -global-isel
; error with llc 22.1.8: llc failed: LLVM ERROR: cannot select: %26:vgpr_32(s16) = G_FLDEXP %22:vgpr, %45:vgpr(s32) (in function: f)
; NOTE: A `<2 x half>` multiply by selected powers of two becomes a `G_FLDEXP` with a 32-bit
; NOTE: exponent, which cannot be selected.
define <2 x half> @f(<2 x half> %a0, <2 x i1> %a1) {
  %v0 = select <2 x i1> %a1, <2 x half> <half 0.5, half 0.5>, <2 x half> <half 32768.0, half -32768.0>
  %v1 = fmul <2 x half> %a0, %v0
  ret <2 x half> %v1
}
