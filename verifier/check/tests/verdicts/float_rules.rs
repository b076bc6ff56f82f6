//! Flushing, tolerances, `pow`, `arcp` and `canonicalize`, as the LangRef has them.

use negzero_check::Verdict::{self, Bounded, Miscompile, Proved, Tested};
use negzero_check::{Flags, Input, Settings, refinements};

use crate::{expect, expect_on};

const FLUSHING: &str = r#""denormal-fp-math"="preserve-sign,preserve-sign""#;

/// Whether `target` refines `source`. Both take `%a`, `%b` and `%c`, and give `%r`.
fn refine(result: &str, attributes: &str, source: &str, target: &str) -> Verdict {
    let define = |name, body: &str| {
        let body = body.replace(";;", "\n");
        format!(
            "define {result} @{name}(float %a, float %b, float %c) {attributes} {{\n{body}\nret {result} %r\n}}\n"
        )
    };
    let input = Input::new("f.ll", define("src", source) + &define("tgt", target));
    let checks = refinements(&input, None, Some("gfx900"), &Flags::default()).unwrap();
    checks[0].decide(&Settings::default()).verdict
}

#[test]
fn operands_must_be_flushed_unless_the_operation_changes_nothing() {
    let signature = format!("float @f(float %a, float %b) {FLUSHING}");
    let on = |verdict, ir: &str, code: &str| {
        expect_on(
            "gfx1030",
            verdict,
            &signature,
            &format!("{ir};; ret float %r"),
            code,
        )
    };
    for (ir, instruction) in [
        ("%r = fmul float %a, %b", "v_mul_f32 v0, v0, v1"),
        ("%r = fadd float %a, %b", "v_add_f32 v0, v0, v1"),
        (
            "%r = call float @llvm.ceil.f32(float %a)",
            "v_ceil_f32 v0, v0",
        ),
    ] {
        on(Proved, ir, instruction);
        on(
            Miscompile,
            ir,
            &format!("s_denorm_mode 15;; {instruction};; s_denorm_mode 0"),
        );
    }
    on(Proved, "%r = fmul nnan float %a, 1.0", "s_nop 0");
    on(Proved, "%r = fadd nnan float %a, -0.0", "s_nop 0");
    let class = |mask| format!("%r = call i1 @llvm.is.fpclass.f32(float %a, i32 {mask})");
    let is_zero = "%r = fcmp oeq float %a, 0.0";
    assert_eq!(refine("i1", FLUSHING, &class(240), is_zero), Proved);
    assert_eq!(refine("i1", FLUSHING, is_zero, &class(96)), Miscompile);
}

#[test]
fn no_finite_number_is_near_an_infinity_or_a_far_overflow() {
    let on = |verdict, ir: &str, code: &str| {
        expect_on(
            "gfx900",
            verdict,
            "half @f(half %a)",
            &format!("{ir};; ret half %r"),
            code,
        )
    };
    let exp2 = "%r = call half @llvm.exp2.f16(half %a)";
    on(Bounded, exp2, "v_exp_f16 v0, v0");
    let at = |operand, result| {
        format!(
            "v_cmp_neq_f16 vcc, {operand}, v0;; v_exp_f16 v0, v0;; v_mov_b32 v1, {result};; v_cndmask_b32 v0, v1, v0, vcc"
        )
    };
    on(Miscompile, exp2, &at("0x7c00", "0x7bff"));
    // 2 to the power of 100, and of minus infinity.
    on(Miscompile, exp2, &at("0x5640", "0x7bff"));
    on(Miscompile, exp2, &at("0xfc00", "1"));
}

#[test]
fn pow_is_that_of_c() {
    let formula =
        |base| format!("v_log_f32 v0, {base};; v_mul_legacy_f32 v0, v1, v0;; v_exp_f32 v0, v0");
    let pow =
        |flags, base| format!("%r = call {flags} float @llvm.pow.f32(float {base}, float %b)");
    let positive = format!(
        "%p = call float @llvm.fabs.f32(float %a);; {}",
        pow("", "%p")
    );
    expect(Bounded, &positive, &formula("|v0|"));
    expect(Bounded, &pow("afn", "%a"), &formula("v0"));
    expect(Miscompile, &pow("", "%a"), &formula("v0"));
    expect(Miscompile, &pow("", "%a"), &formula("|v0|"));
    let square = "%r = fmul float %a, %a";
    let power = |exponent| format!("%r = call float @llvm.pow.f32(float %a, float {exponent})");
    assert_eq!(refine("float", "", square, &power("2.0")), Tested);
    assert_eq!(refine("float", "", &power("2.0"), square), Tested);
    assert_eq!(refine("float", "", square, &power("3.0")), Miscompile);
}

#[test]
fn arcp_may_turn_a_quotient_over_in_both_directions() {
    let times = |flag| format!("%q = fdiv {flag} float %c, %b;; %r = fmul {flag} float %a, %q");
    let over = |flag| format!("%q = fdiv {flag} float %b, %c;; %r = fdiv {flag} float %a, %q");
    for (source, target) in [(times as fn(_) -> _, over as fn(_) -> _), (over, times)] {
        assert_eq!(refine("float", "", &source("arcp"), &target("")), Tested);
        assert_eq!(refine("float", "", &source(""), &target("")), Miscompile);
    }
    let unturned = "%q = fdiv float %c, %b;; %r = fdiv float %a, %q";
    assert_eq!(refine("float", "", &times("arcp"), unturned), Miscompile);
}

#[test]
fn canonicalize_may_be_dropped_only_before_arithmetic() {
    let canonical = "%k = call float @llvm.canonicalize.f32(float %a)";
    for attributes in ["", FLUSHING] {
        let drops = |result, uses: &str| {
            let source = format!("{canonical};; {}", uses.replace("%X", "%k"));
            refine(result, attributes, &source, &uses.replace("%X", "%a"))
        };
        assert_ne!(drops("double", "%r = fpext float %X to double"), Miscompile);
        assert_ne!(
            drops("float", "%n = fneg float %X;; %r = fmul float %n, %b"),
            Miscompile
        );
        assert_eq!(drops("float", "%r = fneg float %X"), Miscompile);
    }
}

#[test]
fn an_intrinsic_in_a_target_quiets_as_its_instruction_does() {
    let log = "%l = call float @llvm.amdgcn.log.f32(float %a)";
    let source = format!("{log};; %r = call float @llvm.canonicalize.f32(float %l)");
    assert_ne!(
        refine("float", "", &source, &log.replace("%l", "%r")),
        Miscompile
    );
}
