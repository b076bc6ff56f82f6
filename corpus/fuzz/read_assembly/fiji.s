	.amdgcn_target "amdgcn-amd-amdhsa--gfx803"
	.text
	.globl	packed                          ; -- Begin function packed
	.p2align	2
	.type	packed,@function
packed:                                 ; @packed
; %bb.0:
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_add_f32_e32 v2, 0.5, v2
	v_mul_f32_e32 v3, 0xc0400000, v3
	v_add_f32_e32 v2, v2, v3
	v_cvt_f16_f32_sdwa v2, v2 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:DWORD
	v_mul_f16_sdwa v0, -v0, v1 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:WORD_1
	v_or_b32_e32 v0, v0, v2
	s_setpc_b64 s[30:31]
.Lfunc_end0:
	.size	packed, .Lfunc_end0-packed
                                        ; -- End function
	.section	.AMDGPU.csdata,"",@progbits
; Function info:
; codeLenInByte = 44
	.text
	.globl	k                               ; -- Begin function k
	.p2align	8
	.type	k,@function
k:                                      ; @k
; %bb.0:
	s_load_dwordx4 s[0:3], s[8:9], 0x0
	s_add_i32 s12, s12, s17
	s_mov_b32 flat_scratch_lo, s13
	s_lshr_b32 flat_scratch_hi, s12, 8
	s_waitcnt lgkmcnt(0)
	v_cmp_ngt_f64_e64 s[4:5], s[2:3], 1.0
	s_and_b64 vcc, exec, s[4:5]
	s_cbranch_vccnz .LBB1_2
	v_mov_b32_e32 v2, s2
	v_mov_b32_e32 v0, s0
	v_mov_b32_e32 v1, s1
	v_mov_b32_e32 v3, s3
	flat_store_dwordx2 v[0:1], v[2:3]
.LBB1_2:                                ; %no
	s_endpgm
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel k
		.amdhsa_kernarg_size 272
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_float_denorm_mode_32 3
		.amdhsa_float_denorm_mode_16_64 3
		.amdhsa_exception_fp_denorm_src 0
	.end_amdhsa_kernel
	.text
.Lfunc_end1:
	.size	k, .Lfunc_end1-k
                                        ; -- End function
	.section	.AMDGPU.csdata,"",@progbits
; Kernel info:
; codeLenInByte = 68
	.section	.AMDGPU.gpr_maximums,"",@progbits
	.section	.AMDGPU.csdata,"",@progbits
	.section	".note.GNU-stack","",@progbits
