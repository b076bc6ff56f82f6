//! Results that differ where the IR's choices cannot be listed.

use negzero_check::Verdict::{Miscompile, Proved, Tested};
use negzero_check::{Bits, Compiler, Flags, Input, Settings, Witness};
use negzero_prove::{Allowed, replay};

use crate::{WAIT, expect, expect_on};

#[test]
fn a_dropped_sign_is_caught_under_each_flag_that_has_no_bound() {
    for flags in ["fast", "reassoc", "reassoc contract afn"] {
        let ir = format!("%m = fmul {flags} float %a, %b;; %r = fsub {flags} float %c, %m");
        let record = expect(Miscompile, &ir, "v_fma_f32 v0, v0, v1, v2");
        assert!(record.assumptions.iter().any(|it| it.contains("12 bits")));
        expect(Proved, &ir, "v_mul_f32 v0, v0, v1;; v_sub_f32 v0, v2, v0");
    }
    for (call, wrong) in [("sqrt", "v_rsq"), ("exp2", "v_log"), ("sin", "v_cos")] {
        let ir = format!("%r = call afn float @llvm.{call}.f32(float %a)");
        expect(Miscompile, &ir, &format!("{wrong}_f32 v0, v0"));
    }
    let quotient = "%r = fdiv afn float %a, %b";
    expect(
        Miscompile,
        quotient,
        "v_rcp_f32 v1, -v1;; v_mul_f32 v0, v0, v1",
    );
}

#[test]
fn another_order_is_no_miscompile_even_where_it_cancels_or_overflows() {
    let cancels = "%s = fadd float %a, 1.0e10;; %r = fadd reassoc float %s, -1.0e10";
    expect(Tested, cancels, "s_nop 0");
    let sum = "%s = fadd reassoc float %a, %b;; %r = fadd reassoc float %s, %c";
    expect(Tested, sum, "v_add_f32 v1, v1, v2;; v_add_f32 v0, v0, v1");
    expect(
        Miscompile,
        sum,
        "v_sub_f32 v1, v1, v2;; v_add_f32 v0, v0, v1",
    );
    // The constants' product is infinite in f16.
    let ir = "%p = fmul reassoc half %a, 512.0;; %r = fmul reassoc half %p, 512.0;; ret half %r";
    expect_on(
        "gfx900",
        Tested,
        "half @f(half %a)",
        ir,
        "v_mul_f16 v0, 0x7c00, v0",
    );
}

#[test]
fn a_difference_that_cannot_be_judged_is_shown() {
    let ir = "%p = fmul reassoc half %a, 512.0;; %r = fmul reassoc half %p, 512.0;; ret half %r";
    let record = expect_on(
        "gfx900",
        Tested,
        "half @f(half %a)",
        ir,
        "v_mul_f16 v0, 0x7c00, v0",
    );
    let unjudged = record.unjudged.as_ref().unwrap();
    assert_ne!(unjudged.expected, unjudged.actual);
    let json = serde_json::to_value(&record).unwrap();
    assert!(json["unjudged"]["args"].is_array() && json["counterexample"].is_null());
}

/// A polynomial by Horner's rule, with `contract`, and code that fuses every other step.
fn horner(steps: usize, wrong_step: Option<usize>) -> (String, String) {
    let (mut ir, mut code) = (
        "%s0 = fadd float %a, %c".to_owned(),
        "v_add_f32 v3, v0, v2".to_owned(),
    );
    for step in 0..steps {
        ir += &format!(";; %p{step} = fmul contract float %s{step}, %b");
        ir += &format!(";; %s{} = fadd contract float %p{step}, %c", step + 1);
        let addend = if wrong_step == Some(step) {
            "-v2"
        } else {
            "v2"
        };
        code += &match step % 2 {
            0 => format!(";; v_fma_f32 v3, v3, v1, {addend}"),
            _ => format!(";; v_mul_f32 v3, v3, v1;; v_add_f32_e64 v3, v3, {addend}"),
        };
    }
    (
        format!("{ir};; %r = fneg float %s{steps}"),
        code + ";; v_xor_b32 v0, 0x80000000, v3",
    )
}

#[test]
fn many_contractions_are_followed_or_enclosed() {
    let (ir, right) = horner(24, None);
    expect(Proved, &ir, &right);
    expect(Miscompile, &ir, &horner(24, Some(13)).1);
}

#[test]
fn an_input_with_aliasing_does_not_end_the_search() {
    let signature = "void @f(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %k)";
    let ir = "%x = load i32, ptr addrspace(1) %p, !tbaa !0;; %y = add i32 %x, 1;; store i32 %y, ptr addrspace(1) %q, !tbaa !0;; ret void";
    // Wrong where the pointers are equal, and for one value that no sample has.
    let code = format!(
        "global_load_dword v5, v[0:1], off;; {WAIT};; v_mul_lo_u32 v4, v4, 3;; v_cmp_eq_u32 vcc, 0x12345679, v4;; v_cmp_eq_u64 s[4:5], v[0:1], v[2:3];; s_or_b64 vcc, vcc, s[4:5];; v_addc_co_u32 v5, vcc, 1, v5, vcc;; global_store_dword v[2:3], v5, off;; {WAIT}"
    );
    let record = expect_on("gfx900", Miscompile, signature, ir, &code);
    let args = record.counterexample.unwrap().witness.args;
    assert_ne!(args[0], args[1]);
}

#[test]
fn what_a_witness_leaves_out_is_filled_in_legally() {
    let ir = "define float @f(ptr addrspace(1) %p, float %x) {
        %n = load i16, ptr addrspace(1) %p, !range !{i16 1, i16 1025}, !noundef !{}
        %r = fneg float %x
        ret float %r
    }";
    let allowed = |instruction: &str| {
        let code = format!("f:\n{instruction}\ns_setpc_b64 s[30:31]\n");
        let compiler = Compiler::assembly(&Input::new("f.s", code), Some(22));
        let checks = compiler.checks(&Input::new("f.ll", ir), Some("gfx900"), &Flags::default());
        let witness = Witness {
            args: [(64, 0x1000), (32, 0x3f80_0000)]
                .map(|it| Bits::join([it]))
                .to_vec(),
            ..Witness::default()
        };
        let subject = checks.as_ref().unwrap()[0].sides().unwrap().subject();
        replay(&subject, &witness, &Settings::default())
            .unwrap()
            .allowed
    };
    assert_eq!(allowed("v_mov_b32 v0, v2"), Allowed::No);
    assert_eq!(
        allowed("v_xor_b32 v0, 0x80000000, v2"),
        Allowed::Yes(Vec::new())
    );
}
