; negzero check reports/llc-22/copysign-reads-wrong-bit.ll --mcpu gfx900 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x406fe00000000000b810000000000000 (-1.1754943508222875e-38, 255.0)
;   %a1 = 0x410083ff (-6.1e-5, 2.5)
;   element 0 of the result has another value:
;     expected 0x83ff (-6.1e-5)
;     actual   0x03ff (6.1e-5)
;   and 1 more difference, which the IR may allow
; NOTE: `copysign` of `<2 x half>` takes a wider operand's sign from bit 15 of its top word.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/203492
define <2 x half> @f(<2 x double> %a0, <2 x half> %a1) {
  %v0 = fptrunc <2 x double> %a0 to <2 x half>
  %v1 = call <2 x half> @llvm.copysign.v2f16(<2 x half> %a1, <2 x half> %v0)
  ret <2 x half> %v1
}

declare <2 x half> @llvm.copysign.v2f16(<2 x half>, <2 x half>)
