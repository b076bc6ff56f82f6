//! Which multiplications an addition may fuse.

use negzero_check::Prover;
use negzero_check::Verdict::{Bounded, Miscompile, Proved, Tested};

use crate::{FLOATS, decide, expect, expect_on};

const FUSED: &str = "v_fma_f32 v0, v0, v1, v2";
const NEGATED: &str = "v_fma_f32 v0, -v0, v1, v2";

#[test]
fn fusing_needs_contract_on_both_operations() {
    let ir = |mul, add| format!("%p = fmul {mul} float %a, %b;; %r = fadd {add} float %p, %c");
    expect(Proved, &ir("contract", "contract"), FUSED);
    expect(
        Proved,
        &ir("contract", "contract"),
        "v_mul_f32 v0, v0, v1;; v_add_f32 v0, v0, v2",
    );
    expect(Miscompile, &ir("", "contract"), FUSED);
    expect(Miscompile, &ir("contract", ""), FUSED);
}

#[test]
fn a_contracted_conversion_may_drop_a_rounding() {
    let ir =
        |flag| format!("%h = fptrunc {flag} float %a to half;; %r = fpext {flag} half %h to float");
    expect(Tested, &ir("contract"), "s_nop 0");
    expect(Miscompile, &ir(""), "s_nop 0");
}

/// `a * b`, then `steps` from `%p` to `%q`, then `+ c`.
fn through(flag: &str, steps: &str) -> String {
    format!("%p = fmul {flag} float %a, %b;; {steps};; %r = fadd contract float %q, %c")
}

#[test]
fn a_product_stays_one_through_what_changes_nothing() {
    let cast = "%i = bitcast float %p to i32";
    for (steps, code) in [
        ("%q = fmul float %p, 1.0", FUSED),
        ("%q = fmul float -1.0, %p", NEGATED),
        ("%q = fdiv float %p, 1.0", FUSED),
        ("%q = fsub float -0.0, %p", NEGATED),
        ("%q = fadd nsz float %p, 0.0", FUSED),
        ("%q = call float @llvm.canonicalize.f32(float %p)", FUSED),
        (
            "%q = call float @llvm.minnum.f32(float %p, float %p)",
            FUSED,
        ),
        (
            "%q = call float @llvm.maxnum.f32(float 0x7FF8000000000000, float %p)",
            FUSED,
        ),
        (
            "%q = call float @llvm.copysign.f32(float %p, float %p)",
            FUSED,
        ),
        (
            "%q = call float @llvm.ldexp.f32.i32(float %p, i32 0)",
            FUSED,
        ),
        (
            "%w = fpext float %p to double;; %q = fptrunc double %w to float",
            FUSED,
        ),
        (&format!("{cast};; %q = bitcast i32 %i to float"), FUSED),
        (
            &format!("{cast};; %n = xor i32 %i, -2147483648;; %q = bitcast i32 %n to float"),
            NEGATED,
        ),
        (
            "%m = alloca float, addrspace(5);; store float %p, ptr addrspace(5) %m;; %q = load float, ptr addrspace(5) %m",
            FUSED,
        ),
    ] {
        expect(Proved, &through("contract", steps), code);
        expect(Miscompile, &through("", steps), code);
    }
}

#[test]
fn a_sign_operation_that_a_compiler_can_drop_does_not_stop_fusing() {
    let fabs = "%q = call float @llvm.fabs.f32(float %p)";
    let square = |flag| through(flag, fabs).replace("%a, %b", "%a, %a");
    expect(Proved, &square("nnan contract"), "v_fma_f32 v0, v0, v0, v2");
    expect(Miscompile, &square("nnan"), "v_fma_f32 v0, v0, v0, v2");
    expect(
        Proved,
        &through("contract", fabs),
        "v_fma_f32 v0, |v0|, |v1|, v2",
    );
    expect(Miscompile, &through("contract", fabs), FUSED);

    let step = |first: &str| {
        format!(
            "%x = {first};; %p = fadd contract float %x, 1.0;; {fabs};; %r = fmul contract nsz ninf float %q, %b"
        )
    };
    let positive = step("call float @llvm.fabs.f32(float %a)");
    let fused = decide(
        FLOATS,
        &format!("{positive};; ret float %r"),
        "gfx900",
        "v_fma_f32 v0, |v0|, v1, v1",
        Prover::Sample,
    );
    assert_eq!(fused.verdict, Tested);
    expect(
        Miscompile,
        &step("fneg float %a"),
        "v_fma_f32 v0, -v0, v1, v1",
    );
}

