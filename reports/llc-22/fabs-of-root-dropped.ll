; negzero check reports/llc-22/fabs-of-root-dropped.ll --mcpu tahiti --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x80000000 (-0.0)
;   the result is a zero of the wrong sign:
;     expected 0x00000000 (0.0)
;     actual   0x80000000 (-0.0)
; NOTE: `fabs` of `sqrt nnan nsz` is dropped, so an unflagged `fabs` gives -0.
; DOUBT: `nsz` is taken to free the sign of its own result, and not that of a later one.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/207623 (probably)
define float @f(float %a0) {
  %v0 = call nnan nsz float @llvm.sqrt.f32(float %a0)
  %v1 = call float @llvm.fabs.f32(float %v0)
  ret float %v1
}

declare float @llvm.fabs.f32(float)
declare float @llvm.sqrt.f32(float)
