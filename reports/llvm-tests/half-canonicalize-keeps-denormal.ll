; negzero check reports/llvm-tests/half-canonicalize-keeps-denormal.ll --mcpu kaveri --llc llc-22
; WRONG: llc-22 kaveri
; WITNESS: {"args":["0x0000000000100000"],"memory":{"0x100000":"0x0303"},"expected":"0x0000","actual":"0x0303","kind":"value"}
; NOTE: canonicalize must flush under this mode, but the conversions that stand for it keep half
; NOTE: denormals on gfx7.
define void @f(ptr addrspace(1) %p) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %x = load half, ptr addrspace(1) %p
  %r = call half @llvm.canonicalize.f16(half %x)
  store half %r, ptr addrspace(1) %p
  ret void
}
declare half @llvm.canonicalize.f16(half)
