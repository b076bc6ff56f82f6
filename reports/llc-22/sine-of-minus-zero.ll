; negzero check reports/llc-22/sine-of-minus-zero.ll --mcpu gfx1030 --llc llc-22
; miscompile with llc 22.1.8
;   the result is a zero of the wrong sign:
;     expected 0x80000000 (-0.0)
;     actual   0x00000000 (0.0)
; NOTE: `amdgcn.sin` of -0 is folded to +0, where the instruction gives -0.
define float @f() {
  %v0 = call float @llvm.amdgcn.sin.f32(float -0.0)
  ret float %v0
}

declare float @llvm.amdgcn.sin.f32(float)
