; negzero check reports/llvm-main/canonicalize-keeps-denormal.ll --mcpu gfx906 --llc llc-main --baseline llc-22 -- '-mtriple=amdgcn-amd-amdpal'
; miscompile with llc 24.0.0git
;   %a0 = 0x007e0000 (1.1571273e-38)
;   the result has another value:
;     expected 0x0 (0.0)
;     actual   0x7e0000 (1.1571273e-38)
; NOTE: `canonicalize nnan` is dropped in a mode that flushes inputs.
define float @f(float %a0) denormal_fpenv(ieee|preservesign) {
  %v0 = call nnan float @llvm.canonicalize.f32(float %a0)
  ret float %v0
}

declare float @llvm.canonicalize.f32(float)
