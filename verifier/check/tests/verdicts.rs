//! Each freedom of the IR and each premise of the machine model, on code written for the purpose:
//! once where it excuses the code, and once where it must not.

use negzero_check::{Compiler, Flags, Input, Prover, Record, Settings, Verdict, refinements};

use Verdict::{Bounded, Miscompile, Proved, Tested};

const WAIT: &str = "s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)";

/// Lines are separated by `;;` in the IR and in the assembly.
fn decide(signature: &str, ir: &str, cpu: &str, assembly: &str, prover: Prover) -> Record {
    let module = format!(
        "define {signature} {{\n{}\n}}\n!0 = !{{float 2.5}}\n",
        ir.replace(";;", "\n")
    );
    let listing = format!(
        "f:\n{WAIT}\n{}\ns_setpc_b64 s[30:31]\n",
        assembly.replace(";;", "\n")
    );
    let compiler = Compiler::assembly(&Input::new("f.s", listing), Some(22));
    let checks = compiler
        .checks(&Input::new("f.ll", module), Some(cpu), &Flags::default())
        .unwrap();
    let mut settings = Settings::default();
    settings.prover = prover;
    checks[0].decide(&settings)
}

#[track_caller]
fn expect_on(cpu: &str, verdict: Verdict, signature: &str, ir: &str, assembly: &str) -> Record {
    let record = decide(signature, ir, cpu, assembly, Prover::Auto);
    assert_eq!(
        record.verdict, verdict,
        "{ir}\n{assembly}\n{:?}",
        record.reason
    );
    record
}

/// A function of three floats, whose result is `%r`, on gfx900.
#[track_caller]
fn expect(verdict: Verdict, ir: &str, assembly: &str) -> Record {
    expect_on(
        "gfx900",
        verdict,
        FLOATS,
        &format!("{ir};; ret float %r"),
        assembly,
    )
}

const FLOATS: &str = "float @f(float %a, float %b, float %c)";

#[test]
fn a_zero_changes_sign_only_under_nsz() {
    let folded = "v_sub_f32_e64 v0, -v0, v1";
    expect(
        Proved,
        "%s = fadd nsz float %a, %b;; %r = fneg float %s",
        folded,
    );
    expect(
        Miscompile,
        "%s = fadd float %a, %b;; %r = fneg float %s",
        folded,
    );
    let further = format!("{folded};; v_mul_f32 v0, v0, v2");
    expect(
        Proved,
        "%s = fadd nsz float %a, %b;; %n = fneg float %s;; %r = fmul float %n, %c",
        &further,
    );
}

#[test]
fn fusing_needs_contract_on_both_operations() {
    let ir = |mul, add| format!("%p = fmul {mul} float %a, %b;; %r = fadd {add} float %p, %c");
    let fused = "v_fma_f32 v0, v0, v1, v2";
    expect(Proved, &ir("contract", "contract"), fused);
    expect(
        Proved,
        &ir("contract", "contract"),
        "v_mul_f32 v0, v0, v1;; v_add_f32 v0, v0, v2",
    );
    expect(Miscompile, &ir("", "contract"), fused);
    expect(Miscompile, &ir("contract", ""), fused);
}

#[test]
fn a_contracted_conversion_may_drop_a_rounding() {
    let ir =
        |flag| format!("%h = fptrunc {flag} float %a to half;; %r = fpext {flag} half %h to float");
    expect(Tested, &ir("contract"), "s_nop 0");
    expect(Miscompile, &ir(""), "s_nop 0");
}

#[test]
fn an_arithmetic_nan_is_free_and_a_moved_one_is_not() {
    expect(
        Proved,
        "%r = fsub float -0.0, %a",
        "v_xor_b32 v0, 0x80000000, v0",
    );
    expect(Miscompile, "%r = fneg float %a", "v_mul_f32 v0, -1.0, v0");
    expect(
        Miscompile,
        "%r = call float @llvm.canonicalize.f32(float %a)",
        "s_nop 0",
    );
    // Infinity minus infinity has no signalling operand to descend from.
    let signalling = "v_add_f32 v0, v0, v1;; v_cmp_o_f32 vcc, v0, v0;; v_mov_b32 v1, 0x7f800001;; v_cndmask_b32 v0, v1, v0, vcc";
    expect(Miscompile, "%r = fadd float %a, %b", signalling);
    expect(Proved, "%r = fadd nnan float %a, %b", signalling);
}

#[test]
fn flushing_is_allowed_only_where_the_mode_says() {
    let (ir, mad) = (
        "%p = fmul float %a, %b;; %r = fadd float %p, %c",
        "v_mad_f32 v0, v0, v1, v2",
    );
    expect(Miscompile, ir, mad);
    let flushing = format!("{FLOATS} \"denormal-fp-math-f32\"=\"preserve-sign\"");
    expect_on(
        "gfx900",
        Proved,
        &flushing,
        &format!("{ir};; ret float %r"),
        mad,
    );
    expect_on(
        "gfx900",
        Proved,
        &flushing,
        "%r = fmul float %a, 1.0;; ret float %r",
        "s_nop 0",
    );
}

