; negzero check reports/llc-22/dag-canonicalize-of-product-dropped.ll --mcpu fiji --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x1f1784ab (3.2085234e-20)
;   denormal mode of f32 = 0x2
;   the result has another value:
;     expected 0x00000000 (0.0)
;     actual   0x000b35b9 (1.029463e-39)
; NOTE: As `canonicalize-of-product-dropped`, in SelectionDAG.
; TWIN: canonicalize-of-product-dropped
define float @f(float %a0) "denormal-fp-math"="dynamic,dynamic" {
  %v0 = fmul float %a0, %a0
  %v1 = call float @llvm.canonicalize.f32(float %v0)
  ret float %v1
}

declare float @llvm.canonicalize.f32(float)
