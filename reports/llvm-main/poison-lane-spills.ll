; negzero check reports/llvm-main/poison-lane-spills.ll --mcpu hawaii --llc llc-main --baseline llc-22
; miscompile with llc 24.0.0git
;   %a0 = 0x3f8000007f800000 (inf, 1.0)
;   element 1 of the result has another value:
;     expected 0x1 (1)
;     actual   0xffff (-1)
; NOTE: A lane of `fptoui` to `<2 x i16>` that is out of range spills into the other.
; TWIN: poison-lane-spills
define <2 x i16> @f(<2 x float> %a0) {
  %v0 = fptoui <2 x float> %a0 to <2 x i16>
  ret <2 x i16> %v0
}
