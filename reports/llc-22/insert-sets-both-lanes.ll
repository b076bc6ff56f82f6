; negzero check reports/llc-22/insert-sets-both-lanes.ll --mcpu gfx1200 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x00000000 (0)
;   %a1 = 0x0000000000200000 (2097152)
;   %a2 = 0x00000000000000182cba76858fa1a062 (3223018799349473378, 24)
;   %a3 = 0x0200000000000000
;   workgroup.y = 0x00000000
;   workgroup.z = 0x00000ff7
;   memory at 0x200008 has another value:
;     expected 0x0000000000000018 (24)
;     actual   0x0200000000000000
; NOTE: A uniform `insertelement` into `<2 x i64>` at a variable index selects both lanes on one
; NOTE: condition.
define amdgpu_kernel void @f(i32 %a0, ptr addrspace(1) %a1, <2 x i64> %a2, i64 %a3) {
  %v0 = and i32 %a0, 1
  %v1 = insertelement <2 x i64> %a2, i64 %a3, i32 %v0
  store <2 x i64> %v1, ptr addrspace(1) %a1, align 16
  ret void
}
