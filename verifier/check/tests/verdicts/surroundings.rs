//! LDS, atomics, buffers, calls and globals: llc's code as it is, and then broken in a small way.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use negzero_check::Verdict::{self, Miscompile, Proved, Tested};
use negzero_check::{Compiler, Flags, Input, Record, Settings, Toolchain, refinements};

const MODULE: &str = include_str!("surroundings.ll");

static LISTING: LazyLock<String> = LazyLock::new(|| {
    let mut llc = Command::new("llc-22")
        .args(["-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx1030"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    (llc.stdin.take().unwrap().write_all(MODULE.as_bytes())).unwrap();
    String::from_utf8(llc.wait_with_output().unwrap().stdout).unwrap()
});

/// The verdict on `function`, after the first `old` behind `label` has become `new`.
fn edited_at(function: &str, label: &str, old: &str, new: &str) -> Record {
    let (before, after) = LISTING.split_at(LISTING.find(&format!("\n{label}:")).unwrap());
    assert!(after.contains(old), "no `{old}` in {after}");
    let listing = before.to_owned() + &after.replacen(old, new, 1);
    let compiler = Compiler::assembly(&Input::new("f.s", listing), Some(22));
    let checks = compiler
        .checks(
            &Input::new("f.ll", MODULE),
            Some("gfx1030"),
            &Flags::default(),
        )
        .unwrap();
    let check = checks
        .iter()
        .find(|it| it.sides().is_some_and(|it| it.function.name == function));
    check.unwrap().decide(&Settings::default())
}

#[track_caller]
fn expect(verdict: Verdict, function: &str, old: &str, new: &str) {
    let record = edited_at(function, function, old, new);
    assert_eq!(record.verdict, verdict, "{:?}", record.reason);
}

#[track_caller]
fn expect_blocked(function: &str, old: &str, new: &str, cause: &str) {
    let record = edited_at(function, function, old, new);
    assert_eq!(record.verdict, Tested);
    assert!(
        record.reason.as_ref().unwrap().contains(cause),
        "{:?}",
        record.reason
    );
}

#[test]
fn the_code_of_llc_is_proved_on_each_kind_of_chip() {
    let llc = Compiler::Llc(Toolchain::open("llc-22").unwrap());
    for cpu in ["gfx900", "gfx942", "gfx1030", "gfx1200"] {
        let checks = llc.checks(&Input::new("f.ll", MODULE), Some(cpu), &Flags::default());
        for check in checks.unwrap() {
            let (record, name) = (
                check.decide(&Settings::default()),
                &check.sides().unwrap().function.name,
            );
            let expected = if name == "retry" { Tested } else { Proved };
            assert_eq!(
                record.verdict, expected,
                "{name} on {cpu}: {:?}",
                record.reason
            );
        }
    }
}

#[test]
fn lds_is_memory_of_its_own() {
    expect(Miscompile, "lds", "offset:8", "offset:4");
    expect(Miscompile, "lds", "ds_write_b32", "ds_write_b16");
    expect_blocked("lds", "lgkmcnt(1)", "lgkmcnt(2)", "before the wait");
}

#[test]
fn waves_exchange_values_at_a_barrier() {
    expect(Miscompile, "exchange", "v1, 64, v0", "v1, 128, v0");
    expect_blocked("exchange", "s_barrier", "s_nop 0", "barrier");
    expect_blocked(
        "exchange",
        "s_waitcnt lgkmcnt(0)",
        "s_nop 0",
        "a release does not wait",
    );
    expect(
        Miscompile,
        "exchange",
        "group_segment_fixed_size 1024",
        "group_segment_fixed_size 512",
    );
}

#[test]
fn an_atomic_is_held_to_its_operation() {
    expect(Miscompile, "update", "atomic_umin", "atomic_smin");
    expect(
        Miscompile,
        "swap",
        "v_mov_b32_e32 v4, v2",
        "v_mov_b32_e32 v4, v3",
    );
    expect(Miscompile, "retry", "v_sub_f32", "v_subrev_f32");
}

#[test]
fn a_load_and_a_store_are_no_atomic() {
    let plain = "global_load_dword v3, v[0:1], off\ns_waitcnt vmcnt(0)\nv_min_u32 v2, v2, v3\n\
                 global_store_dword v[0:1], v2, off\nv_mov_b32 v0, v3";
    expect(
        Miscompile,
        "update",
        "global_atomic_umin v0, v[0:1], v2, off glc",
        plain,
    );
}

#[test]
fn orderings_need_their_waits_and_cache_operations() {
    expect_blocked("acquire", " glc dlc", " glc", "cache policy");
    expect_blocked("acquire", "buffer_gl1_inv", "s_nop 0", "invalidating");
    expect_blocked(
        "acquire",
        "s_waitcnt vmcnt(0)\n",
        "s_nop 0\n",
        "wait for an acquire",
    );
    expect_blocked(
        "release",
        "s_waitcnt_vscnt null, 0x0",
        "s_nop 0",
        "a release does not wait",
    );
}

#[test]
fn a_flat_address_reaches_lds_through_its_aperture() {
    expect(Miscompile, "flat", "src_shared_base", "src_private_base");
}

#[test]
fn a_buffer_access_has_its_offsets() {
    expect(Miscompile, "buffer", "0 offen", "0 offen offset:4");
}

#[test]
fn an_index_counts_registers_from_the_one_that_is_named() {
    expect(
        Miscompile,
        "index",
        "v_movrels_b32_e32 v0, v0",
        "v_movrels_b32_e32 v0, v1",
    );
}

#[test]
fn an_unknown_callee_gets_its_arguments_and_may_clobber_registers() {
    expect(Miscompile, "caller", "v_mov_b32_e32 v0, v1", "s_nop 0");
    expect(Miscompile, "caller", "v0, v0, v40", "v0, v0, v1");
    expect_blocked("caller", "s_addk_i32 s32, 0x200", "s_nop 0", "callee-saved");
}

#[test]
fn a_library_call_may_be_replaced_but_no_other() {
    let inline = "s_mov_b64 s[16:17], s[30:31]\nv_and_b32 v0, 0x7fffffff, v0";
    expect_blocked(
        "library",
        "s_swappc_b64 s[30:31], s[16:17]",
        inline,
        "library call",
    );
    expect(
        Miscompile,
        "caller",
        "s_swappc_b64 s[30:31], s[16:17]",
        "s_nop 0",
    );
}

#[test]
fn a_callee_in_the_file_is_run() {
    let record = edited_at("known", "helper", "v0, v0, v0", "v0, v0, 2");
    assert_eq!(record.verdict, Miscompile);
}

#[test]
fn a_table_is_read_from_the_listing() {
    assert_eq!(
        edited_at("lookup", "table", ".long\t7", ".long\t8").verdict,
        Miscompile
    );
    expect(
        Miscompile,
        "global",
        "v_mov_b32_e32 v0, 0",
        "v_mov_b32_e32 v0, 4",
    );
    expect(Miscompile, "lookup", "@lo+4", "@lo+8");
}

#[test]
fn byval_bytes_lie_on_the_stack_and_wide_sums_carry() {
    expect(Miscompile, "byvalue", "s32 offset:4", "s32");
    expect(
        Miscompile,
        "wide",
        "v_add_co_ci_u32_e32 v3, vcc_lo, v3, v7, vcc_lo",
        "v_add_nc_u32 v3, v3, v7",
    );
}

#[test]
fn a_pass_may_mark_a_table_unnamed_but_not_change_it() {
    let verdict = |table: &str| {
        let source = MODULE[..MODULE.find("define").unwrap()].to_owned()
            + "define i32 @f() {\n%r = load i32, ptr addrspace(4) @table\nret i32 %r\n}\n";
        let target = source.replace("internal addrspace(4) constant [4 x i32] [i32 3", table);
        let [source, target] = [source, target].map(|text| Input::new("f.ll", text));
        let checks = refinements(&source, Some(&target), None, &Flags::default()).unwrap();
        checks[0].decide(&Settings::default()).verdict
    };
    assert_eq!(
        verdict("internal unnamed_addr addrspace(4) constant [4 x i32] [i32 3"),
        Proved
    );
    assert_eq!(
        verdict("internal addrspace(4) constant [4 x i32] [i32 4"),
        Verdict::Unsupported
    );
}
