; negzero check reports/llc-22/pair-with-constant-reads-low-half.ll --mcpu gfx1100 --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x7e0078008000 (-0.0, 32768.0, NaN)
;   element 1 of the result has another value:
;     expected 0x7800 (32768.0)
;     actual   0x8000 (-0.0)
; NOTE: A pair of a constant and a register's high half is built by `v_lshl_or_b32`, from the low
; NOTE: half.
define <3 x half> @f(<3 x half> %a0) {
  %v0 = insertelement <3 x half> %a0, half 0.0, i32 0
  ret <3 x half> %v0
}
