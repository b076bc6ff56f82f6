//! Targets, and the reader and printer of assembly.

use std::io::Write;
use std::process::{Command, Stdio};

use negzero_isa::{
    Feature, Instruction, ItemKind, Listing, ModifierValue, OperandKind, Os, Target,
};

/// The encoding that `llvm-mc` gives a line, or nothing if it refuses it.
fn encoding(cpu: &str, line: &str) -> Option<String> {
    let mut command = Command::new("llvm-mc-22");
    command.args(["-triple=amdgcn", "-show-encoding", &format!("-mcpu={cpu}")]);
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    writeln!(child.stdin.take().unwrap(), "{line}").unwrap();
    let output = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    Some(output.split_once("encoding: ")?.1.to_owned())
}

#[test]
fn printing_keeps_the_encoding() {
    for (cpu, line) in [
        (
            "gfx900",
            "v_fma_f32 v0, neg(abs(v1)), neg(1.0), -|s2| clamp div:2",
        ),
        ("gfx900", "v_add_f32_e64 v0, -1.0, |0.15915494| mul:2"),
        ("gfx900", "V_ADD_F64 v[0:1], v[ 2 : 3 ], -v[4:5]"),
        (
            "gfx900",
            "v_pk_add_f16 v0, v1, 1.0 op_sel:[1,0] op_sel_hi:[1, 0] neg_lo:[0,1]",
        ),
        (
            "gfx900",
            "v_or_b32_sdwa v0, sext(v1), v2 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:BYTE_0",
        ),
        ("gfx900", "s_waitcnt vmcnt(0) & lgkmcnt(1)"),
        ("gfx900", "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 2, 2), 3"),
        ("gfx900", "s_mov_b32 s0, 010"),
        ("gfx900", "v_interp_mov_f32_e32 v0, p10, attr1.z"),
        ("gfx900", "exp mrt0 v0, v1, off, off done vm"),
        (
            "tahiti",
            "buffer_store_dword v0, v[1:2], s[4:7], 0 addr64 offset:8 glc",
        ),
        ("gfx950", "v_bitop3_b32 v0, v1, v2, v3 bitop3:0xca"),
        ("gfx1100", "v_add_f16_e64 v0.h, -v1.l, |v2.h|"),
        (
            "gfx1100",
            "v_dual_mov_b32 v0, 0x3f800001 :: v_dual_add_f32 v1, v2, v3",
        ),
        (
            "gfx1100",
            "s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_2)",
        ),
        (
            "gfx1200",
            "global_load_b32 v0, v[0:1], off offset:-4 th:TH_LOAD_NT scope:SCOPE_SYS",
        ),
    ] {
        let listing = Listing::read(line);
        let kind = &listing.programs()[0].items[0].kind;
        assert!(!kind.instructions().is_empty(), "{line}: {kind:?}");
        assert_eq!(
            encoding(cpu, &kind.to_string()),
            Some(encoding(cpu, line).expect(line)),
            "{kind}"
        );
    }
}

#[test]
fn features_agree_with_the_assembler() {
    let probes = [
        (
            Feature::Insts16,
            "v_add_f16 v0.l, v0.l, v0.l\nv_add_f16 v0, v0, v0",
        ),
        (Feature::Packed, "v_pk_add_f16 v0, v0, v0"),
        (Feature::MadMix, "v_mad_mix_f32 v0, v0, v0, v0"),
        (Feature::FmaMix, "v_fma_mix_f32 v0, v0, v0, v0"),
        (Feature::MadF32, "v_mad_f32 v0, v0, v0, v0"),
        (Feature::FmacF32, "v_fmac_f32 v0, v0, v0"),
        (Feature::PackedF32, "v_pk_add_f32 v[0:1], v[0:1], v[0:1]"),
        (Feature::ScalarFloat, "s_add_f32 s0, s0, s0"),
        (Feature::Vop3Literal, "v_fma_f32 v0, v0, v0, 0x12345"),
    ];
    let cpus = "tahiti hawaii fiji gfx900 gfx904 gfx906 gfx90a gfx90c gfx942 gfx1010 gfx1030 gfx1100 gfx1150 gfx1200";
    for cpu in cpus.split(' ') {
        for (feature, line) in probes {
            assert_eq!(
                Target::new(cpu).unwrap().has(feature),
                encoding(cpu, line).is_some(),
                "{cpu} {feature:?}"
            );
        }
    }
}

