; The high half of a masked scalar register: true16 operands can name it only in a vector register.
define <2 x i16> @larger(i32 inreg %a, <2 x i16> %b) {
  %masked = and i32 %a, 2147483647
  %pair = bitcast i32 %masked to <2 x i16>
  %r = call <2 x i16> @llvm.smax.v2i16(<2 x i16> %pair, <2 x i16> %b)
  ret <2 x i16> %r
}
declare <2 x i16> @llvm.smax.v2i16(<2 x i16>, <2 x i16>)
