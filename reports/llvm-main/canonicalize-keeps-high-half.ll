; negzero check reports/llvm-main/canonicalize-keeps-high-half.ll --mcpu gfx950 --llc llc-main --baseline llc-22 -- -O0
; miscompile with llc 24.0.0git
;   %a0 = 0x3c00 (1.0)
;   v0 = 0xb02109e8
;   the result has another value:
;     expected 0x3c00 (15360)
;     actual   0xb0213c00 (-1339999232)
; NOTE: A dropped `canonicalize nnan` of half takes the following `zext` with it.
define i32 @f(half %a0) {
  %v0 = call nnan half @llvm.canonicalize.f16(half %a0)
  %v1 = bitcast half %v0 to i16
  %v2 = zext i16 %v1 to i32
  ret i32 %v2
}

declare half @llvm.canonicalize.f16(half)
