; negzero check reports/llc-22/fneg-quiets-nan.ll --mcpu gfx90a --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0xffbfffffbd7a0780 (-0.06104231, -NaN (signalling))
;   element 1 of the result is a quiet NaN where the IR passes on a signalling one unchanged:
;     expected 0x7fbfffff (NaN (signalling))
;     actual   0x7fffffff (NaN)
; NOTE: or **Flush.** `fneg` of `<2 x float>` becomes `v_pk_add_f32`, which quiets and flushes.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/195585
define <2 x float> @f(<2 x float> %a0) {
  %v0 = fneg <2 x float> %a0
  ret <2 x float> %v0
}
