; negzero check reports/llvm-main/phi-flushes-bfloat.ll --mcpu hawaii --llc llc-main --baseline llc-22
; miscompile with llc 24.0.0git
;   %a0 = 0x8001 (-9e-41)
;   %a1 = 0x00000100 (256)
;   %a2 = 0x3f80 (1.0)
;   %a3 = 0x3f80 (1.0)
;   the result is rounded wrongly, in the last place:
;     expected 0x8001 (-9e-41)
;     actual   0x8000 (-0.0)
; NOTE: A bfloat `phi` passes through a multiplication, which flushes it.
define bfloat @f(bfloat %a0, i32 %a1, bfloat %a2, bfloat %a3) denormal_fpenv(preservesign|preservesign) {
bb0:
  switch i32 %a1, label %bb3 [ i32 0, label %bb1 i32 1, label %bb2 ]
bb1:
  br label %bb3
bb2:
  br label %bb3
bb3:
  %v0 = phi bfloat [ %a0, %bb0 ], [ %a2, %bb1 ], [ %a3, %bb2 ]
  ret bfloat %v0
}
