; negzero check reports/llc-22/neg-into-median.ll --mcpu gfx900 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x00800000 (1.1754944e-38)
;   %a1 = 0x47000000 (32768.0)
;   %a2 = 0xffc00000 (-NaN)
;   the result has another value:
;     expected 0x80800000 (-1.1754944e-38)
;     actual   0xc7000000 (-32768.0)
; NOTE: `fneg` moves into `fmed3`, which gives its least operand beside a NaN.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/203827
define float @f(float %a0, float %a1, float %a2) {
  %v0 = call float @llvm.amdgcn.fmed3.f32(float %a1, float %a0, float %a2)
  %v1 = fneg float %v0
  ret float %v1
}

declare float @llvm.amdgcn.fmed3.f32(float, float, float)
