//! A seeded share of the mutation test. The `mutants` example runs any number, on any LLVM tests.

mod fast_math;
mod mutate;

use std::path::Path;

use negzero_check::{Check, Compiler, Flags, Input, LitTest};

fn assert_sound(checks: &[Check]) {
    let tally = mutate::mutants_of(checks, 250);
    assert_eq!(tally.faults, Vec::<String>::new());
    assert!(tally.counts["Miscompile"] > 80, "{tally:?}");
    assert!(tally.counts["Proved"] > 5, "{tally:?}");
}

fn read(path: &str) -> Input {
    Input::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join(path), None).unwrap()
}

#[test]
fn no_mutant_of_our_code_gets_a_wrong_verdict() {
    let folds = read("../../corpus/folds.ll");
    let flags = Flags::default();
    let checks = ["hawaii", "fiji", "gfx1100"].map(|cpu| {
        Compiler::BuiltIn(None)
            .checks(&folds, Some(cpu), &flags)
            .unwrap()
    });
    assert_sound(&checks.into_iter().flatten().collect::<Vec<_>>());
}

#[test]
#[ignore = "needs ../shared beside the checkout"]
fn no_mutant_of_recorded_code_gets_a_wrong_verdict() {
    let test = read("../../../shared/llvm-tests/core/select-fabs-fneg-extract.v2f16.ll");
    assert_sound(&LitTest::recorded(&test, None).unwrap().checks);
}
