; negzero check reports/llc-22/packed-neg-takes-both-lanes.ll --mcpu gfx900 --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0xc140 (-2.625)
;   %a1 = 0xb52ed08e (-36.4375, -0.3237)
;   element 0 of the result has another value:
;     expected 0xd0e2 (-39.0625)
;     actual   0xd03a (-33.8125)
; NOTE: In a pair of -x and x, the `fneg` is folded for both lanes or for neither.
define <2 x half> @f(half %a0, <2 x half> %a1) {
  %v0 = fneg half %a0
  %v1 = insertelement <2 x half> poison, half %v0, i32 0
  %v2 = insertelement <2 x half> %v1, half %a0, i32 1
  %v3 = fsub <2 x half> %a1, %v2
  ret <2 x half> %v3
}
