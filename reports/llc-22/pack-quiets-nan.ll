; negzero check reports/llc-22/pack-quiets-nan.ll --mcpu gfx950 --llc llc-22
; miscompile with llc 22.1.8
;   element 0 of the result is a quiet NaN where the IR passes on a signalling one unchanged:
;     expected 0x7d50 (NaN (signalling))
;     actual   0x7f50 (NaN)
; NOTE: A `bitcast` of constant bfloats to `<2 x half>` is joined by `v_pack_b32_f16`, which quiets
; NOTE: a NaN.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/203560 (probably)
define <2 x half> @f() {
  %v0 = bitcast <2 x bfloat> <bfloat 0xR7D50, bfloat 0xRCC01> to <2 x half>
  ret <2 x half> %v0
}
