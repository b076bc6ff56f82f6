; negzero check reports/llc-22/divergent-phi-in-scalar-register.ll --mcpu gfx1200 --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x3b2386cb (0.002495217)
;   %a1 = 0x0 (0)
;   workgroup.y = 0x00000000
;   workgroup.z = 0x00000005
;   the result has another value:
;     expected 0x3b2386cb (0.002495217)
;     actual   0x36d0e9db (6.2261074e-6)
; NOTE: A `phi` of uniform values after a divergent branch stays in an SGPR.
define float @f(float inreg %a0, i1 %a1) {
bb0:
  br i1 %a1, label %bb1, label %bb2
bb1:
  %v0 = fmul float %a0, %a0
  br label %bb2
bb2:
  %v1 = phi float [ %a0, %bb0 ], [ %v0, %bb1 ]
  ret float %v1
}
