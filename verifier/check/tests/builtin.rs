//! The built-in compiler, judged by the validator.

#[path = "../../../compiler/backend/tests/samples/mod.rs"]
mod samples;

use std::convert::Infallible;

use negzero_backend::{Options, Snapshot, Stage, compile_with_snapshots};
use negzero_check::{
    Check, Compiler, Fault, Flags, Lowering, Origin, Prover, Record, Settings, Sides, Verdict,
    decide_all,
};
use negzero_ir::Function;
use negzero_isa::{Abi, Target};

fn settings(prover: Prover) -> Settings {
    let mut settings = Settings::default();
    settings.prover = prover;
    settings
}

/// The records of the built-in compiler's code on every target. No sampled input may fail.
fn validate(functions: &[Function]) -> Vec<Record> {
    let mut records = Vec::new();
    for machine in samples::machines() {
        let flags = Flags::new(&[format!("-mattr={}", machine.attributes)]).unwrap();
        let checks = Compiler::BuiltIn(None)
            .checks_of(functions, machine.cpu, &flags)
            .unwrap();
        let Ok(()) =
            decide_all::<Infallible>(&checks, &settings(Prover::Sample), |check, record| {
                assert!(!record.verdict.is_wrong(), "{record:#?}");
                // What was compiled must also be understood.
                let refused = check.sides().is_none();
                assert_eq!(
                    record.verdict == Verdict::Unsupported,
                    refused,
                    "{record:#?}"
                );
                records.push(record);
                Ok(())
            });
    }
    records
}

fn refused(records: &[Record]) -> impl Iterator<Item = &str> {
    let refused = records
        .iter()
        .filter(|record| record.verdict == Verdict::Unsupported);
    refused.map(|record| record.origin.function.as_str())
}

#[test]
fn no_sample_is_miscompiled() {
    assert_eq!(refused(&validate(&samples::own())).next(), None);
}

#[test]
#[ignore = "needs ../shared beside the checkout"]
fn llvms_core_tests_are_compiled_correctly() {
    let functions = samples::shared("llvm-tests/core");
    let records = validate(&functions);
    assert!(refused(&records).count() * 20 <= records.len());
}

#[test]
#[ignore = "needs ../shared beside the checkout"]
fn what_llvm_miscompiles_is_compiled_correctly() {
    let functions = samples::shared("miscompiles");
    let records = validate(&functions);
    assert_eq!(
        refused(&records).find(|name| !name.starts_with("frem")),
        None
    );
}

/// The passes whose output, with a fault switched on, is not judged as it should be.
fn misjudged_passes(fault: Fault) -> Vec<String> {
    let function = samples::functions(fault.reproducer()).remove(0);
    let target = Target::new(fault.cpu()).unwrap();
    let options = Options {
        fault: Some(fault),
        ..Options::default()
    };
    let (compiled, snapshots) = compile_with_snapshots(&function, &target, &options).unwrap();
    let misjudged = |Snapshot { pass, stage }| {
        let lowering = match stage {
            Stage::Ir(function) => Lowering::Ir {
                function: function.into(),
                target: Some(target.clone()),
            },
            Stage::Machine(program) => Lowering::Code {
                program,
                target: target.clone(),
                abi: Abi::default(),
                layout: compiled.layout.clone().into(),
            },
        };
        let sides = Sides {
            function: function.clone(),
            lowering,
            llvm: Some(22),
        };
        // Finding a rare witness may take every step, but a proof is not needed here.
        let prover = if pass < fault.pass() {
            Prover::Sample
        } else {
            Prover::Auto
        };
        let record = Check::new(Origin::default(), sides).decide(&settings(prover));
        let as_expected = match record.verdict {
            Verdict::Miscompile => pass >= fault.pass(),
            Verdict::Proved | Verdict::Bounded | Verdict::Tested => pass < fault.pass(),
            Verdict::Unsupported | Verdict::Error => false,
        };
        (!as_expected).then(|| {
            format!(
                "{fault} after {pass}: {} {:?}",
                record.verdict, record.reason
            )
        })
    };
    snapshots.into_iter().filter_map(misjudged).collect()
}

#[test]
fn each_fault_is_caught_from_the_pass_that_holds_it_onwards() {
    let misjudged: Vec<_> = Fault::ALL
        .iter()
        .copied()
        .flat_map(misjudged_passes)
        .collect();
    assert!(misjudged.is_empty(), "{misjudged:#?}");
}

#[test]
fn without_its_fault_no_reproducer_is_miscompiled() {
    let named = |fault: &Fault| samples::functions(fault.reproducer());
    let functions: Vec<_> = Fault::ALL.iter().flat_map(named).collect();
    assert_eq!(refused(&validate(&functions)).next(), None);
}

#[test]
fn a_denormal_constant_is_flushed_on_its_way_through_f32() {
    for mode in [
        "preserve-sign,preserve-sign",
        "ieee,preserve-sign",
        "dynamic,dynamic",
    ] {
        let module = negzero_ir::parse_module(&format!(
            "define half @f(i32 %n) \"denormal-fp-math\"=\"{mode}\" {{
               %r = call half @llvm.ldexp.f16.i32(half 0xH83FF, i32 %n)
               ret half %r
             }}"
        ));
        let function = module.unwrap().functions.remove(0).function.unwrap();
        assert_eq!(refused(&validate(&[function])).count(), 0);
    }
}
