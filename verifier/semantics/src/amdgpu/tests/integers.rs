//! Integer instructions, vector and scalar.

use super::harness::check;

#[test]
fn sums_carry_and_saturate() {
    check(
        "on hawaii 3f0
        v_add_i32 v0, vcc, -1, v1 | v_addc_u32 v2, vcc, 0, v1, vcc with v1=5 gives v0=4 v2=6 vcc_lo:vcc_hi=0
        v_sub_i32 v0, vcc, 0, v1 | v_subb_u32 v2, vcc, v1, v1, vcc with v1=5 gives v0=fffffffb v2=ffffffff vcc_lo=1
        v_subrev_i32 v0, vcc, 6, v1 | v_subbrev_u32 v2, vcc, 1, v1, vcc with v1=5 gives v0=ffffffff v2=3 vcc_lo=0
        on gfx900 3f0
        v_add_u32 v0, -1, v1 clamp | v_sub_u32 v2, 1, v1 clamp with v1=5 gives v0=ffffffff v2=0
        v_add_i32 v0, v1, v1 clamp | v_sub_i16 v2, v1, 1 clamp with v1=7fff8000 gives v0=7fffffff v2=dead8000
        v_pk_sub_i16 v0, 0, v1 clamp with v1=80000001 gives v0=7fffffff
        v_add3_u32 v0, 1, 2, 4 | v_xad_u32 v1, 3, 1, 4 | v_sad_u32 v2, 3, 10, 1 gives v0=7 v1=6 v2=8
        s_add_u32 s0, -1, 2 | s_addc_u32 s1, 3, 4 gives s0=1 s1=8 scc=0
        s_sub_u32 s0, 1, 2 | s_subb_u32 s1, 4, 4 gives s0=ffffffff s1=ffffffff scc=1
        s_add_i32 s0, 0x7fffffff, 1 gives s0=80000000 scc=1
        s_sub_i32 s0, 0, 1 gives s0=ffffffff scc=0
        s_sub_i32 s0, 0x80000000, 1 gives scc=1
        s_movk_i32 s0, 0x8000 | s_addk_i32 s0, 0xffff | s_mulk_i32 s0, 2 gives s0=fffefffe scc=0
        s_lshl2_add_u32 s0, 0x40000001, 1 gives s0=5 scc=1
        s_abs_i32 s0, -3 | s_absdiff_i32 s1, 2, 9 gives s0=3 s1=7",
    );
}

#[test]
fn products() {
    check(
        "on gfx900 3f0
        v_mul_lo_u32 v0, -2, 3 | v_mul_hi_u32 v1, -2, 3 | v_mul_hi_i32 v2, -2, 3 gives v0=fffffffa v1=2 v2=ffffffff
        v_mul_u32_u24 v0, 2, v3 | v_mul_i32_i24 v1, 2, v3 | v_mul_hi_u32_u24 v2, v3, v3 with v3=1ffffff gives v0=1fffffe v1=fffffffe v2=ffff
        v_mad_i32_i24 v0, v3, 2, 7 | v_mad_u32_u16 v1, v3, 2, 7 | v_mad_u16 v2, v3, 2, 7 clamp with v3=ffffff gives v0=5 v1=20005 v2=deadffff
        v_mad_u64_u32 v[0:1], s[0:1], -1, 2, -1 gives v0:v1=1fffffffd s0:s1=1
        v_mad_i64_i32 v[0:1], s[0:1], -1, 2, 5 gives v0:v1=3 s0:s1=0",
    );
}

#[test]
fn extremes_and_compares() {
    check(
        "on gfx1100 3f0
        v_min_i32 v0, -1, 1 | v_min_u32 v1, -1, 1 | v_pk_max_i16 v2, -1, 1 gives v0=ffffffff v1=1 v2=1
        v_med3_i32 v0, 5, -1, 3 | v_med3_u32 v1, 5, -1, 3 | v_maxmin_i32 v2, 1, 9, 4 gives v0=3 v1=5 v2=4
        s_min_i32 s0, -1, 1 gives s0=ffffffff scc=1
        s_max_u32 s0, 1, 2 gives s0=2 scc=0
        v_cmp_le_i16 s0, v0.h, 0 | v_cmp_le_u16 s1, v0.h, 0 with v0=80000000 gives s0=1 s1=0
        v_cmp_ge_i64 s0, -1, 0 | v_cmp_ne_u64 s1, -1, 0 | v_cmp_t_u32 s2, 0, 1 | v_cmp_gt_u32 s3, 1, 0 gives s0=0 s1=1 s2=1 s3=1
        s_cmpk_eq_i32 s0, 0xffff | s_cselect_b32 s1, 5, 6 | s_cmpk_eq_u32 s0, 0xffff | s_cmov_b32 s1, 7 with s0=ffffffff gives s1=5 scc=0",
    );
}

