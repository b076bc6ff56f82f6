; negzero check reports/llc-22/half-added-exactly.ll --mcpu gfx1200 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x3effffff (0.49999997)
;   workgroup.y = 0x00000001
;   workgroup.z = 0x00000000
;   the result has another value:
;     expected 0x00000001 (1)
;     actual   0x00000000 (0)
; NOTE: `fptosi(floor(x + 0.5))` becomes `v_cvt_nearest_i32_f32`, which does not round the sum.
define i32 @f(float %a0) "no-nans-fp-math"="true" {
  %v0 = fadd float %a0, 0.5
  %v1 = call float @llvm.floor.f32(float %v0)
  %v2 = fptosi float %v1 to i32
  ret i32 %v2
}

declare float @llvm.floor.f32(float)
