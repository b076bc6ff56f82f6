; negzero check reports/llc-22/maxnum-flushes-one-operand.ll --mcpu fiji --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x00400001 (5.877473e-39)
;   the result has another value:
;     expected 0x00000000 (0.0)
;     actual   0x00400000 (5.877472e-39)
; NOTE: `maxnum` flushes its variable operand, and `v_max` then gives a denormal constant that is
; NOTE: smaller.
; DOUBT: Mesa's source is the only evidence that `v_max` keeps denormals before gfx9.
define float @f(float %a0) "denormal-fp-math"="preserve-sign,ieee" {
  %v0 = call float @llvm.maxnum.f32(float 0x3800000000000000, float %a0)
  ret float %v0
}

declare float @llvm.maxnum.f32(float, float)
