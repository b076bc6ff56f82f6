; negzero check reports/llvm-main/shift-of-half-crash.ll --mcpu gfx950 --llc llc-main --baseline llc-22 -- -global-isel
; error with llc 24.0.0git: llc failed: LLVM ERROR: cannot select: %18:sreg_32(s32) = G_LSHR %19:sgpr, %20:sgpr(i32) (in function: f)
; NOTE: An `lshr` of the bits of a uniform half cannot be selected.
define half @f(half inreg %a0) {
  %v0 = bitcast half %a0 to i16
  %v1 = lshr i16 %v0, 15
  %v2 = uitofp i16 %v1 to half
  ret half %v2
}
