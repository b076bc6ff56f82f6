//! Addresses, narrow transfers, and waits.

use super::harness::{DEFAULT, check, run};
use crate::address::AddressSpace::{self, Global, Private};

const PLAIN_BUFFER: &str = "s_mov_b32 s6, -1 | s_mov_b32 s7, 0xf000";

#[test]
fn each_family_forms_its_address() {
    let inputs = [
        ("v0", 0xffff_fff0),
        ("v1", 1),
        ("s4", 0x1000),
        ("s5", 2),
        ("s8", 0x40),
    ];
    let cases: [(&str, &str, AddressSpace, u64); 11] = [
        (
            "hawaii",
            "s_load_dword s9, s[4:5], 0x9",
            Global,
            0x2_0000_1024,
        ),
        (
            "hawaii",
            "s_load_dword s9, s[4:5], s8",
            Global,
            0x2_0000_1040,
        ),
        (
            "gfx900",
            "s_load_dword s9, s[4:5], s8 offset:0x10",
            Global,
            0x2_0000_1050,
        ),
        ("fiji", "flat_store_dword v[0:1], v2", Global, 0x1_ffff_fff0),
        (
            "gfx900",
            "global_load_dword v2, v[0:1], off offset:32",
            Global,
            0x2_0000_0010,
        ),
        (
            "gfx900",
            "global_store_dword v0, v2, s[4:5] offset:-4",
            Global,
            0x3_0000_0fec,
        ),
        (
            "gfx1200",
            "scratch_store_b32 v1, v2, s8 offset:3",
            Private,
            0x44,
        ),
        (
            "gfx900",
            "buffer_load_dword v2, v1, s[0:3], s8 offen offset:4",
            Private,
            6,
        ),
        (
            "gfx1030",
            "buffer_load_dword v2, off, s[0:3], s8",
            Private,
            2,
        ),
        (
            "hawaii",
            "buffer_store_dword v2, v[0:1], s[4:7], 0 addr64",
            Global,
            0x4_0000_0ff0,
        ),
        (
            "hawaii",
            "buffer_store_dword v2, off, s[4:7], s8 offset:4",
            Global,
            0x2_0000_1044,
        ),
    ];
    for (cpu, code, space, address) in cases {
        let run = run(cpu, DEFAULT, &format!("{PLAIN_BUFFER} | {code} | s_endpgm"));
        let access = run.accesses[0];
        let actual = (
            access.space,
            run.value(access.address, &inputs),
            access.size,
        );
        assert_eq!(actual, (space, address, 4), "{code}");
        assert_eq!(run.proof_blockers(&inputs), [""; 0], "{code}");
    }
}

#[test]
fn an_address_built_in_halves_is_one_sum() {
    let code = "v_lshlrev_b64 v[0:1], v8, 1 | v_lshlrev_b64 v[4:5], v9, 1
                v_add_u32 v2, vcc, v4, v0 | v_addc_u32 v3, vcc, v1, v5, vcc
                flat_store_dword v[2:3], v4";
    let run = run("fiji", DEFAULT, code);
    let sum = run.g.add(run.register("v0:v1"), run.register("v4:v5"));
    assert_eq!(run.accesses[0].address, sum);
}

#[test]
fn narrow_transfers() {
    check(
        "on gfx1100 3f0
        global_load_i8 v2, v[0:1], off | global_load_u16 v3, v[0:1], off | s_waitcnt 0 with v0=80 gives v2=ffffff80 v3=8180
        global_load_d16_hi_i8 v2, v[0:1], off | global_load_d16_b16 v3, v[0:1], off | s_waitcnt 0 with v0=80 gives v2=ff80beef v3=dead8180
        global_load_b96 v[2:4], v[0:1], off | s_waitcnt 0 with v0=0 gives v2=03020100 v4=0b0a0908
        global_store_d16_hi_b16 v[0:1], v2, off offset:1 | global_load_b32 v3, v[0:1], off | s_waitcnt 0 with v0=0 gives v3=03dead00
        v_cmpx_eq_u32 1, v0 | global_store_b8 v[0:1], v2, off | s_mov_b32 exec_lo, 1 | global_load_u8 v3, v[0:1], off | s_waitcnt 0 with v0=0 gives v3=0
        on gfx1200 0f0
        s_load_i16 s2, s[0:1], 0x2 | s_wait_kmcnt 0 with s0=80 gives s2=ffff8382",
    );
}