#[test]
fn a_result_may_be_flushed_only_if_it_is_tiny_before_rounding() {
    let signature = "float @f(i1 %unused) \"denormal-fp-math\"=\"preserve-sign,ieee\"";
    let ir = |double| {
        format!(
            "%x = select i1 %unused, double {double}, double 0.0;; %r = fptrunc double %x to float;; ret float %r"
        )
    };
    expect_on(
        "gfx900",
        Proved,
        signature,
        &ir("0x380FFFFFF0000001"),
        "v_mov_b32 v0, 0",
    );
    expect_on(
        "gfx900",
        Miscompile,
        signature,
        &ir("0x3810000000000000"),
        "v_mov_b32 v0, 0",
    );
}

#[test]
fn reassociation_is_neither_proved_nor_refuted() {
    let ir = |flag| format!("%s = fadd {flag} float %a, %b;; %r = fadd {flag} float %s, %c");
    let regrouped = "v_add_f32 v1, v1, v2;; v_add_f32 v0, v0, v1";
    assert!(
        expect(Tested, &ir("reassoc nsz"), regrouped)
            .reason
            .unwrap()
            .contains("reassoc")
    );
    expect(Miscompile, &ir("nsz"), regrouped);
}

#[test]
fn one_wrong_input_among_billions_is_found() {
    let rare = "v_mul_lo_u32 v3, v2, 57;; v_cmp_ne_u32 vcc, 0x12345679, v3;; v_add_f32 v0, v0, v1;; v_cndmask_b32 v0, 1.0, v0, vcc";
    expect(Miscompile, "%r = fadd float %a, %b", rare);
}

#[test]
fn undefined_bits_are_not_zero() {
    let (signature, ir) = ("i32 @f(i16 %a)", "%r = zext i16 %a to i32;; ret i32 %r");
    expect_on("gfx900", Miscompile, signature, ir, "s_nop 0");
    expect_on("gfx900", Proved, "i32 @f(i16 zeroext %a)", ir, "s_nop 0");
    expect_on(
        "gfx900",
        Miscompile,
        "i32 @f()",
        "ret i32 0",
        "v_mov_b32 v0, v7",
    );
}

#[test]
fn a_reciprocal_is_bounded_only_where_the_ir_asks_for_one() {
    let quick = "v_rcp_f32 v1, v1;; v_mul_f32 v0, v0, v1";
    expect(Bounded, "%r = fdiv afn float %a, %b", quick);
    expect(Miscompile, "%r = fdiv float %a, %b", quick);
    expect(Miscompile, "%r = fdiv float %a, %b, !fpmath !0", quick);
    expect(
        Miscompile,
        "%r = call float @llvm.sqrt.f32(float %a)",
        "v_sqrt_f32 v0, v0",
    );
}

#[test]
fn a_sine_needs_its_factor_and_before_gfx9_its_fract() {
    let ir = "%r = call float @llvm.sin.f32(float %a);; ret float %r";
    let code = |factor, reduce| format!("v_mul_f32 v0, {factor}, v0;; {reduce};; v_sin_f32 v0, v0");
    let (fract, none) = ("v_fract_f32 v0, v0", "s_nop 0");
    expect_on("gfx900", Bounded, FLOATS, ir, &code("0x3e22f983", none));
    expect_on("fiji", Bounded, FLOATS, ir, &code("0x3e22f983", fract));
    expect_on("fiji", Miscompile, FLOATS, ir, &code("0x3e22f983", none));
    expect_on("gfx900", Miscompile, FLOATS, ir, &code("0x3e230000", none));
    expect_on("gfx900", Miscompile, FLOATS, ir, &code("0x3e22f984", none));
}

#[test]
fn a_disputed_fact_blocks_both_verdicts() {
    let ir = "%f = call float @llvm.fma.f32(float %a, float %b, float %c);; %r = fptrunc float %f to half;; ret half %r";
    let record = expect_on(
        "gfx1100",
        Tested,
        "half @f(float %a, float %b, float %c)",
        ir,
        "v_fma_mixlo_f16 v0, v0, v1, v2",
    );
    assert!(record.reason.unwrap().contains("round once"));
}

