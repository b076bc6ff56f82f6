//! Float instructions, above all where models tend to go wrong.

use super::harness::check;

#[test]
fn mode_rounds_and_flushes() {
    check(
        "on gfx900 3f0
        v_add_f32 v0, v1, v2 with v1=3f800000 v2=33800000 gives v0=3f800000
        v_mul_f32 v0, 0.5, v1 with v1=80800000 gives v0=80400000
        v_subrev_f32 v0, 1.0, v1 with v1=40400000 gives v0=40000000
        s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1 | v_add_f32 v0, v1, v2 with v1=3f800000 v2=1 gives v0=3f800001
        s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 2), 1 | v_add_f32 v0, v1, v2 with v1=3f800000 v2=1 gives v0=3f800000
        s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 2), 2 | v_sub_f16 v0, v1, v1 with v1=3c00 gives v0=8000
        s_setreg_imm32_b32 0x901, 0xfffc | s_nop 1 | s_getreg_b32 s0, hwreg(HW_REG_MODE) gives s0=3c0
        s_getreg_b32 s0, hwreg(HW_REG_MODE, 6, 3) gives s0=7
        on gfx900 3d0
        v_mul_f32 v0, 0.5, v1 with v1=80800000 gives v0=80000000
        v_mul_f32 v0, 2.0, v1 with v1=00400000 gives v0=00800000
        on gfx900 3e0
        v_mul_f32 v0, 0.5, v1 with v1=80800000 gives v0=80400000
        v_mul_f32 v0, 2.0, v1 with v1=80400000 gives v0=80000000
        v_mul_f16 v0, 2.0, v1 with v1=1 gives v0=2
        on gfx1030 3f0
        s_denorm_mode 12 | v_add_f32 v0, v1, v1 | v_add_f16 v2, v1, v1 with v1=1 v2=0 gives v0=0 v2=2
        s_round_mode 3 | v_mul_f32 v0, v1, v1 with v1=7f000000 gives v0=7f7fffff",
    );
}

#[test]
fn omod_and_clamp() {
    check(
        "on gfx900 3c0
        v_add_f32_e64 v0, v1, v1 mul:4 with v1=3f800000 gives v0=40000000
        on gfx900 1f0
        v_add_f32_e64 v0, v1, v1 mul:4 with v1=3f800000 gives v0=40000000
        on gfx900 1c0
        v_add_f32_e64 v0, v1, v1 mul:4 with v1=3f800000 gives v0=41000000
        v_add_f32_e64 v0, v1, v1 mul:2 with v1=80000000 gives v0=0
        v_mul_f32_e64 v0, v1, 1.0 div:2 with v1=80800000 gives v0=80000000
        v_add_f32_e64 v0, v1, v1 div:2 with v1=7f7fffff gives v0=7f800000
        v_add_f32_e64 v0, v1, v1 clamp div:2 with v1=3f400000 gives v0=3f400000
        v_add_f16_e64 v0, v1, v1 mul:2 with v1=3c00 gives v0=4000
        v_max_f32_e64 v0, v1, v1 clamp with v1=80000000 gives v0=0
        v_max_f32_e64 v0, v1, v1 clamp with v1=7f800000 gives v0=3f800000
        v_max_f32_e64 v0, v1, v1 clamp with v1=7fc00001 gives v0=0
        v_cvt_i32_f32_e64 v0, v1 clamp with v1=40400000 gives v0=3
        on gfx900 2f0
        v_max_f32_e64 v0, v1, v1 clamp with v1=7f800001 gives v0=7fc00001
        on gfx1200 0f0
        v_add_f32_e64 v0, v1, v1 mul:4 with v1=3f800000 gives v0=41000000
        v_add_f32_e64 v0, v1, v1 mul:4 with v1=1 gives v0=0
        v_add_f32_e64 v0, v1, v1 clamp with v1=7fc00000 gives v0=0",
    );
}

#[test]
fn nan_results() {
    check(
        "on gfx900 3f0
        v_sub_f32 v0, v1, v1 with v1=7f800000 gives v0=ffc00000
        v_add_f32 v0, v1, v2 with v1=7f800001 v2=ffc00002 gives v0=7fc00001
        v_mul_f64 v[0:1], v[2:3], 0 with v2:v3=7ff0000000000000 gives v0:v1=fff8000000000000
        v_fma_f32 v0, 0, v1, v2 with v1=7f800000 v2=7fc00005 gives v0=ffc00000
        v_cvt_f16_f32 v0, v1 with v1=ff802001 gives v0=fe01
        v_cvt_f32_f16 v0, v1 with v1=7c01 gives v0=7fc02000
        v_pack_b32_f16 v0, -v1, v2 with v1=3c00 v2=7c01 gives v0=7e01bc00
        on gfx900 130
        v_add_f32 v0, 1.0, v1 with v1=7f800001 gives v0=7f800001
        v_cvt_f16_f32 v0, v1 with v1=7f800001 gives v0=7e00
        v_pack_b32_f16 v0, v1, v2 with v1=8001 v2=7c01 gives v0=7c018000
        on gfx1200 0f0
        v_add_f32 v0, 1.0, v1 with v1=7f800001 gives v0=7fc00001",
    );
}

