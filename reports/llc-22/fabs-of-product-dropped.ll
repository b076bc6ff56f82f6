; negzero check reports/llc-22/fabs-of-product-dropped.ll --mcpu gfx900 --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x58500001 (1481637889)
;   the result is a NaN with other bits:
;     expected 0x7e00 (NaN)
;     actual   0xfe00 (-NaN)
; NOTE: `fabs` of a product of positive values is dropped, though zero times infinity is a NaN of
; NOTE: either sign.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/180339
define half @f(i32 %a0) {
  %v0 = uitofp i32 %a0 to half
  %v1 = fmul half %v0, 0.0
  %v2 = call half @llvm.fabs.f16(half %v1)
  ret half %v2
}

declare half @llvm.fabs.f16(half)
