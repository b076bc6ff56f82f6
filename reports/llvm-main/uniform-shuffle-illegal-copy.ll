; negzero check reports/llvm-main/uniform-shuffle-illegal-copy.ll --mcpu gfx1200 --llc llc-main --baseline llc-22 -- -O0 '-mattr=-real-true16'
; miscompile with llc 24.0.0git
;   %a0 = 0x3c003c003c00 (1.0, 1.0, 1.0)
;   workgroup.y = 0x00000000
;   workgroup.z = 0x00000000
;   element 1 of the result has another value:
;     expected 0x3f800000 (1.0)
;     actual   0x0 (0.0)
; NOTE: A shuffle of uniform halves needs a copy that does not exist, and the code goes on without
; NOTE: it.
define <3 x float> @f(<3 x half> inreg %a0) {
  %v0 = shufflevector <3 x half> %a0, <3 x half> poison, <3 x i32> <i32 1, i32 2, i32 1>
  %v1 = fpext <3 x half> %v0 to <3 x float>
  ret <3 x float> %v1
}