#[test]
fn multiply_add() {
    check(
        "on gfx900 3f0
        v_fma_f32 v0, v1, v1, v2 with v1=3f800001 v2=bf800002 gives v0=28800000
        v_mad_f32 v0, v1, v1, v2 with v1=3f800001 v2=bf800002 gives v0=0
        v_mad_f32 v0, v1, 0.5, v1 with v1=00800000 gives v0=00800000
        v_mac_f32 v0, 2.0, v1 with v0=3f800000 v1=40400000 gives v0=40e00000
        v_madmk_f32 v0, v1, 0x41200000, v2 with v1=40000000 v2=3f800000 gives v0=41a80000
        v_madak_f32 v0, v1, v2, 0x41200000 with v1=40000000 v2=3f800000 gives v0=41400000
        v_mul_legacy_f32 v0, v1, v2 with v1=80000000 v2=7fc00000 gives v0=0
        v_mad_legacy_f32 v0, 0, v1, 2.0 with v1=7f800000 gives v0=40000000
        on gfx1100 3f0
        v_fma_dx9_zero_f32 v0, 0, v1, v2 with v1=7f800000 v2=80000000 gives v0=0/80000000
        v_fma_dx9_zero_f32 v0, 1.0, v1, 0 with v1=1 gives v0=0
        on gfx90a 3f0
        v_fmac_f64 v[0:1], 2.0, v[2:3] with v0:v1=3ff0000000000000 v2:v3=4000000000000000 gives v0:v1=4014000000000000",
    );
}

#[test]
fn mix() {
    check(
        "on gfx1030 3f0
        v_fma_mix_f32 v0, -|v1|, v1, v2 op_sel:[1,0,0] op_sel_hi:[1,1,0] with v1=c0004200 v2=3f800000 gives v0=c0a00000
        v_fma_mix_f32 v0, v1, 1.0, 0 op_sel_hi:[1,1,0] neg_hi:[1,0,0] with v1=8001 gives v0=33800000
        v_fma_mixlo_f16 v0, v1, 1.0, v2 with v1=3f801000 v2=30800000 gives v0=dead3c00/dead3c01
        v_fma_mixhi_f16 v0, v1, 1.0, 0 with v1=80000000 gives v0=0000beef
        v_fma_mixhi_f16 v0, v1, 2.0, 0 clamp with v1=3f800000 gives v0=3c00beef
        on gfx1030 300
        v_fma_mix_f32 v0, v1, 1.0, 0 op_sel_hi:[1,0,0] with v1=1 gives v0=0
        on gfx1030 3c0
        v_fma_mix_f32 v0, v1, 1.0, 0 op_sel_hi:[1,0,0] with v1=1 gives v0=0/33800000
        on gfx900 3f0
        v_mad_mix_f32 v0, v1, v1, v2 with v1=3f800001 v2=bf800002 gives v0=0
        v_mad_mixlo_f16 v0, v1, 1.0, 0 with v1=33800000 gives v0=dead0000/dead0001",
    );
}

