; negzero check reports/llc-22/word-copied-as-half.ll --mcpu gfx1200 --llc llc-22 -- -O0 -mattr=+real-true16
; miscompile with llc 22.1.8
;   %a0 = 0x9112391fdd6e8aef
;   workgroup.y = 0x0000001f
;   workgroup.z = 0x0000ff80
;   the result has another value:
;     expected 0xef8a6edd1f391291
;     actual   0xef8a12911f396edd
; NOTE: A word of a 64-bit value is copied by `v_mov_b16`, which leaves out its high half.
define i64 @f(i64 %a0) {
  %v0 = call i64 @llvm.bswap.i64(i64 %a0)
  ret i64 %v0
}

declare i64 @llvm.bswap.i64(i64)
