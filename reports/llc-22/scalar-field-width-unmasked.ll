; negzero check reports/llc-22/scalar-field-width-unmasked.ll --mcpu gfx1030 --llc llc-22 -- -global-isel
; miscompile with llc 22.1.8
;   %a0 = 0x00000000 (0)
;   %a1 = 0x0000001a (26)
;   %a2 = 0x8fa1a062 (-1885233054)
;   the result has another value:
;     expected 0x00000002 (2)
;     actual   0x0000001a (26)
; NOTE: A uniform `amdgcn.ubfe` or `sbfe` becomes `s_bfe`, which reads more bits of the width and
; NOTE: the offset than the five that count elsewhere.
; DOUBT: The intrinsics are undocumented. They are taken to be the vector instruction, as LLVM's
; DOUBT: folder takes them.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/220911 (probably)
define i32 @f(i32 inreg %a0, i32 inreg %a1, i32 inreg %a2) {
  %v0 = call i32 @llvm.amdgcn.ubfe.i32(i32 %a1, i32 %a0, i32 %a2)
  ret i32 %v0
}

declare i32 @llvm.amdgcn.ubfe.i32(i32, i32, i32)
