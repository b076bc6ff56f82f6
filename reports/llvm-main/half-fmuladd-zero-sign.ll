; negzero check reports/llvm-main/half-fmuladd-zero-sign.ll --mcpu tahiti --llc llc-main --baseline llc-22
; miscompile with llc 24.0.0git
;   %a0 = 0x8000 (-0.0)
;   %a1 = 0x8000 (-0.0)
;   the result is a zero of the wrong sign:
;     expected 0x0 (0.0)
;     actual   0x8000 (-0.0)
; NOTE: `fmuladd(a, -b, 0.0)` on half gives -0 for +0 on gfx6 and gfx7.
define half @f(half %a0, half %a1) {
  %v0 = fneg half %a1
  %v1 = call half @llvm.fmuladd.f16(half %a0, half %v0, half 0.0)
  ret half %v1
}

declare half @llvm.fmuladd.f16(half, half, half)
