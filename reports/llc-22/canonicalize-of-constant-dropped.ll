; negzero check reports/llc-22/canonicalize-of-constant-dropped.ll --mcpu gfx950 --llc llc-22 -- -O0
; miscompile with llc 22.1.8
;   element 1 of the result is a NaN with other bits:
;     expected 0x7e00 (NaN)
;     actual   0xfd1f (-NaN (signalling))
; NOTE: `canonicalize` of halves that are cast from a float constant is dropped, because the float
; NOTE: is canonical.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/203560 (probably)
define <2 x half> @f() {
  %v0 = bitcast float 0xC7A3F7CF00000000 to <2 x half>
  %v1 = call <2 x half> @llvm.canonicalize.v2f16(<2 x half> %v0)
  ret <2 x half> %v1
}

declare <2 x half> @llvm.canonicalize.v2f16(<2 x half>)
