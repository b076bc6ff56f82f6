; negzero check reports/llvm-main/uniform-trunc-crash.ll --mcpu gfx1030 --llc llc-main --baseline llc-22 -- -global-isel '-mtriple=amdgcn-amd-amdpal'
; error with llc 24.0.0git: llc failed: LLVM ERROR: AMDGPU RegBankLegalize: none of the rules defined with 'Any' for MI's opcode matched MI: %16:sgpr(f16) = G_TRUNC %14:sgpr(i64) (in function: f)
; NOTE: No register-bank rule truncates a uniform i64 to a value that is read as half.
define half @f(<2 x float> inreg %a0, half %a1) {
  %v0 = bitcast <2 x float> %a0 to i64
  %v1 = trunc i64 %v0 to i16
  %v2 = bitcast i16 %v1 to half
  %v3 = fmul half %v2, %a1
  ret half %v3
}
