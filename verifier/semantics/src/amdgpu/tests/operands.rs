//! Constants, halves, SDWA, packing and dual pairs; and what is refused.

use super::harness::{DEFAULT, check, run, try_run};

#[test]
fn constants_depend_on_the_operand_type() {
    check(
        "on gfx1030 3f0
        v_add_f32 v0, 1, 2 gives v0=3
        v_mov_b32 v0, 0.15915494 | v_mul_f16 v1, 0.15915494, 1.0 gives v0=3e22f983 v1=dead3118
        v_mul_f64 v[0:1], 0.15915494, 1.0 gives v0:v1=3fc45f306dc9c882
        v_mul_f64 v[0:1], 0.15915494309189532, 1.0 gives v0:v1=3fc45f306dc9c882
        v_add_f64 v[0:1], 0x40590000, 0 gives v0:v1=4059000000000000
        v_add_f64 v[0:1], 5, 0 gives v0:v1=5
        s_mov_b64 s[0:1], 1.0 | s_mov_b64 s[2:3], -2 gives s0:s1=3ff0000000000000 s2:s3=fffffffffffffffe
        s_mov_b64 s[0:1], 0x80000000 | s_ashr_i64 s[2:3], 0x80000000, 0 gives s0:s1=80000000 s2:s3=ffffffff80000000
        v_pk_add_f16 v0, 1.0, 0 | v_pk_add_f16 v1, 1.0, 0 op_sel_hi:[0,1] gives v0=3c00 v1=3c003c00
        v_pk_add_u16 v0, 1.0, 0 | v_pk_add_u16 v1, -2, 0 gives v0=3f800000 v1=fffffffe
        v_add_nc_u16 v0, 1.0, 0 gives v0=dead3c00/dead0000
        v_pk_fmac_f16 v0, 2.0, v1 with v0=0 v1=3c003c00 gives v0=4000
        on gfx1100 3f0
        v_pk_fmac_f16 v0, 2.0, v1 with v0=0 v1=3c003c00 gives v0=40004000",
    );
}

#[test]
fn the_other_half_of_a_16_bit_result() {
    check(
        "on fiji 3f0
        v_add_f16 v0, 1.0, 1.0 | v_fma_f16 v1, 1.0, 1.0, 1.0 gives v0=4000 v1=4000
        on gfx900 3f0
        v_add_f16_e64 v0, 1.0, 1.0 | v_mad_legacy_f16 v1, 1.0, 1.0, 1.0 gives v0=4000 v1=4000
        v_fma_f16 v0, 1.0, 1.0, 1.0 | v_max3_i16 v1, 1, 2, 3 gives v0=dead4000 v1=dead0003
        v_fma_f16 v0, v1, 1.0, 1.0 op_sel:[1,0,0,1] with v1=3c000000 gives v0=4000beef
        v_mac_f16 v0, 1.0, v1 with v0=12343c00 v1=3c00 gives v0=12344000/4000
        on gfx1010 3f0
        v_add_f16 v0, 1.0, 1.0 gives v0=dead4000
        on gfx1100 3f0
        v_add_f16_e64 v0.h, -v1.h, v1.l op_sel:[1,0,1] with v1=3c004200 gives v0=4000beef
        v_swap_b16 v0.h, v0.l gives v0=beefdead
        v_cndmask_b16 v0.l, -v1.h, 0, s0 | v_cndmask_b32 v2, -v1, 0, s0 with v1=3c003c00 s0=0 gives v0=deadbc00 v2=bc003c00",
    );
}

#[test]
fn sdwa() {
    check(
        "on gfx900 3f0
        v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PAD src0_sel:BYTE_3 with v1=81000000 gives v0=8100
        v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT src0_sel:BYTE_3 with v1=81000000 gives v0=ffff8100
        v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 src0_sel:BYTE_3 with v1=81000000 gives v0=dead81ef
        v_mov_b32_sdwa v0, sext(v1) src0_sel:WORD_1 with v1=81000000 gives v0=ffff8100
        v_add_f16_sdwa v0, -v1, |v1| dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:WORD_1 src1_sel:DWORD with v1=3c00c200 gives v0=40000000
        v_add_f16_sdwa v0, v1, v1 dst_sel:DWORD dst_unused:UNUSED_PRESERVE with v1=3c00 gives v0=4000
        v_cmp_lt_f16_sdwa s[0:1], v1, v1 src0_sel:WORD_1 src1_sel:DWORD with v1=bc000000 gives s0:s1=1
        v_cndmask_b32_sdwa v0, v1, v1, vcc dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:WORD_0 src1_sel:WORD_1 with v1=11112222 vcc_lo=1 gives v0=11110000",
    );
}

#[test]
fn packed_and_dual() {
    check(
        "on gfx90a 3f0
        v_pk_add_f16 v0, v1, v1 op_sel:[1,0] op_sel_hi:[0,0] neg_lo:[0,1] with v1=42003c00 gives v0=40004000
        v_pk_mul_f16 v0, v1, v1 neg_hi:[1,0] clamp with v1=40004000 gives v0=3c00
        v_pk_add_u16 v0, v1, 0 neg_lo:[1,0] with v1=1 gives v0=1/8001
        v_pk_add_f32 v[0:1], v[2:3], 1.0 op_sel:[1,0] op_sel_hi:[0,0] with v2=0 v3=3f800000 gives v0=40000000 v1=3f800000
        v_pk_mov_b32 v[0:1], v[0:1], v[0:1] op_sel:[1,0] with v0=1 v1=2 gives v0=2 v1=1
        v_accvgpr_write_b32 a1, v1 | v_accvgpr_mov_b32 a2, a1 | v_accvgpr_read_b32 v0, a2 with v1=7 gives v0=7
        on gfx1100 3f0
        v_dual_mov_b32 v0, v1 :: v_dual_cndmask_b32 v1, 5, v0 with v0=1 v1=2 vcc_lo=1 gives v0=2 v1=1",
    );
}

