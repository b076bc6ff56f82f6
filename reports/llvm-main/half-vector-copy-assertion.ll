; negzero check reports/llvm-main/half-vector-copy-assertion.ll --mcpu gfx950 --llc llc-main --baseline llc-22 -- -O0
; error with llc 24.0.0git: llc failed: python3: /__w/triton/triton/llvm-project/llvm/lib/Target/AMDGPU/SIInstrInfo.cpp:990: virtual void llvm::SIInstrInfo::copyPhysReg(MachineBasicBlock &, MachineBasicBlock::iterator, const DebugLoc &, Register, Register, bool, bool, bool) const: Assertion `AMDGPU::VGPR_32RegClass.contains(SrcReg) || AMDGPU::SReg_32RegClass.contains(SrcReg) || AMDGPU::AGPR_32RegClass.contains(SrcReg)' failed.
; NOTE: A division of `<4 x half>` trips an assertion in `copyPhysReg`.
define <4 x half> @f(i64 %a0, <4 x half> %a1) {
  %v0 = bitcast i64 %a0 to <4 x half>
  %v1 = fdiv <4 x half> %v0, %a1
  ret <4 x half> %v1
}
