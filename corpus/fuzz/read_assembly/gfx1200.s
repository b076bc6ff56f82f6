	.amdgcn_target "amdgcn-amd-amdhsa--gfx1200"
	.text
	.globl	packed                          ; -- Begin function packed
	.p2align	2
	.type	packed,@function
packed:                                 ; @packed
; %bb.0:
	s_wait_loadcnt_dscnt 0x0
	s_wait_expcnt 0x0
	s_wait_samplecnt 0x0
	s_wait_bvhcnt 0x0
	s_wait_kmcnt 0x0
	v_dual_add_f32 v2, 0.5, v2 :: v_dual_mul_f32 v3, 0xc0400000, v3
	v_alignbit_b32 v1, s0, v1, 16
	s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | instid1(VALU_DEP_2)
	v_add_f32_e32 v2, v2, v3
	v_pk_mul_f16 v0, v0, v1 neg_lo:[1,0] neg_hi:[1,0]
	s_delay_alu instid0(VALU_DEP_2) | instskip(NEXT) | instid1(VALU_DEP_1)
	v_cvt_f16_f32_e32 v1, v2
	v_pack_b32_f16 v0, v0, v1
	s_setpc_b64 s[30:31]
.Lfunc_end0:
	.size	packed, .Lfunc_end0-packed
                                        ; -- End function
	.section	.AMDGPU.csdata,"",@progbits
; Function info:
; codeLenInByte = 76
	.text
	.globl	k                               ; -- Begin function k
	.p2align	8
	.type	k,@function
k:                                      ; @k
; %bb.0:
	s_load_b128 s[0:3], s[4:5], 0x0
	s_wait_kmcnt 0x0
	v_cmp_ngt_f64_e64 s4, s[2:3], 1.0
	s_and_b32 vcc_lo, exec_lo, s4
	s_cbranch_vccnz .LBB1_2
	v_mov_b32_e32 v0, s2
	v_dual_mov_b32 v2, 0 :: v_dual_mov_b32 v1, s3
	global_store_b64 v2, v[0:1], s[0:1]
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
; codeLenInByte = 56
	.text
	.p2alignl 7, 3214868480
	.fill 96, 4, 3214868480
	.section	.AMDGPU.gpr_maximums,"",@progbits
	.text
	.section	".note.GNU-stack","",@progbits
