; negzero check reports/llc-22/unflagged-doubling-fused.ll --mcpu gfx1200 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x7bff (65504.0)
;   workgroup.y = 0x00000000
;   workgroup.z = 0x00000000
;   the result is rounded wrongly, in the last place:
;     expected 0xfc00 (-inf)
;     actual   0xfbff (-65504.0)
; NOTE: `x * -2.0` without `contract` is fused into a sum that has the flag, and no longer
; NOTE: overflows.
define half @f(half %a0) {
  %v0 = fmul half %a0, -2.0
  %v1 = fadd contract half %a0, %v0
  ret half %v1
}
