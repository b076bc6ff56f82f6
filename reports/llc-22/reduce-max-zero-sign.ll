; negzero check reports/llc-22/reduce-max-zero-sign.ll --mcpu fiji --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x8000000000000000 (0.0, -0.0)
;   the result is a zero of the wrong sign:
;     expected 0x00000000 (0.0)
;     actual   0x80000000 (-0.0)
; NOTE: `vector.reduce.fmax nnan` becomes a compare and `select`, which does not order the zeros.
define float @f(<2 x float> %a0) {
  %v0 = call nnan float @llvm.vector.reduce.fmax.v2f32(<2 x float> %a0)
  ret float %v0
}

declare float @llvm.vector.reduce.fmax.v2f32(<2 x float>)
