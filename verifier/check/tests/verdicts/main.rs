//! Each freedom of the IR and each premise of the machine model, on code written for the purpose:
//! once where it permits the code, and once where it must not.

mod chips;
mod contraction;
mod float_rules;
mod machine_rules;
mod memory;
mod surroundings;
mod unbounded;
mod undefined;
mod waves;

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
    decide_texts(&module, cpu, &listing, Some(22), prover)
}

fn decide_texts(
    module: &str,
    cpu: &str,
    listing: &str,
    llvm: Option<u32>,
    prover: Prover,
) -> Record {
    let compiler = Compiler::assembly(&Input::new("f.s", listing), llvm);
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
fn the_flags_of_readfirstlane_count() {
    let ir = |flag| {
        format!(
            "%x = call {flag} float @llvm.amdgcn.readfirstlane.f32(float %a);; %n = fcmp uno float %x, 0.0;; %r = select i1 %n, float %b, float %c"
        )
    };
    expect(Proved, &ir("nnan"), "v_mov_b32 v0, v2");
    expect(Miscompile, &ir(""), "v_mov_b32 v0, v2");
}

#[test]
fn two_uses_of_a_value_computed_from_undef_may_differ() {
    let ir = |second: &str| {
        format!(
            "%i = bitcast float %a to i32;; %u = xor i32 %i, undef;; %v = {second};; %d = sub i32 %v, %v;; %r = bitcast i32 %d to float"
        )
    };
    expect(Proved, &ir("add i32 %u, 1"), "v_mov_b32 v0, 1");
    expect(Proved, &ir("add i32 %u, 1"), "v_mov_b32 v0, 0");
    expect(Miscompile, &ir("freeze i32 %u"), "v_mov_b32 v0, 1");
    let once =
        "%i = bitcast float %a to i32;; %u = and i32 %i, undef;; %r = bitcast i32 %u to float";
    expect(Miscompile, once, "v_mov_b32 v0, 1");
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
fn broken_promises_are_never_proved() {
    let add = "%r = fadd float %a, %b";
    for broken in [
        "v_mov_b32 v40, 0",
        "s_mov_b64 exec, 0",
        "s_mov_b32 s30, 0",
        "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0",
    ] {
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
fn a_functions_flags_reach_the_conversions_that_take_none() {
    let with = |signature, key, value| format!("{signature} \"{key}-fp-math\"=\"{value}\"");
    for (value, verdict) in [(true, Proved), (false, Miscompile)] {
        let signature = with("half @f(half %a)", "no-signed-zeros", value);
        let ir = "%i = fptosi half %a to i16;; %r = sitofp i16 %i to half;; ret half %r";
        expect_on("gfx900", verdict, &signature, ir, "v_trunc_f16 v0, v0");
        let signature = with("i32 @f(float %a)", "no-nans", value);
        let ir = "%r = call i32 @llvm.fptosi.sat.i32.f32(float %a);; ret i32 %r";
        let code = "v_cmp_o_f32 vcc, v0, v0;; v_cvt_i32_f32 v0, v0;; v_cndmask_b32 v0, 1, v0, vcc";
        expect_on("gfx900", verdict, &signature, ir, code);
    }
}

#[test]
fn a_dynamic_denormal_mode_is_the_one_that_a_shader_starts_with() {
    let ir = "define amdgpu_cs float @f(float %a) \"denormal-fp-math\"=\"dynamic\" {
        %r = call float @llvm.canonicalize.f32(float %a)
        ret float %r
    }";
    let code = "f:\nv_mul_f32 v0, 1.0, v0\n; return to shader part epilog";
    let record = decide_texts(ir, "gfx900", code, Some(22), Prover::Auto);
    assert_eq!(record.verdict, Proved);
}

#[test]
fn frexp_flushes_for_both_of_its_results_or_for_neither() {
    let signature = "{float, i32} @f(float %a) \"denormal-fp-math-f32\"=\"preserve-sign\"";
    let ir = "%r = call {float, i32} @llvm.frexp.f32.i32(float %a);; ret {float, i32} %r";
    let code = |mode| {
        format!(
            "s_denorm_mode {mode};; v_frexp_exp_i32_f32 v1, v0;; s_denorm_mode 12;; v_frexp_mant_f32 v0, v0"
        )
    };
    expect_on("gfx1030", Proved, signature, ir, &code(12));
    expect_on("gfx1030", Miscompile, signature, ir, &code(15));
}

#[test]
fn the_f16_ldexp_intrinsic_reads_16_bits_through_llvm_16() {
    let ir = "define half @f(half %a, i32 %n) {\n%r = call half @llvm.amdgcn.ldexp.f16(half %a, i32 %n)\nret half %r\n}";
    let code = "f:\nv_ldexp_f16 v0, v0, v1\ns_setpc_b64 s[30:31]";
    for (llvm, verdict) in [(Some(16), Proved), (Some(17), Miscompile), (None, Proved)] {
        let record = decide_texts(ir, "gfx900", code, llvm, Prover::Auto);
        assert_eq!(record.verdict, verdict, "{llvm:?}");
    }
}

#[test]
fn an_interpolation_is_that_of_its_own_attribute() {
    let ir = "%r = call float @llvm.amdgcn.interp.p1(float %a, i32 1, i32 2, i32 0);; ret float %r";
    let code = |name| format!("s_mov_b32 m0, 0;; s_nop 0;; v_interp_p1_f32 v0, v0, {name}");
    expect_on("gfx900", Proved, FLOATS, ir, &code("attr2.y"));
    expect_on("gfx900", Miscompile, FLOATS, ir, &code("attr2.x"));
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
fn a_target_that_uses_a_value_from_undef_twice_is_a_miscompile() {
    let pair = "define i32 @src(i32 %a) {\nret i32 0\n}
        define i32 @tgt(i32 %a) {\n%u = xor i32 %a, undef\n%r = sub i32 %u, %u\nret i32 %r\n}\n";
    let checks = refinements(&Input::new("pair.ll", pair), None, None, &Flags::default()).unwrap();
    assert_eq!(checks[0].decide(&Settings::default()).verdict, Miscompile);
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
fn a_function_wide_switch_permits_a_moved_nan_but_nothing_else() {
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

#[test]
fn a_dynamic_mode_flushes_bfloat_where_it_flushes_f32() {
    let signature = |mode| format!(r#"i1 @f(bfloat %a) "denormal-fp-math"="{mode}""#);
    let ir = "%r = fcmp oeq bfloat %a, 0.0;; ret i1 %r";
    let code = "v_lshlrev_b32 v0, 16, v0;; v_cmp_eq_f32 vcc, 0, v0;; v_cndmask_b32 v0, 0, 1, vcc";
    expect_on("gfx900", Proved, &signature("dynamic,dynamic"), ir, code);
    let leaking = signature("ieee,ieee") + r#" "denormal-fp-math-f32"="dynamic,dynamic""#;
    expect_on("gfx900", Miscompile, &leaking, ir, code);
}
