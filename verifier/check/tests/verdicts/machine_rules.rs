//! Code that computes the right values, once within the machine's rules and once against them.

use negzero_check::{Compiler, Flags, Input, Record, Settings, Verdict};

use Verdict::{Miscompile, Proved, Tested, Unsupported};

const WAIT: &str = "s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)";
const RETURN: &str = "s_setpc_b64 s[30:31]";

/// `target` is a processor and further flags of `llc`. ` | ` ends a line.
fn decide(target: &str, ir: &str, code: &str) -> Record {
    let listing = format!("f:\n{}\n", code.replace(" | ", "\n"));
    let module = format!("define {}\n}}\n", ir.replace(" | ", "\n"));
    let mut words = target.split(' ');
    let cpu = words.next();
    let flags = words.fold(Flags::default(), |flags, word| {
        let (name, value) = word.split_once('=').unwrap();
        flags.with(name, value)
    });
    let compiler = Compiler::assembly(&Input::new("f.s", listing), Some(22));
    let checks = compiler.checks(&Input::new("f.ll", module), cpu, &flags);
    checks.unwrap()[0].decide(&Settings::default())
}

#[track_caller]
fn expect(verdict: Verdict, reason: &str, target: &str, ir: &str, code: &str) {
    let record = decide(target, ir, code);
    let given = record.reason.unwrap_or_default();
    assert!(
        record.verdict == verdict && given.contains(reason),
        "{target}: {code}\n{} {given}",
        record.verdict
    );
}

/// Each case is a target, what replaces `@` in `code`, and part of the reason why that is only
/// tested. With no reason, it must be proved.
#[track_caller]
fn cases(ir: &str, code: &str, cases: &[(&str, &str, &str)]) {
    for (target, part, reason) in cases {
        let verdict = if reason.is_empty() { Proved } else { Tested };
        expect(verdict, reason, target, ir, &code.replace('@', part));
    }
}

