; negzero check reports/llc-22/gisel-half-canonicalize-keeps-denormal.ll --mcpu tahiti --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x0001 (6e-8)
;   the result is rounded wrongly, in the last place:
;     expected 0x0000 (0.0)
;     actual   0x0001 (6e-8)
; NOTE: A half `canonicalize` is widened to f32, where the value is not denormal.
; TWIN: half-canonicalize-keeps-denormal
define half @f(half %a0) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %v0 = call half @llvm.canonicalize.f16(half %a0)
  ret half %v0
}

declare half @llvm.canonicalize.f16(half)