#[test]
fn shifts_and_fields() {
    check(
        "on hawaii 3f0
        v_lshl_b32 v0, 1, 33 | v_lshlrev_b32 v1, 1, 33 | v_ashr_i64 v[2:3], -16, 2 gives v0=2 v1=42 v2:v3=fffffffffffffffc
        on gfx950 3f0
        v_lshrrev_b16 v0, 17, v3 | v_ashrrev_i16 v1, 1, v3 | v_pk_lshlrev_b16 v2, 1, v3 with v3=18000 gives v0=4000 v1=c000 v2=10000
        v_lshl_or_b32 v0, 1, 4, 1 | v_add_lshl_u32 v1, 1, 2, 3 | v_lshl_add_u64 v[2:3], -1, 2, 9 gives v0=11 v1=18 v2:v3=5
        v_alignbit_b32 v0, v2, v3, 36 | v_alignbyte_b32 v1, v2, v3, 1 with v2=12345678 v3=9abcdef0 gives v0=89abcdef v1=789abcde
        v_bfe_u32 v0, v3, 4, 8 | v_bfe_i32 v1, v3, 4, 8 | v_bfe_i32 v2, v3, 4, 32 with v3=9abcdef0 gives v0=ef v1=ffffffef v2=0
        v_bfe_i32 v0, v3, 28, 8 | v_bfe_u32 v1, v3, v4, v4 with v3=9abcdef0 v4=18 gives v0=fffffff9 v1=9a
        s_bfe_u32 s0, s3, 0x200004 | s_bfe_i64 s[4:5], s[2:3], 0x80038 with s3=9abcdef0 gives s0=09abcdef s4:s5=ffffffffffffff9a
        v_bfi_b32 v0, v1, v2, v3 | v_bfm_b32 v4, 3, 4 with v1=ff00 v2=12345678 v3=9abcdef0 gives v0=9abc56f0 v4=70
        v_perm_b32 v0, v1, v2, v3 with v1=12345678 v2=9abcdef0 v3=0c0d0407 gives v0=00ff7812
        v_perm_b32 v0, v1, v2, v3 with v1=1234d678 v2=9abc5ef0 v3=0b0a0908 gives v0=00ffff00
        v_bitop3_b32 v0, v1, v2, v3 bitop3:0x6c with v1=f0 v2=cc v3=aa gives v0=6c
        v_ffbh_u32 v0, 1 | v_ffbl_b32 v1, 8 | v_ffbh_i32 v2, -2 | v_ffbh_i32 v3, -1 | v_ffbh_u32 v4, 0 gives v0=1f v1=3 v2=1f v3=ffffffff v4=ffffffff
        v_bfrev_b32 v0, 1 | v_bcnt_u32_b32 v1, 7, 1 | s_flbit_i32_b64 s0, 1 | s_ff0_i32_b32 s1, 7 gives v0=80000000 v1=4 s0=3f s1=3
        s_bitset1_b32 s0, 31 | s_bitset0_b32 s0, 0 | s_bitcmp1_b32 s0, 1 with s0=3 gives s0=80000002 scc=1
        s_andn2_b32 s0, 7, 2 | s_orn2_b32 s1, 0, 2 | s_nor_b32 s2, -1, 0 gives s0=5 s1=fffffffd s2=0 scc=0
        s_pack_lh_b32_b16 s0, s1, s2 | s_sext_i32_i8 s3, s2 | s_wqm_b32 s4, 0x102 with s1=11112222 s2=333344f4 gives s0=33332222 s3=fffffff4 s4=f0f
        v_swap_b32 v0, v1 with v0=1 v1=2 gives v0=2 v1=1",
    );
}
