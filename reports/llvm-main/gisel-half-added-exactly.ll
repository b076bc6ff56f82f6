; negzero check reports/llvm-main/gisel-half-added-exactly.ll --mcpu gfx950 --llc llc-main --baseline llc-22 -- -global-isel '-mtriple=amdgcn-amd-amdpal'
; miscompile with llc 24.0.0git
;   %a0 = 0x3effffff (0.49999997)
;   the result has another value:
;     expected 0x1 (1)
;     actual   0x0 (0)
; NOTE: `fptosi(floor(x + 0.5))` does not round the sum, now in GlobalISel too.
; TWIN: half-added-exactly
define i32 @f(float %a0) {
  %v0 = fadd float %a0, 0.5
  %v1 = call nnan float @llvm.floor.f32(float %v0)
  %v2 = fptosi float %v1 to i32
  ret i32 %v2
}

declare float @llvm.floor.f32(float)
