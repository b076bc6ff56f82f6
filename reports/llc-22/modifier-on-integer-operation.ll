; negzero check reports/llc-22/modifier-on-integer-operation.ll --mcpu gfx1030 --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x8000 (-0.0)
;   v3 = 0x50c05c82
;   element 1 of the result has another value:
;     expected 0x00 (0)
;     actual   0x80 (-128)
; NOTE: `fneg` or `fabs` is folded as a modifier into a 16-bit integer instruction, and lost. With
; NOTE: true16 this also breaks half `copysign` and `round`.
; DOUBT: On `v_and_b16` with true16, llc encodes the modifier that it does not print, so the object
; DOUBT: file is wrong only if the hardware ignores it. On gfx1030 both are wrong.
define <4 x i8> @f(half %a0) {
  %v0 = fneg half %a0
  %v1 = insertelement <2 x half> poison, half %v0, i32 0
  %v2 = bitcast <2 x half> %v1 to <4 x i8>
  ret <4 x i8> %v2
}
