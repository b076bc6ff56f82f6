; negzero check reports/llvm-main/directed-rounding-assertion.ll --mcpu gfx90a --llc llc-main --baseline llc-22 -- '-mtriple=amdgcn-amd-amdpal'
; error with llc 24.0.0git: llc failed: python3: /__w/triton/triton/llvm-project/llvm/include/llvm/MC/MCInstrInfo.h:90: const MCInstrDesc &llvm::MCInstrInfo::get(unsigned int) const: Assertion `Opcode < NumOpcodes && "Invalid opcode!"' failed.
; NOTE: `fptrunc.round` toward zero trips an assertion on an invalid opcode.
define half @f(float %a0) {
  %v0 = call half @llvm.fptrunc.round.f16.f32(float %a0, metadata !"round.towardzero")
  ret half %v0
}

declare half @llvm.fptrunc.round.f16.f32(float, metadata)
