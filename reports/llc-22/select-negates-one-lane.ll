; negzero check reports/llc-22/select-negates-one-lane.ll --mcpu gfx1030 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x3f000000d9800000 (-645922816, 1056964608)
;   %a1 = 0x3f7fffff40200000 (1075838976, 1065353215)
;   %a2 = 0x1 (1, 0)
;   element 0 of the result has another value:
;     expected 0x59800000 (4503599600000000.0)
;     actual   0xd9800000 (-4503599600000000.0)
; NOTE: `fneg` of a `<2 x i32>` `select` is applied to the high lane only.
define <2 x float> @f(<2 x i32> %a0, <2 x i32> %a1, <2 x i1> %a2) {
  %v0 = select <2 x i1> %a2, <2 x i32> %a0, <2 x i32> %a1
  %v1 = bitcast <2 x i32> %v0 to <2 x float>
  %v2 = fneg <2 x float> %v1
  ret <2 x float> %v2
}