#[test]
fn results_are_not_trusted_before_their_wait() {
    let two = "global_load_dword v2, v[0:1], off | global_load_dword v3, v[0:1], off";
    let stored = "global_load_dword v2, v[0:1], off | global_store_dword v[0:1], v4, off";
    let scalars = "s_load_dword s2, s[0:1], 0 | s_load_dword s3, s[0:1], 0";
    let high = "global_load_d16_hi_b16 v2, v[0:1], off";
    let (first, second) = ("v_mov_b32 v4, v2", "v_mov_b32 v4, v3");
    let cases = [
        ("gfx900", two, "s_nop 0", first, false),
        ("gfx900", two, "s_waitcnt vmcnt(1)", first, true),
        ("gfx900", two, "s_waitcnt vmcnt(1)", second, false),
        (
            "gfx900",
            two,
            "s_waitcnt expcnt(0) lgkmcnt(0)",
            first,
            false,
        ),
        ("gfx900", two, "s_waitcnt 0xf71", first, true),
        ("gfx900", two, "s_waitcnt 0x4f71", first, false),
        (
            "gfx900",
            two,
            "s_waitcnt vmcnt(1)",
            "v_mov_b32 v3, 0",
            false,
        ),
        (
            "gfx900",
            two,
            "s_waitcnt vmcnt(1)",
            "s_setpc_b64 s[30:31]",
            false,
        ),
        (
            "gfx900",
            two,
            "s_cbranch_scc1 .La | s_waitcnt vmcnt(0) | .La:",
            first,
            false,
        ),
        ("gfx900", stored, "s_waitcnt vmcnt(1)", first, true),
        ("gfx1030", stored, "s_waitcnt vmcnt(1)", first, false),
        ("gfx1030", stored, "s_waitcnt_vscnt null, 0", first, false),
        ("gfx1100", two, "s_waitcnt 0x7f7", first, true),
        ("gfx1100", high, "s_nop 0", "v_mov_b16 v4.l, v2.l", true),
        ("gfx1100", high, "s_nop 0", "v_mov_b16 v4.l, v2.h", false),
        ("gfx1200", two, "s_wait_loadcnt 1", first, true),
        ("gfx1200", two, "s_wait_loadcnt_dscnt 0x100", second, false),
        ("gfx1200", two, "s_wait_loadcnt_dscnt 0x1", second, true),
        (
            "gfx900",
            scalars,
            "s_waitcnt lgkmcnt(1)",
            "s_mov_b32 s4, s2",
            false,
        ),
        (
            "gfx900",
            scalars,
            "s_waitcnt lgkmcnt(0)",
            "s_mov_b32 s4, s2",
            true,
        ),
        (
            "gfx1200",
            scalars,
            "s_wait_loadcnt 0",
            "s_mov_b32 s4, s2",
            false,
        ),
    ];
    for (cpu, loads, wait, then, trusted) in cases {
        let code = format!("{loads} | {wait} | {then} | s_endpgm");
        let run = run(cpu, DEFAULT, &code);
        assert_eq!(
            run.proof_blockers(&[("s0", 0)]).is_empty(),
            trusted,
            "{cpu}: {code}"
        );
    }
}

#[test]
fn accesses_that_the_hardware_would_change_block_a_proof() {
    let cases = [
        ("s_load_dword s2, s[4:5], 0x2", "misaligned"),
        (
            "s_mov_b32 s6, 7 | buffer_load_dword v0, off, s[4:7], 0 offset:4",
            "out of range",
        ),
        (
            "s_mov_b32 s7, 0 | buffer_load_dword v0, off, s[4:7], 0",
            "plain",
        ),
        ("buffer_load_dword v0, off, s[0:3], 4", "whole wave"),
    ];
    for (code, reason) in cases {
        let run = run(
            "fiji",
            DEFAULT,
            &format!("{PLAIN_BUFFER} | {code} | s_endpgm"),
        );
        let reasons = run.proof_blockers(&[("s4", 0)]);
        assert!(
            reasons.len() == 1 && reasons[0].contains(reason),
            "{code}: {reasons:?}"
        );
    }
}
