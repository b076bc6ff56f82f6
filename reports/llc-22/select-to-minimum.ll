; negzero check reports/llc-22/select-to-minimum.ll --mcpu gfx1200 --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x7f80e000 (NaN (signalling))
;   workgroup.y = 0x00000000
;   workgroup.z = 0x00000000
;   the result is a quiet NaN where the IR passes on a signalling one unchanged:
;     expected 0x7f80e000 (NaN (signalling))
;     actual   0x7fc0e000 (NaN)
; NOTE: A compare and `select` become `v_minimum`, which orders the zeros and quiets a NaN.
define float @f(float %a0) {
  %v0 = fcmp ult float %a0, 0.0
  %v1 = select i1 %v0, float %a0, float 0.0
  ret float %v1
}