#[test]
fn targets_follow_llc_options() {
    let target = |triple, cpu, attributes| Target::from_options(triple, cpu, attributes).unwrap();
    assert_eq!(target("amdgcn--", None, "").version().0, 6);
    assert_eq!(target("amdgcn--amdhsa", None, "").version().0, 7);
    assert_eq!(
        target("amdgcn-amd-mesa3d", Some("fiji"), "").os(),
        Os::Mesa3d
    );
    assert_eq!(target("amdgpu9.0a-amd-amdhsa", None, "").name(), "gfx90a");
    assert_eq!(
        target(
            "amdgcn",
            Some("gfx1030"),
            "-wavefrontsize32,+wavefrontsize64"
        )
        .wave_size(),
        64
    );
    assert!(
        Target::new("gfx9000")
            .unwrap_err()
            .to_string()
            .contains("gfx900")
    );
    assert!(Target::from_options("r600--", None, "").is_err());
}

#[test]
fn a_minus_sign_on_a_constant_is_not_a_modifier() {
    let instruction: Instruction = "v_mul_f32_e64 v0, -2.0, neg(2.0) mul:4".parse().unwrap();
    let [_, signed, negated] = &instruction.operands[..] else {
        panic!("three operands")
    };
    assert_eq!(
        (&signed.kind, signed.neg),
        (&OperandKind::Float(-2.0), false)
    );
    assert_eq!(
        (&negated.kind, negated.neg),
        (&OperandKind::Float(2.0), true)
    );
    let value = &instruction.modifiers[0].value;
    assert_eq!(value, &ModifierValue::Integer(4));
}

#[test]
fn a_flag_is_not_taken_for_an_operand_that_starts_like_it() {
    let instruction: Instruction = "v_op v0, highest, v1 high".parse().unwrap();
    assert_eq!(instruction.operands.len(), 3);
    assert_eq!(instruction.modifiers[0].name, "high");
}

#[test]
fn a_bad_line_stays_in_its_function() {
    for bad in [
        "v_mov_b32 v256, 0",
        "v_mov_b32 v0, |v1",
        "v_mov_b32 v[3:2], 0",
        ".long 0x7e000200",
        "v_mov_b32 v0, 1 + 2 (((((((",
    ] {
        let listing = Listing::read(&format!(
            "\u{feff}\"a; é\":\r\n\t{bad} ; é\r\nb: s_endpgm\r\n"
        ));
        let item = &listing.find("a; é").unwrap().items[0];
        assert!(
            matches!(item.kind, ItemKind::Unreadable { .. }) && item.line == 2,
            "{item:?}"
        );
        assert_eq!(listing.find("b").unwrap().instructions().count(), 1);
    }
}

#[test]
fn objdump_distances_become_labels() {
    let listing = Listing::read(
        "Disassembly of section .text:\n\n0000000000000100 <f>:\n\
         \ts_nop 0 // 000000000100: BF800000\n\
         \ts_cbranch_scc1 65534 // 000000000104: BF85FFFE <f>\n\
         \ts_endpgm // 000000000108: BF810000\n\
         \ts_code_end // 00000000010C: BF9F0000\n",
    );
    assert_eq!(
        listing.programs()[0].to_string(),
        "f:\n.L100:\n\ts_nop 0\n\ts_cbranch_scc1 .L100\n\ts_endpgm\n"
    );
}
