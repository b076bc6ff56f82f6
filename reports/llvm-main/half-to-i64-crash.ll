; negzero check reports/llvm-main/half-to-i64-crash.ll --mcpu gfx1030 --llc llc-main --baseline llc-22 -- -global-isel
; error with llc 24.0.0git: llc failed: LLVM ERROR: instruction is not legal: %20:vgpr(f32) = G_FPTOSI %21:vgpr(f32) (in function: f)
; NOTE: A `G_FPTOSI` whose result is loaded as floats is not legal.
define <2 x float> @f(half %a0, ptr addrspace(5) %a1) {
  %v0 = fptosi half %a0 to i64
  store i64 %v0, ptr addrspace(5) %a1, align 8
  %v1 = load <2 x float>, ptr addrspace(5) %a1, align 8
  ret <2 x float> %v1
}
