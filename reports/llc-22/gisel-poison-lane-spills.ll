; negzero check reports/llc-22/gisel-poison-lane-spills.ll --mcpu gfx1200 --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0xffffffff (-1)
;   %a1 = 0x0000000000000000 (0, 0)
;   %a2 = 0x0000000000400000 (4194304)
;   workgroup.y = 0x00000000
;   workgroup.z = 0x00000001
;   memory at 0x400001 has another value:
;     expected 0x00 (0)
;     actual   0xff (-1)
; NOTE: A lane that breaks its `range` is not masked when it is packed, and overwrites its
; NOTE: neighbour.
; TWIN: poison-lane-spills
define amdgpu_kernel void @f(i32 range(i32 0, 2) %a0, <2 x i32> %a1, ptr addrspace(1) %a2) {
  %v0 = insertelement <2 x i32> %a1, i32 %a0, i32 0
  %v1 = trunc <2 x i32> %v0 to <2 x i8>
  store <2 x i8> %v1, ptr addrspace(1) %a2, align 8
  ret void
}
