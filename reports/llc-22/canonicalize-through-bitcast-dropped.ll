; negzero check reports/llc-22/canonicalize-through-bitcast-dropped.ll --mcpu gfx90a --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0xbff0000000000001 (-1.0000000000000002)
;   element 0 of the result is rounded wrongly, in the last place:
;     expected 0x00000000 (0.0)
;     actual   0x00000002 (3e-45)
; NOTE: `canonicalize` is dropped because its bits come from arithmetic in another format.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/203560
define <2 x float> @f(double %a0) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
  %v0 = fmul double %a0, %a0
  %v1 = bitcast double %v0 to <2 x float>
  %v2 = call <2 x float> @llvm.canonicalize.v2f32(<2 x float> %v1)
  ret <2 x float> %v2
}

declare <2 x float> @llvm.canonicalize.v2f32(<2 x float>)