#[test]
fn minimum_maximum_and_median() {
    check(
        "on gfx900 3f0
        v_min_f32 v0, 0, v1 | v_max_f32 v2, v1, 0 with v1=80000000 gives v0=80000000 v2=0
        v_min_f32 v0, v1, 1.0 with v1=7fc00000 gives v0=3f800000
        v_min_f32 v0, 1.0, v1 with v1=7f800001 gives v0=7fc00001
        v_max_f32 v0, v1, v2 with v1=7fc00001 v2=7fc00002 gives v0=7fc00002
        v_max3_f32 v0, v1, 4.0, 1.0 with v1=7f800001 gives v0=3f800000
        v_med3_f32 v0, 4.0, v1, 1.0 with v1=40000000 gives v0=40000000
        v_med3_f32 v0, 4.0, v1, 1.0 with v1=7fc00000 gives v0=3f800000
        v_med3_f32 v0, 1.0, v1, 4.0 with v1=7f800001 gives v0=40800000
        v_med3_f32 v0, 1.0, 4.0, v1 with v1=7f800001 gives v0=7fc00001
        v_med3_f32 v0, v1, 0, v1 with v1=80000000 gives v0=80000000/0
        on gfx900 3e0
        v_max_f32 v0, v1, v1 with v1=1 gives v0=0
        on gfx900 3d0
        v_max_f32 v0, v1, v1 with v1=1 gives v0=1
        on fiji 300
        v_max_f32 v0, v1, v1 with v1=1 gives v0=1
        on gfx1100 1f0
        v_min_f32 v0, 1.0, v1 with v1=7f800001 gives v0=3f800000
        v_max_f32 v0, v1, v2 with v1=7f800001 v2=7fc00002 gives v0=7f800001
        v_med3_f32 v0, v1, 0, v1 with v1=80000000 gives v0=80000000
        v_minmax_f32 v0, 4.0, 1.0, 2.0 | v_maxmin_f32 v1, 4.0, 1.0, 0.5 gives v0=40000000 v1=3f000000
        on gfx1200 0f0
        v_min_num_f32 v0, 1.0, v1 with v1=7f800001 gives v0=3f800000
        v_max_num_f32 v0, v1, v2 with v1=7f800001 v2=7fc00002 gives v0=7fc00001
        v_minimum_f32 v0, 1.0, v1 with v1=7f800001 gives v0=7fc00001
        v_minimummaximum_f32 v0, 4.0, 1.0, 2.0 gives v0=40000000
        s_maximum_f16 s0, s1, 1.0 with s1=7e00 gives s0=7e00
        on gfx950 1f0
        v_minimum3_f32 v0, 1.0, v1, 2.0 with v1=7f800001 gives v0=7fc00001
        on hawaii 3f0
        v_min_legacy_f32 v0, v1, v2 with v1=3f800000 v2=7f800001 gives v0=7f800001
        v_min_legacy_f32 v0, v1, 0 with v1=80000000 gives v0=0
        v_max_legacy_f32 v0, v1, 1.0 with v1=7fc00000 gives v0=3f800000
        v_max_legacy_f32 v0, v1, 0 with v1=80000000 gives v0=0/80000000",
    );
}

#[test]
fn compares_follow_their_names() {
    // Whether each holds for less, equal, greater and unordered operands.
    let truths = "f 0000 lt 1000 eq 0100 le 1100 gt 0010 lg 1010 ge 0110 o 1110 \
                  u 0001 nge 1001 nlg 0101 ngt 1101 nle 0011 neq 1011 nlt 0111 tru 1111";
    let words: Vec<_> = truths.split_whitespace().collect();
    for row in words.chunks(2) {
        for (source, truth) in ["0", "3f800000", "40000000", "7fc00000"]
            .iter()
            .zip(row[1].chars())
        {
            let name = row[0];
            check(&format!(
                "on gfx900 3f0
                v_cmp_{name}_f32 s[0:1], v0, 1.0 with v0={source} gives s0:s1={truth}"
            ));
        }
    }
    check(
        "on gfx1150 3c0
        v_cmp_eq_f32 vcc_lo, 0, v0 with v0=1 gives vcc_lo=1
        v_cmp_class_f32 vcc_lo, v0, 0x80 with v0=1 gives vcc_lo=1
        v_cmp_class_f32 vcc_lo, -v0, 0x80 with v0=1 gives vcc_lo=0
        v_cmp_class_f64 vcc_lo, v[0:1], 1 with v0:v1=7ff0000000000001 gives vcc_lo=1
        s_mov_b32 exec_lo, 0 | v_cmp_eq_f32 vcc_lo, 0, 0 gives vcc_lo=0
        s_cmp_nlt_f16 s0, 1.0 with s0=7e00 gives scc=1",
    );
}

