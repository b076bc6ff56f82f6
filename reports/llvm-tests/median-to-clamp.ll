; negzero check reports/llvm-tests/median-to-clamp.ll --mcpu gfx900 --llc llc-22
; WRONG: llc-22 gfx900
; WITNESS: {"args":["0x7fc00000"],"expected":"0x00000000","actual":"0x7fc00000","kind":"nan"}
; NOTE: The median of 0, 1 and x becomes a clamp although DX10_CLAMP is off, so a NaN comes through
; NOTE: where the median gives 0.
; DOUBT: It rests on `llvm.amdgcn.fmed3` giving what the instruction gives for a NaN: the least of
; DOUBT: its operands.
define float @f(float %x) "amdgpu-dx10-clamp"="false" {
  %r = call float @llvm.amdgcn.fmed3.f32(float 0.0, float 1.0, float %x)
  ret float %r
}
declare float @llvm.amdgcn.fmed3.f32(float, float, float)