#[test]
fn interpolation_is_an_unknown_function_for_one_rounding_mode() {
    let toward_zero = DEFAULT | 0xc;
    let code = "v_interp_p1ll_f16 v0, v1, attr2.y high | v_interp_mov_f32 v3, p0, attr2.y \
                | v_interp_p1lv_f16 v2, v1, attr2.y, v3 high | v_interp_p1_f32 v4, v1, attr2.y";
    let halves = run("gfx810", toward_zero, code);
    assert_eq!(halves.register("v2"), halves.register("v0"));
    assert_ne!(halves.register("v4"), halves.register("v0"));
    assert!(halves.never_blocks_proof());
    assert_eq!(run("gfx810", DEFAULT, code).proof_blockers(&[]).len(), 2);
}

#[test]
fn premises_are_named_only_when_used() {
    let assumptions = |cpu| run(cpu, DEFAULT, "v_fract_f32 v0, v0").exit.assumptions;
    assert!(
        assumptions("hawaii")
            .iter()
            .any(|it| it.contains("v_fract"))
    );
    assert_eq!(assumptions("fiji"), ["pipeline hazards were not checked"]);
    assert!(assumptions("gfx900").is_empty());
}

#[test]
fn what_is_not_understood_is_refused_by_name() {
    let cases = [
        ("gfx900", "ds_gws_sema_v gds", "`ds_gws_sema_v`"),
        (
            "gfx1030",
            "v_mad_f32 v0, v0, v0, v0",
            "`v_mad_f32` on gfx1030",
        ),
        ("gfx700", "v_mov_b32_dpp v0, v0 row_shr:1", "DPP"),
        ("gfx900", "v_mov_b32_e64 v0, v0 row_shr:1", "row_shr"),
        ("gfx900", "v_add_f32_e64 v0, v0, v0 mul:3", "mul:3"),
        ("gfx900", "v_add_f32_e64 v0, v0, v0 clamp clamp", "clamp"),
        ("gfx900", "v_add_f32_e32 v0, -v0, v0", "-v0"),
        ("gfx900", "v_and_b32_e64 v0, -v0, v0", "-v0"),
        ("gfx900", "v_and_b32_e64 v0, v0, v0 clamp", "clamp"),
        ("gfx900", "v_pk_add_f16 v0, v0, v0 mul:2", "mul:2"),
        (
            "gfx900",
            "v_fma_f32 v0, v0, v0, v0 op_sel:[1,0,0,0]",
            "op_sel",
        ),
        (
            "gfx900",
            "v_add_f16_e64 v0, v0, v0 op_sel:[1,0,0]",
            "op_sel",
        ),
        ("gfx900", "v_add_f16 v0.l, v0.l, v0.l", "`v0.l` on gfx900"),
        ("gfx900", "v_fma_f32 v0, v0, v0, 0x12345678", "literal"),
        ("gfx900", "v_add_f32 v0, v0", "too few"),
        ("gfx900", "v_add_f64 v0, v0, v0", "64 bits"),
        ("gfx900", "v_add_f32 s0, v0, v0", "vector register"),
        ("gfx900", "s_mov_b32 s0, v0", "scalar"),
        ("gfx900", "v_mov_b32 v0, f@rel32@lo+4", "f@rel32@lo+4"),
        (
            "gfx900",
            "s_getreg_b32 s0, hwreg(HW_REG_HW_ID)",
            "HW_REG_HW_ID",
        ),
        ("gfx900", "s_branch .Lnowhere", ".Lnowhere"),
        ("gfx900", "s_sendmsg sendmsg(MSG_INTERRUPT)", "message"),
        (
            "gfx900",
            "buffer_load_dword v0, v0, s[4:7], 0 offen tfe",
            "tfe",
        ),
        ("gfx900", "v_add_f32 v0, v[0, v0", "the line"),
        ("fiji", "v_add_f32_sdwa v0, s0, v0 src0_sel:WORD_1", "SDWA"),
        ("gfx1100", "v_mov_b32_sdwa v0, v0 src0_sel:WORD_1", "SDWA"),
        ("gfx1100", "v_cmp_eq_f32 vcc, v0, v0", "32 bits"),
        ("gfx1100", "v_dual_mov_b32 v0, v0", "dual"),
        (
            "gfx1100 +wavefrontsize64",
            "v_dual_mov_b32 v0, v0 :: v_dual_mov_b32 v1, v1",
            "wave64",
        ),
    ];
    let mut wrong = Vec::new();
    for (cpu, code, cause) in cases {
        match try_run(cpu, DEFAULT, &format!("s_nop 0 | {code}")) {
            Err(refusal) if refusal.construct.contains(cause) && refusal.line >= 2 => {}
            Err(refusal) => wrong.push(refusal.to_string()),
            Ok(_) => wrong.push(format!("{code} was accepted")),
        }
    }
    assert_eq!(wrong, Vec::<String>::new());
}