#[test]
#[rustfmt::skip]
fn a_function_keeps_reserved_registers() {
    cases("i32 @f(i32 %x) { | ret i32 %x", &format!("@ | {RETURN}"), &[
        ("gfx803", "s_mov_b32 s4, s3 | s_mov_b32 s3, 1 | s_mov_b32 s3, s4", ""),
        ("gfx803", "s_mov_b32 s3, 1", "s3, which is reserved"),
        ("gfx1100", "s_mov_b32 s3, 1", ""),
        ("gfx900", "s_mov_b32 flat_scratch_hi, 0", "reserved"),
        ("gfx1030", "s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s4", "reserved"),
        ("gfx1200", "s_mov_b32 ttmp9, 0", "trap handler"),
        ("gfx900", "s_add_u32 s32, s32, 256", "callee-saved"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_function_reaches_its_stack_through_the_base_that_it_was_given() {
    let code = format!(
        "s_mov_b64 s[4:5], s[0:1] | s_mov_b64 s[6:7], s[2:3] | @ | \
         buffer_load_dword v0, v0, s[4:7], 0 offen | {WAIT} | {RETURN}"
    );
    cases("i32 @f(ptr addrspace(5) %p) { | %r = load i32, ptr addrspace(5) %p | ret i32 %r", &code, &[
        ("gfx900", "s_nop 0", ""),
        ("gfx900", "s_add_u32 s4, s4, 256", "base address"),
    ]);
}

const STORE_KERNEL: &str =
    "amdgpu_kernel void @f(ptr addrspace(1) %p) { | store i32 7, ptr addrspace(1) %p | ret void";

/// Stores 7 by way of `detour`. The argument pointer follows the stack's descriptor.
fn store_kernel(detour: &str) -> String {
    format!(
        "s_load_dwordx2 s[4:5], s[4:5], 0 | v_mov_b32 v0, 7 | v_mov_b32 v5, 0 | {detour} | {WAIT} | \
         global_store_dword v5, v0, s[4:5] | s_endpgm | .amdhsa_kernel f | \
         .amdhsa_user_sgpr_private_segment_buffer 1 | .amdhsa_user_sgpr_kernarg_segment_ptr 1 | \
         @ | .end_amdhsa_kernel | .set f.vgprs, 2*3"
    )
}

#[test]
#[rustfmt::skip]
fn a_kernel_has_only_what_its_descriptor_asks_for() {
    cases(STORE_KERNEL, &store_kernel("s_mov_b32 vcc_lo, 0"), &[
        ("gfx900", ".amdhsa_next_free_vgpr max(f.vgprs, 1)", ""),
        ("gfx900", ".amdhsa_next_free_vgpr .amdgcn.next_free_vgpr", ""),
        ("gfx900", ".amdhsa_next_free_vgpr f.vgprs-2", "v5"),
        ("gfx90a", ".amdhsa_next_free_vgpr 8 | .amdhsa_accum_offset 4", "v5"),
        ("gfx900", ".amdhsa_next_free_sgpr 5", "s5"),
        ("gfx1030", ".amdhsa_next_free_sgpr 0", ""),
        ("gfx900", ".amdhsa_reserve_vcc 0", "vcc"),
        ("gfx900", ".amdhsa_user_sgpr_count 4", "fewer user SGPRs"),
        ("gfx1030", ".amdhsa_wavefront_size32 1", ""),
        ("gfx1030", ".amdhsa_wavefront_size32 0", "64 lanes"),
        ("gfx1030 mattr=+wavefrontsize64", ".amdhsa_wavefront_size32 0", ""),
        ("gfx1030 mattr=+wavefrontsize64", ".amdhsa_wavefront_size32 1", "32 lanes"),
        ("gfx900", ".amdhsa_group_segment_fixed_size elsewhere", ""),
    ]);
    cases(STORE_KERNEL, &store_kernel("s_nop 0").replacen("s_load", "s_load_dword s6, s[4:5], 8 | s_load", 1), &[
        ("gfx900", ".amdhsa_kernarg_size 12", ""),
        ("gfx900", ".amdhsa_kernarg_size 8", "past the arguments"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_kernel_asks_for_its_stack_and_adds_its_offset() {
    let spill = |offset: &str| store_kernel(&format!(
        "s_add_u32 s0, s0, {offset} | s_addc_u32 s1, s1, 0 | \
         buffer_store_dword v0, off, s[0:3], 0 offset:4 | buffer_load_dword v0, off, s[0:3], 0 offset:4"
    ));
    let asks = |on: u32, bytes: u32| format!(
        ".amdhsa_system_sgpr_private_segment_wavefront_offset {on} | .amdhsa_private_segment_fixed_size {bytes}"
    );
    cases(STORE_KERNEL, &spill("s7"), &[
        ("gfx900", &asks(1, 8), ""),
        ("gfx900", &asks(1, 4), "more private memory"),
        ("gfx900", &asks(0, 8), "more private memory"),
    ]);
    cases(STORE_KERNEL, &spill("s6"), &[("gfx900", &asks(1, 8), "base address")]);
}

#[test]
fn what_is_not_understood_is_refused() {
    let code = store_kernel("s_nop 0");
    for (line, reason) in [
        (".amdhsa_new_field 0", "field"),
        (".amdhsa_ieee_mode elsewhere", "expression"),
        (".amdhsa_float_round_mode_32 4", "value"),
        (".amdhsa_exception_fp_ieee_inexact 1", "value"),
        (".amdhsa_ieee_mode 0 | .amdhsa_ieee_mode 1", "twice"),
    ] {
        expect(
            Unsupported,
            reason,
            "gfx900",
            STORE_KERNEL,
            &code.replace('@', line),
        );
    }
    for code in [
        store_kernel(".p2align 6, 0xff"),
        store_kernel(".amdgcn_new_directive"),
        format!("{code} | .if 0 | .endif"),
    ] {
        expect(
            Unsupported,
            "directive",
            "gfx900",
            STORE_KERNEL,
            &code.replace('@', ""),
        );
    }
}

fn second_of_two_loads(pointer: &str) -> String {
    format!(
        "i32 @f({pointer} %p, {pointer} %q) {{ | %a = load i32, {pointer} %p | \
         %b = load i32, {pointer} %q | ret i32 %b"
    )
}

#[test]
#[rustfmt::skip]
fn a_flat_load_is_on_two_counters() {
    let code = format!(
        "flat_load_dword v4, v[2:3] | flat_load_dword v5, v[0:1] | s_waitcnt @ | v_mov_b32 v0, v4 | {WAIT} | {RETURN}"
    );
    cases(&second_of_two_loads("ptr"), &code, &[
        ("gfx803", "vmcnt(0) lgkmcnt(0)", ""),
        ("gfx803", "vmcnt(0)", "before the wait"),
        ("gfx900", "lgkmcnt(0)", "before the wait"),
        ("gfx900", "vmcnt(1) lgkmcnt(1)", "before the wait"),
        ("gfx1030", "vmcnt(1) lgkmcnt(1)", ""),
        ("gfx1030", "vmcnt(0)", "before the wait"),
    ]);
    cases(&second_of_two_loads("ptr addrspace(1)"), &code, &[("gfx803", "vmcnt(1)", "")]);
    let code = format!("flat_load_b32 v0, v[2:3] | @ | {RETURN}");
    cases(&second_of_two_loads("ptr"), &code, &[
        ("gfx1200", "s_wait_loadcnt_dscnt 0", ""),
        ("gfx1200", "s_wait_loadcnt 0 | s_wait_dscnt 0", ""),
        ("gfx1200", "s_wait_loadcnt 0 | s_wait_kmcnt 0", "before the wait"),
    ]);
}

#[test]
#[rustfmt::skip]
fn only_loads_that_return_in_order_may_overwrite_each_other() {
    cases(&second_of_two_loads("ptr addrspace(1)"), &format!("@ | {WAIT} | v_mov_b32 v0, v4 | {RETURN}"), &[
        ("gfx1100", "global_load_b32 v4, v[0:1], off | global_load_b32 v4, v[2:3], off", ""),
        ("gfx1200", "global_load_b32 v4, v[0:1], off | global_load_b32 v4, v[2:3], off", "written before"),
        ("gfx1100", "flat_load_b32 v4, v[0:1] | global_load_b32 v4, v[2:3], off", "written before"),
        ("gfx1100", "global_load_b32 v4, v[0:1], off | flat_load_b32 v4, v[2:3]", "written before"),
        ("gfx1100", "global_load_b32 v4, v[2:3], off | global_load_d16_b16 v5, v[0:1], off | v_mov_b16 v5.h, 0", "written before"),
    ]);
}

const NULL_BUFFER: &str = "s_mov_b64 s[8:9], 0 | s_mov_b32 s10, 0 | s_mov_b32 s11, 0xf000";

#[test]
#[rustfmt::skip]
fn a_store_of_gfx6_reads_its_data_late() {
    let code = format!("{NULL_BUFFER} | buffer_store_short v2, v[0:1], s[8:11], 0 addr64 | @ | {RETURN}");
    cases("void @f(ptr addrspace(1) %p, i16 %x) { | store i16 %x, ptr addrspace(1) %p | ret void", &code, &[
        ("gfx600", "v_mov_b32 v0, v2 | s_waitcnt expcnt(0) | v_mov_b32 v2, 1", ""),
        ("gfx600", "s_waitcnt expcnt(1) | v_mov_b32 v2, 1 | s_waitcnt 0", "wait for its store"),
        ("gfx600", "s_nop 0", "wait for its store"),
        ("gfx700", "v_mov_b32 v2, 1", ""),
    ]);
}

#[test]
#[rustfmt::skip]
fn only_some_targets_allow_misaligned_accesses() {
    let load = |pointer: &str, align: u32| {
        format!("i32 @f({pointer} %p) {{ | %r = load i32, {pointer} %p, align {align} | ret i32 %r")
    };
    let code = format!("@ | {WAIT} | {RETURN}");
    let buffer = &format!("{NULL_BUFFER} | buffer_load_dword v0, v[0:1], s[8:11], 0 addr64");
    let global = "global_load_dword v0, v[0:1], off";
    cases(&load("ptr addrspace(1)", 4), &code, &[("gfx600", buffer, "")]);
    cases(&load("ptr addrspace(1)", 2), &code, &[
        ("gfx600", buffer, "misaligned"),
        ("gfx700", buffer, ""),
        ("gfx900", global, ""),
        ("gfx900 mattr=-unaligned-access-mode", global, "misaligned"),
        ("gfx900 mtriple=amdgcn--amdpal", global, "misaligned"),
    ]);
    let private = "buffer_load_dword v0, v0, s[0:3], 0 offen";
    cases(&load("ptr addrspace(5)", 1), &code, &[("gfx900", private, ""), ("gfx803", private, "misaligned")]);
}

#[test]
#[rustfmt::skip]
fn a_scalar_load_does_not_see_vector_stores() {
    let ir = |attribute: &str| format!(
        "amdgpu_cs i32 @f(ptr addrspace(1) inreg {attribute} %p, ptr addrspace(1) inreg %q) {{ | \
         store i32 0, ptr addrspace(1) %p | %r = load i32, ptr addrspace(1) %q | ret i32 %r"
    );
    let code = format!("v_mov_b32 v0, 0 | global_store_dword v0, v0, s[0:1] | @ | s_load_dword s0, s[2:3], 0 | {WAIT}");
    cases(&ir("noalias"), &code, &[("gfx1030", "s_nop 0", "")]);
    cases(&ir(""), &code, &[("gfx1030", "s_waitcnt_vscnt null, 0", "not coherent")]);
    // The load is widened, and so may cover the store.
    let narrow = "amdgpu_cs i32 @f(ptr addrspace(1) inreg %p, ptr addrspace(4) inreg %q) { | store i16 0, ptr addrspace(1) %p | \
                  %h = load i16, ptr addrspace(4) %q, align 4 | %r = zext i16 %h to i32 | ret i32 %r";
    let code = code.replace("store_dword", "store_short") + " | s_and_b32 s0, s0, 0xffff";
    cases(narrow, &code, &[("gfx1030", "s_nop 0", "")]);
}

#[test]
#[rustfmt::skip]
fn errata_block_a_proof_on_their_own_chips() {
    let load = |pointer: &str, offset: i32| format!(
        "i8 @f({pointer} %p) {{ | %q = getelementptr i8, {pointer} %p, i32 {offset} | %r = load i8, {pointer} %q | ret i8 %r"
    );
    let code = format!("@ | {WAIT} | {RETURN}");
    let flat = "flat_load_ubyte v0, v[0:1] offset:3";
    cases(&load("ptr", 3), &code, &[("gfx1030", flat, ""), ("gfx1012", flat, "ignores its offset")]);
    let by_vector = "scratch_load_ubyte v0, v0, off offset:-3";
    let by_scalar = "scratch_load_ubyte v0, off, s0 offset:-3";
    let uniform = load("ptr addrspace(5)", -3).replacen("%p", "inreg %p", 1);
    cases(&uniform, &code, &[("gfx942", by_scalar, "negative offset")]);
    let by_both = "s_mov_b32 s4, 0 | scratch_load_u8 v0, v0, s4 offset:-3";
    cases(&load("ptr addrspace(5)", -3), &code, &[
        ("gfx1030", by_vector, ""),
        ("gfx1010", by_vector, "unaligned offset"),
        ("gfx1200", by_both, ""),
        ("gfx1100", by_both, "carries"),
    ]);
    let branch = "s_cbranch_vccz .La | .La:";
    cases("void @f() { | ret void", &code, &[
        ("gfx1030", "s_inst_prefetch 1", ""),
        ("gfx1010", "s_inst_prefetch 1", "hang"),
        ("gfx1100", "v_mad_u64_u32 v[2:3], null, v0, v1, 0", ""),
        ("gfx1100", "v_mad_u64_u32 v[1:2], null, v0, v1, 0", "factor"),
        ("gfx90a", "v_lshlrev_b64 v[0:1], v6, v[0:1]", ""),
        ("gfx90a", "v_lshlrev_b64 v[0:1], v7, v[0:1]", "last VGPR"),
        ("gfx900", &format!("s_mov_b64 vcc, 0 | {branch}"), ""),
        ("gfx900", &format!("s_mov_b32 vcc_lo, 0 | {branch}"), "branch on VCC"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_d16_load_keeps_the_other_half_only_without_sram_ecc() {
    let ir = "<2 x i16> @f(<2 x i16> %v, i32 %unused, ptr addrspace(1) %p) { | %h = load i16, ptr addrspace(1) %p | \
              %r = insertelement <2 x i16> %v, i16 %h, i32 0 | ret <2 x i16> %r";
    let code = format!("global_load_short_d16 v0, v[2:3], off | {WAIT} | {RETURN}");
    cases(ir, &code, &[
        ("gfx900 mattr=+sramecc", "", ""),
        ("gfx908 mattr=-sramecc", "", ""),
        ("gfx908:sramecc-", "", ""),
        ("gfx908", "", "SRAM ECC"),
    ]);
    expect(Miscompile, "", "gfx942:sramecc+", ir, &code);
}

#[test]
#[rustfmt::skip]
fn vgprs_are_not_used_after_they_are_given_up() {
    let release = "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)";
    cases("amdgpu_cs void @f() { | ret void", &format!("{release} | @ | s_endpgm"), &[
        ("gfx1100", "s_nop 0", ""),
        ("gfx1200", "v_mov_b32 v0, 0", "given up"),
    ]);
    cases("void @f() { | ret void", &format!("{release} | {RETURN}"), &[("gfx1100", "", "returns after")]);
}

#[test]
#[rustfmt::skip]
fn code_that_depends_on_a_disputed_fact_is_only_tested() {
    let code = format!("s_round_mode @ | v_cvt_f32_f64 v0, v[0:1] | s_round_mode 0 | {RETURN}");
    cases("float @f(double %x) { | %r = fptrunc double %x to float | ret float %r", &code, &[
        ("gfx1030", "0", ""),
        ("gfx1030", "3", "v_cvt_f32_f64"),
        ("gfx1030", "12", "v_cvt_f32_f64"),
    ]);
    let set = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4),";
    let code = format!("{set} @ | v_cvt_pk_f16_f32 v0, v0, v1 | s_nop 0 | {set} 0 | {RETURN}");
    cases("<2 x half> @f(<2 x float> %x) { | %r = fptrunc <2 x float> %x to <2 x half> | ret <2 x half> %r", &code, &[
        ("gfx950", "0", ""),
        ("gfx950", "15", "v_cvt_pk_f16_f32"),
    ]);
    cases("i32 @f(i32 %x) { | ret i32 0", &format!("v_sat_pk_u8_i16 v0, 0 | {RETURN}"), &[
        ("gfx900", "", ""),
        ("gfx1030", "", "v_sat_pk_u8_i16"),
    ]);
}
