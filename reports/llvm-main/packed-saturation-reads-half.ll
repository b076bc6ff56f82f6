; negzero check reports/llvm-main/packed-saturation-reads-half.ll --mcpu gfx1200 --llc llc-main --baseline llc-22 -- -O0 '-mattr=+real-true16'
; miscompile with llc 24.0.0git
;   %a0 = 0x3f8000003f800000 (1.0, 1.0)
;   workgroup.y = 0x00000000
;   workgroup.z = 0x00000000
;   v3 = 0x1fffc927
;   element 1 of the result has another value:
;     expected 0x1 (1)
;     actual   0x0 (0)
; NOTE: A packed `fptosi.sat` to `<2 x i16>` copies only 16 bits of each float.
define { <2 x i16>, float } @f(<2 x float> %a0) {
  %v0 = call <2 x i16> @llvm.fptosi.sat.v2i16.v2f32(<2 x float> %a0)
  %v1 = bitcast <2 x float> %a0 to i64
  %v2 = trunc i64 %v1 to i32
  %v3 = bitcast i32 %v2 to float
  %v4 = insertvalue { <2 x i16>, float } poison, <2 x i16> %v0, 0
  %v5 = insertvalue { <2 x i16>, float } %v4, float %v3, 1
  ret { <2 x i16>, float } %v5
}

declare <2 x i16> @llvm.fptosi.sat.v2i16.v2f32(<2 x float>)
