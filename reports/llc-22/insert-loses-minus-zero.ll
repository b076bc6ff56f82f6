; negzero check reports/llc-22/insert-loses-minus-zero.ll --mcpu gfx1030 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x78000000 (0.0, 32768.0)
;   element 0 of the result is a zero of the wrong sign:
;     expected 0x8000 (-0.0)
;     actual   0x0000 (0.0)
; NOTE: A -0 in the low lane of a `<2 x half>` is built as +0.
define <2 x half> @f(<2 x half> %a0) {
  %v0 = insertelement <2 x half> %a0, half -0.0, i32 0
  ret <2 x half> %v0
}
