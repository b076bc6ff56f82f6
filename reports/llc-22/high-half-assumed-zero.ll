; negzero check reports/llc-22/high-half-assumed-zero.ll --mcpu gfx906 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x8000 (-0.0)
;   %a1 = 0x7800 (32768.0)
;   %a2 = 0x7e00 (NaN)
;   v0 = 0x8bb861c8
;   the result has another value:
;     expected 0x00008000 (32768)
;     actual   0x8bb88000 (-1950842880)
; NOTE: A `zext` after `v_med3_f16` or `v_fma_f16` is dropped, though on gfx9 they keep the high
; NOTE: half of the register.
define i32 @f(half %a0, half %a1, half %a2) {
  %v0 = call half @llvm.amdgcn.fmed3.f16(half %a1, half %a0, half %a2)
  %v1 = bitcast half %v0 to i16
  %v2 = zext i16 %v1 to i32
  ret i32 %v2
}

declare half @llvm.amdgcn.fmed3.f16(half, half, half)
