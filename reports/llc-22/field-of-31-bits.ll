; negzero check reports/llc-22/field-of-31-bits.ll --mcpu gfx950 --llc llc-22
; miscompile with llc 22.1.8
;   %a0 = 0xffffe000 (-8192)
;   the result has another value:
;     expected 0x7fffe000 (2147475456)
;     actual   0xffffe000 (-8192)
; NOTE: `amdgcn.ubfe` of the low 31 bits is folded to its operand.
; DOUBT: The intrinsics are undocumented. They are taken to be the vector instruction, as LLVM's
; DOUBT: folder takes them.
; UPSTREAM: https://github.com/llvm/llvm-project/pull/216310
define i32 @f(i32 %a0) {
  %v0 = call i32 @llvm.amdgcn.ubfe.i32(i32 %a0, i32 0, i32 255)
  ret i32 %v0
}

declare i32 @llvm.amdgcn.ubfe.i32(i32, i32, i32)