#[test]
fn memory_is_compared_byte_by_byte_and_may_alias() {
    let signature =
        |attribute| format!("void @f(ptr addrspace(1) {attribute} %p, ptr addrspace(1) %q)");
    let ir = "store i32 1, ptr addrspace(1) %p;; store i32 2, ptr addrspace(1) %q;; ret void";
    let [first, second] = [
        "global_store_dword v[0:1], v4, off",
        "global_store_dword v[2:3], v5, off",
    ];
    let code = |stores: &[&str]| {
        format!(
            "v_mov_b32 v4, 1;; v_mov_b32 v5, 2;; {};; {WAIT}",
            stores.join(";;")
        )
    };
    expect_on(
        "gfx900",
        Proved,
        &signature(""),
        ir,
        &code(&[first, second]),
    );
    expect_on(
        "gfx900",
        Miscompile,
        &signature(""),
        ir,
        &code(&[second, first]),
    );
    expect_on(
        "gfx900",
        Proved,
        &signature("noalias"),
        ir,
        &code(&[second, first]),
    );
    expect_on("gfx900", Miscompile, &signature(""), ir, &code(&[first]));
    let stray = "global_store_byte v[2:3], v5, off offset:4";
    expect_on(
        "gfx900",
        Miscompile,
        &signature(""),
        ir,
        &code(&[first, second, stray]),
    );
}

#[test]
fn broken_promises_are_never_proved() {
    let add = "%r = fadd float %a, %b";
    for broken in ["v_mov_b32 v40, 0", "s_mov_b64 exec, 0", "s_mov_b32 s30, 0"] {
        expect(Tested, add, &format!("v_add_f32 v0, v0, v1;; {broken}"));
    }
    let (signature, ir) = (
        "i32 @f(ptr addrspace(1) %p)",
        "%r = load i32, ptr addrspace(1) %p;; ret i32 %r",
    );
    let load = |wait| format!("global_load_dword v2, v[0:1], off;; {wait};; v_mov_b32 v0, v2");
    expect_on("gfx900", Proved, signature, ir, &load(WAIT));
    expect_on("gfx900", Tested, signature, ir, &load("s_nop 0"));
}

#[test]
fn a_function_that_is_always_poison_is_only_tested() {
    expect(
        Tested,
        "%r = fadd nnan float %a, 0x7FF8000000000000",
        "s_nop 0",
    );
}

#[test]
fn plain_z3_gives_the_same_verdicts() {
    for (code, verdict) in [
        ("v_mul_f16_e64 v0, -v0, v1", Proved),
        ("v_mul_f16_e64 v0, -|v0|, v1", Miscompile),
    ] {
        let ir = "%n = fneg half %a;; %r = fmul half %n, %b;; ret half %r";
        assert_eq!(
            decide("half @f(half %a, half %b)", ir, "gfx900", code, Prover::Z3).verdict,
            verdict
        );
    }
}

#[test]
fn a_target_may_drop_freedoms_but_not_add_them() {
    let refine = |source: &str, target: &str| {
        let function = |name, flags| {
            format!(
                "define float @{name}(float %a, float %b) {{\n%r = fadd {flags} float %a, %b\nret float %r\n}}\n"
            )
        };
        let pair = Input::new(
            "pair.ll",
            function("src", source) + &function("tgt", target),
        );
        refinements(&pair, None, None, &Flags::default()).unwrap()[0]
            .decide(&Settings::default())
            .verdict
    };
    for flag in ["nsz", "nnan", "ninf"] {
        assert_eq!(
            [refine(flag, ""), refine(flag, flag), refine("", flag)],
            [Proved, Proved, Miscompile],
            "{flag}"
        );
    }
}

#[test]
fn the_built_in_compiler_does_not_name_the_high_half_of_a_scalar_register() {
    let path = std::path::Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../corpus/high-half-of-scalar.ll");
    let (input, flags) = (
        Input::read(&path, None).unwrap(),
        Flags::new(&["-mattr=+real-true16"]).unwrap(),
    );
    let checks = Compiler::BuiltIn(None)
        .checks(&input, Some("gfx1100"), &flags)
        .unwrap();
    assert_eq!(checks[0].decide(&Settings::default()).verdict, Proved);
}

#[test]
fn a_function_wide_switch_excuses_a_moved_nan_but_nothing_else() {
    let signature = r#"float @f(float %a) "no-nans-fp-math"="true""#;
    let quieting = "v_max_f32 v0, v0, v0";
    expect_on(
        "gfx900",
        Miscompile,
        "float @f(float %a)",
        "ret float %a",
        quieting,
    );
    let record = expect_on("gfx900", Tested, signature, "ret float %a", quieting);
    assert!(record.reason.unwrap().contains("no-nans-fp-math"));
    expect_on(
        "gfx900",
        Miscompile,
        signature,
        "ret float %a",
        "v_add_f32 v0, 0, v0",
    );
}

#[test]
fn a_denormal_quotient_is_no_input_to_be_flushed() {
    let signature = r#"float @f() "denormal-fp-math-f32"="ieee,preserve-sign""#;
    let fixup = "v_mov_b32 v0, 0x400000;; v_mov_b32 v1, 0x800000;; v_div_fixup_f32 v0, v0, 2.0, v1";
    let ir = "%r = fdiv float 0x3810000000000000, 2.0;; ret float %r";
    expect_on("gfx900", Proved, signature, ir, fixup);
}