#[test]
fn a_product_is_none_after_what_may_change_it() {
    for steps in [
        "%q = fadd float %p, 0.0",
        "%q = call float @llvm.arithmetic.fence.f32(float %p)",
        "%q = call float @llvm.minnum.f32(float %p, float 0x7FF0000000000000)",
    ] {
        expect(Miscompile, &through("contract", steps), FUSED);
    }
}

#[test]
fn every_trip_of_a_loop_may_fuse() {
    let ir = |flag| {
        format!(
            "entry:;; br label %loop;; loop:;; %again = phi i1 [%twice, %entry], [false, %loop];; \
             %x = phi float [%a, %entry], [%r, %loop];; %p = fmul {flag} float %x, %b;; \
             %r = fadd contract float %p, %c;; br i1 %again, label %loop, label %end;; end:;; ret float %r"
        )
    };
    let signature = "float @f(float %a, float %b, float %c, i1 zeroext %twice)";
    let code = format!(
        "{FUSED};; v_fma_f32 v1, v0, v1, v2;; v_cmp_ne_u32 vcc, 0, v3;; v_cndmask_b32 v0, v0, v1, vcc"
    );
    expect_on("gfx900", Proved, signature, &ir("contract"), &code);
    expect_on("gfx900", Miscompile, signature, &ir(""), &code);
}

#[test]
fn a_quotient_may_be_fused_where_it_may_be_a_product() {
    let ir =
        |flags, by| format!("%q = fdiv {flags} float %a, {by};; %r = fadd contract float %q, %c");
    let halved = "v_fma_f32 v0, v0, 0.5, v2";
    expect(Proved, &ir("contract", "2.0"), halved);
    expect(Miscompile, &ir("", "2.0"), halved);
    let third = "v_mov_b32 v1, 0x3eaaaaab;; v_fma_f32 v0, v0, v1, v2";
    expect(Proved, &ir("contract arcp", "3.0"), third);
    expect(Miscompile, &ir("contract", "3.0"), third);
    let quick = "v_rcp_f32 v1, v1;; v_fma_f32 v0, v0, v1, v2";
    expect(Bounded, &ir("contract afn", "%b"), quick);
}

#[test]
fn the_last_product_of_an_approximation_may_be_fused() {
    let ir =
        "%q = call contract afn float @llvm.log.f32(float %a);; %r = fadd contract float %q, %c";
    let code = "v_log_f32 v0, v0;; v_mov_b32 v1, 0x3f317218;; v_fma_f32 v0, v0, v1, v2";
    expect(Tested, ir, code);
}

#[test]
fn a_product_with_a_step_of_one_may_be_rounded_once_but_keeps_the_sign_of_zero() {
    let ir = |flags| format!("%s = fadd {flags} float %a, 1.0;; %r = fmul {flags} float %s, %b");
    let distributed = "v_fma_f32 v0, v0, v1, v1";
    let verdict = |flags| {
        let ir = format!("{};; ret float %r", ir(flags));
        decide(FLOATS, &ir, "gfx900", distributed, Prover::Auto).verdict
    };
    assert_ne!(verdict("contract ninf nsz"), Miscompile);
    assert_eq!(verdict("ninf nsz"), Miscompile);
    assert_eq!(verdict("contract ninf"), Miscompile);
    assert_eq!(verdict("contract nsz"), Miscompile);
}

#[test]
fn a_half_multiply_add_through_f32_is_neither_fused_nor_unfused() {
    let ir = "%r = call half @llvm.fmuladd.f16(half %a, half %b, half %c);; ret half %r";
    let code = "v_cvt_f32_f16 v0, v0;; v_cvt_f32_f16 v1, v1;; v_cvt_f32_f16 v2, v2;; \
                v_fma_f32 v0, v0, v1, v2;; v_cvt_f16_f32 v0, v0";
    let record = expect_on(
        "gfx900",
        Miscompile,
        "half @f(half %a, half %b, half %c)",
        ir,
        code,
    );
    assert_eq!(record.method, Some(negzero_prove::Method::Sample));
}

#[test]
fn a_multiply_add_of_nothing_distributes_as_a_product_does() {
    for name in ["fma", "fmuladd"] {
        let verdict = |flags| {
            let ir = format!(
                "%s = fadd contract float %a, 1.0;; \
                 %r = call {flags} float @llvm.{name}.f32(float %s, float %b, float 0.0);; ret float %r"
            );
            decide(
                FLOATS,
                &ir,
                "gfx900",
                "v_fma_f32 v0, v0, v1, v1",
                Prover::Auto,
            )
            .verdict
        };
        assert_ne!(verdict("contract ninf nsz"), Miscompile, "{name}");
        assert_eq!(verdict("ninf nsz"), Miscompile, "{name}");
    }
}
