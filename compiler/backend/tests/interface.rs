//! What callers see besides the code: refusals, dumps and fault names.

use negzero_backend::{Fault, Options, Refusal, Stage, compile, compile_with_snapshots};
use negzero_ir::{Function, parse_module};
use negzero_isa::Target;

fn function(text: &str) -> Function {
    parse_module(text)
        .unwrap()
        .functions
        .remove(0)
        .function
        .unwrap()
}

fn code(text: &str, cpu: &str) -> Result<Vec<String>, Refusal> {
    let compiled = compile(
        &function(text),
        &Target::new(cpu).unwrap(),
        &Options::default(),
    )?;
    let lines = compiled.program.instructions().map(ToString::to_string);
    Ok(lines.collect())
}

/// The vector instructions for a body that computes `%r` from `%a`, `%b` and `%c`, all of one type.
fn vector_code(cpu: &str, ty: &str, body: &str) -> Vec<String> {
    let text = format!("define T @f(T %a, T %b, T %c) {{\n{body}\nret T %r\n}}");
    let mut lines = code(&text.replace('T', ty).replace("; ", "\n"), cpu).unwrap();
    lines.retain(|line| line.starts_with("v_"));
    lines
}

#[test]
fn fneg_moves_into_a_sum_only_with_nsz() {
    let negated_sum = |flag| {
        vector_code(
            "gfx900",
            "float",
            &format!("%s = fadd {flag} T %a, %b; %r = fneg T %s"),
        )
    };
    assert_eq!(negated_sum("nsz"), ["v_add_f32_e64 v0, -v0, -v1"]);
    assert_eq!(negated_sum("nnan").len(), 2);
}

#[test]
fn a_constant_stays_inline_when_it_is_negated() {
    let body = "%m = call T @llvm.minnum(T %a, T 0xH3118); %r = fneg T %m";
    assert_eq!(
        vector_code("fiji", "half", body),
        ["v_max_f16_e64 v0, neg(0.15915494), -v0"]
    );
}

#[test]
fn packed_halves_are_swapped_and_negated_by_modifiers() {
    let body = "%s = shufflevector T %b, T poison, <2 x i32> <i32 1, i32 0>; %r = fsub T %a, %s";
    assert_eq!(
        vector_code("gfx900", "<2 x half>", body),
        ["v_pk_add_f16 v0, v0, v1 op_sel:[0,1] op_sel_hi:[1,0] neg_lo:[0,1] neg_hi:[0,1]"]
    );
}

#[test]
fn clamp_becomes_a_modifier() {
    let body = "%f = call T @llvm.fma(T %a, T %b, T %c); %m = call T @llvm.maxnum(T %f, T 0.0); \
                %r = call T @llvm.minnum(T %m, T 1.0)";
    assert_eq!(
        vector_code("hawaii", "float", body),
        ["v_fma_f32 v0, v0, v1, v2 clamp"]
    );
}

#[test]
fn fract_is_matched_but_not_on_gfx6() {
    let body = "%w = call T @llvm.floor(T %a); %d = fsub nnan T %a, %w; \
                %r = call T @llvm.minnum(T %d, T 0x3FEFFFFFE0000000)";
    assert_eq!(
        vector_code("kaveri", "float", body),
        ["v_fract_f32_e32 v0, v0"]
    );
    assert!(
        !vector_code("tahiti", "float", body)
            .concat()
            .contains("fract")
    );
}

#[test]
fn a_refusal_names_the_construct() {
    for (body, construct) in [
        ("%r = frem float %x, %x", "the instruction frem"),
        (
            "%r = call float @llvm.pow(float %x, float %x)",
            "llvm.pow on float",
        ),
        (
            "%r = load float, ptr addrspace(3) null",
            "memory access through ptr addrspace(3)",
        ),
        (
            "%r = call float asm \"v_nop\", \"=v\"()",
            "inline assembly that is not a comment",
        ),
        (
            "br label %a\na:\n%r = fneg float %x\nbr i1 true, label %a, label %b\nb:",
            "a loop",
        ),
    ] {
        let text = format!("define float @f(float %x) {{\n{body}\nret float %r\n}}");
        assert_eq!(code(&text, "gfx900").unwrap_err().construct, construct);
    }
}

#[test]
fn a_long_chain_needs_no_deep_stack() {
    let step = |i: u32| format!("%v{} = fadd <2 x half> %v{i}, %v0\n", i + 1);
    let body: String = (0..20_000).map(step).collect();
    let text = format!("define <2 x half> @f(<2 x half> %v0) {{\n{body}ret <2 x half> %v20000\n}}");
    let lines = code(&text, "gfx900").unwrap();
    assert_eq!(
        lines
            .iter()
            .filter(|line| line.starts_with("v_pk_add"))
            .count(),
        20_000
    );
}

#[test]
fn each_fault_first_changes_the_output_of_its_own_pass() {
    for &fault in Fault::ALL {
        assert_eq!(fault.name().parse(), Ok(fault));
        let (source, target) = (
            function(fault.reproducer()),
            Target::new(fault.cpu()).unwrap(),
        );
        let [clean, faulty] = [None, Some(fault)].map(|fault| {
            let options = Options {
                fault,
                ..Options::default()
            };
            compile_with_snapshots(&source, &target, &options)
                .unwrap()
                .1
        });
        for snapshot in &faulty {
            if let Stage::Ir(function) = &snapshot.stage {
                assert_eq!(function.verify(), Ok(()), "{snapshot}");
            }
        }
        let mut pairs = clean.iter().zip(&faulty);
        let changed = pairs.find(|(a, b)| a.to_string() != b.to_string());
        assert_eq!(changed.map(|(a, _)| a.pass), Some(fault.pass()), "{fault}");
    }
}