#[test]
fn conversions() {
    check(
        "on gfx900 3f0
        v_cvt_i32_f32 v0, v1 | v_cvt_u32_f32 v2, v1 with v1=ff800000 gives v0=80000000 v2=0
        v_cvt_i32_f32 v0, v1 | v_cvt_flr_i32_f32 v2, v1 with v1=7fc00000 gives v0=0 v2=7fffffff
        v_cvt_rpi_i32_f32 v0, v1 | v_cvt_flr_i32_f32 v2, v1 with v1=c0200000 gives v0=fffffffe v2=fffffffd
        v_cvt_rpi_i32_f32 v0, v1 with v1=3effffff gives v0=0
        v_cvt_u16_f16 v0, v1 | v_cvt_i16_f16 v2, v1 with v1=7bff gives v0=ffe0 v2=7fff
        v_cvt_f16_i16 v0, v1 | v_cvt_f16_u16 v2, v1 with v1=ffff gives v0=bc00 v2=7c00
        v_cvt_f32_u32 v0, v1 | v_cvt_f64_i32 v[2:3], v1 with v1=ffffffff gives v0=4f800000 v2:v3=bff0000000000000
        v_cvt_f32_ubyte2 v0, v1 with v1=01ff0203 gives v0=437f0000
        v_cvt_off_f32_i4 v0, 8 gives v0=bf000000
        v_cvt_pkrtz_f16_f32 v0, v1, -1.0 with v1=7f000000 gives v0=bc007bff
        v_cvt_pk_i16_i32 v0, v1, 5 | v_cvt_pk_u16_u32 v2, v1, 5 with v1=80000000 gives v0=58000 v2=5ffff
        v_cvt_pk_u8_f32 v0, 4.0, 2, v1 with v1=11223344 gives v0=11043344
        v_sat_pk_u8_i16 v0, v1 with v1=0100ffff gives v0=ff00
        on gfx900 330
        v_cvt_f16_f32 v0, v1 | v_cvt_f32_f16 v2, 1 with v1=33800000 gives v0=0 v2=0
        on hawaii 300
        v_cvt_f16_f32 v0, v1 | v_cvt_f32_f16 v2, 1 with v1=33800000 gives v0=1 v2=33800000
        on gfx950 3ff
        v_cvt_pk_bf16_f32 v0, v1, v2 with v1=3f818000 v2=7f800001 gives v0=7fc03f82
        v_cvt_f32_bf16 v0, 1.0 gives v0=3f800000
        on gfx1150 3f0
        s_cvt_hi_f32_f16 s0, s1 | s_cvt_f16_f32 s2, 1.0 with s1=c0003c00 gives s0=c0000000 s2=3c00",
    );
}

#[test]
fn fract_frexp_and_ldexp() {
    check(
        "on gfx900 3f0
        v_fract_f32 v0, v1 with v1=80000001 gives v0=3f7fffff
        v_fract_f16 v0, v1 with v1=bd00 gives v0=3a00
        v_fract_f32 v0, v1 with v1=7f800000 gives v0=ffc00000
        v_frexp_mant_f32 v0, v1 | v_frexp_exp_i32_f32 v2, v1 with v1=80000003 gives v0=bf400000 v2=ffffff6d
        v_frexp_mant_f16 v0, v1 | v_frexp_exp_i16_f16 v2, v1 with v1=1 gives v0=3800 v2=ffe9
        v_frexp_mant_f32 v0, v1 | v_frexp_exp_i32_f32 v2, v1 with v1=ff800000 gives v0=ff800000 v2=0
        v_ldexp_f32 v0, v1, v2 with v1=1 v2=114 gives v0=7f000000
        v_ldexp_f16 v0, 1.0, v1 with v1=0001ffff gives v0=3800
        v_rndne_f32 v0, v1 | v_ceil_f32 v2, v1 | v_floor_f32 v3, v1 with v1=bf000000 gives v0=80000000 v2=80000000 v3=bf800000
        v_trunc_f16 v0, v1 with v1=c1c0 gives v0=c000
        on gfx900 3f2
        v_fract_f32 v0, 2.0 gives v0=0
        on tahiti 3f0
        v_fract_f32 v0, v1 with v1=80000001 gives v0=3f7fffff/3f800000",
    );
}

#[test]
fn approximations() {
    check(
        "on gfx900 3f0
        v_rcp_f32 v0, v1 | v_rsq_f32 v2, v1 | v_sqrt_f32 v3, v1 with v1=80000001 gives v0=ff800000 v2=ff800000 v3=80000000
        v_rcp_f32 v0, v1 with v1=7f000000 gives v0=0
        v_rcp_f16 v0, v1 with v1=7800 gives v0=0200
        v_log_f32 v0, 4.0 | v_exp_f32 v1, 4.0 | v_log_f32 v2, -1.0 gives v0=40000000 v1=41800000 v2=ffc00000
        v_sin_f32 v0, v1 | v_cos_f32 v2, 0.5 with v1=43802000 gives v0=3f800000 v2=bf800000
        on fiji 3f0
        v_sin_f32 v0, v1 | v_cos_f32 v2, v1 with v1=43802000 gives v0=0 v2=3f800000
        v_sin_f32 v0, v1 with v1=c3802000 gives v0=80000000
        v_sin_f32 v0, v1 with v1=7f800000 gives v0=ffc00000
        on gfx1200 0f0
        s_mov_b32 exec_lo, 0 | v_s_rcp_f16 s0, -s1 with s1=ffff4000 gives s0=b800",
    );
}
