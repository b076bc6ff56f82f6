; negzero check reports/llc-22/poison-lane-spills.ll --mcpu gfx1030 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0x0000000000100000 (1048576)
;   %a1 = 0x007fffffc37f0000 (-255.0, 1.1754942e-38)
;   memory at 0x100001 has another value:
;     expected 0x00 (0)
;     actual   0xff (-1)
; NOTE: In a vector `fptoui` to i8 or i16, a lane that is out of range overwrites its neighbour.
define void @f(ptr addrspace(1) %a0, <2 x float> %a1) {
  %v0 = fptoui <2 x float> %a1 to <2 x i8>
  store <2 x i8> %v0, ptr addrspace(1) %a0, align 2
  ret void
}
