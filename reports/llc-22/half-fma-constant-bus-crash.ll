; negzero check reports/llc-22/half-fma-constant-bus-crash.ll --mcpu gfx906 --llc llc-22 -- -global-isel
; error with llc 22.1.8: llc failed: error: Illegal instruction detected: VOP* instruction violates constant bus restriction
; NOTE: Folding `fneg` or `fabs` leaves `v_fma_f16` with two SGPR operands.
define half @f(half inreg %a0, half inreg %a1, half %a2) {
  %v0 = fneg half %a0
  %v1 = fneg half %a1
  %v2 = call half @llvm.fmuladd.f16(half %v0, half %a2, half %v1)
  ret half %v2
}

declare half @llvm.fmuladd.f16(half, half, half)
