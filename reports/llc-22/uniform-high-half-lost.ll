; negzero check reports/llc-22/uniform-high-half-lost.ll --mcpu gfx1100 --llc llc-22 -- -global-isel -mattr=+real-true16
; miscompile with llc 22.1.8
;   %a0 = 0x78008000 (-0.0, 32768.0)
;   %a1 = 0x0 (0, 0)
;   %a2 = 0x7c007c00 (inf, inf)
;   element 1 of the result has another value:
;     expected 0x7800 (32768.0)
;     actual   0x8000 (-0.0)
; NOTE: The high half of an SGPR is taken as a subregister, which reads the low half or crashes the
; NOTE: expansion of copies.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/171653
define <2 x half> @f(<2 x half> inreg %a0, <2 x i1> %a1, <2 x half> %a2) {
  %v0 = select <2 x i1> %a1, <2 x half> %a2, <2 x half> %a0
  ret <2 x half> %v0
}
