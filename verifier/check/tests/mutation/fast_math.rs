//! Wrong code must be caught where every instruction is `fast`, and right code must not be.

use std::path::Path;

use negzero_check::{Check, Compiler, Flags, Input, Lowering, Settings, Sides, Toolchain};
use negzero_ir::{FastMath, FloatKind, Function, Type, parse_module, print_module};
use negzero_prove::{Bits, Replay, Verdict, Witness, decide, emulate};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rayon::prelude::*;

use crate::mutate::mutated;

const CPUS: [&str; 3] = ["fiji", "gfx900", "gfx1100"];
const MUTANTS: u64 = 2_000;

fn made_fast(function: &Function) -> Function {
    let mut fast = function.clone();
    for instruction in fast.instructions_mut() {
        if function.allows_fast_math(instruction) {
            instruction.fast_math = FastMath::all();
        }
    }
    fast
}

fn compiled(test: &Path) -> Vec<Check> {
    let module = parse_module(&std::fs::read_to_string(test).unwrap()).unwrap();
    let functions = module
        .functions
        .iter()
        .filter_map(|each| each.function.as_ref().ok());
    let functions: Vec<Function> = functions.map(made_fast).collect();
    let input = Input::new(test.display().to_string(), print_module(&functions));
    let llc = Compiler::Llc(Toolchain::open("llc-22").unwrap());
    // HSA has no shaders.
    let flags = Flags::default().with("mtriple", "amdgcn");
    let on = |cpu| llc.checks(&input, Some(cpu), &flags).unwrap();
    CPUS.into_iter().flat_map(on).collect()
}

/// An input with floats between 1/8 and 8, drawn without the prover's sampler.
fn ordinary(function: &Function, dice: &mut SmallRng) -> Witness {
    let mut witness = Witness::default();
    let number = |dice: &mut SmallRng| {
        2f64.powf(dice.random_range(-3.0..3.0)) * [1.0, -1.0].choose(dice).unwrap()
    };
    for (param, buffer) in function.params.iter().zip(1u64..) {
        let scalar = |leaf: Type| {
            let bits = match leaf.float_kind() {
                Some(FloatKind::Half) => half::f16::from_f64(number(dice)).to_bits().into(),
                Some(FloatKind::BFloat) => half::bf16::from_f64(number(dice)).to_bits().into(),
                Some(FloatKind::Single) => (number(dice) as f32).to_bits().into(),
                Some(FloatKind::Double) => number(dice).to_bits(),
                None if leaf.is_ptr() => {
                    let halves = (0..16).map(|_| half::f16::from_f64(number(dice)).to_bits());
                    let contents = Bits::join(halves.map(|bits| (16, bits.into())));
                    witness
                        .memory
                        .insert(format!("{:#x}", buffer << 12), contents);
                    buffer << 12
                }
                None => dice.random_range(0..2),
            };
            (leaf.bits(), bits)
        };
        let leaves = function.value_type(param.value).leaves();
        let scalars: Vec<_> = leaves.into_iter().map(scalar).collect();
        witness.args.push(Bits::join(scalars));
    }
    witness
}

/// Whether the mutant gives another number than the IR and the original code do. The sign of a zero
/// does not count, since `fast` frees it.
fn changes_result(original: &Replay, mutant: &Replay) -> bool {
    let changed = mutant.differences.iter().filter(|difference| {
        let same = |other: &&_| *other == *difference;
        !original.differences.iter().any(|other| same(&other))
    });
    let is_visible = |difference: &negzero_prove::Difference| {
        difference.kind != negzero_prove::Mismatch::ZeroSign
    };
    !original.poison && changed.into_iter().any(is_visible)
}

/// The verdict on mutant `number` among those that change an ordinary result, and its text.
fn examine(clean: &[&Sides], number: u64) -> (Verdict, String) {
    let mut dice = SmallRng::seed_from_u64(number);
    loop {
        let original = *clean.choose(&mut dice).unwrap();
        let mut sides = original.clone();
        let Lowering::Code { program, .. } = &mut sides.lowering else {
            continue;
        };
        let Some(mutant) = mutated(program, &mut dice) else {
            continue;
        };
        *program = mutant.clone();
        let inputs: Vec<_> = (0..8)
            .map(|_| ordinary(&sides.function, &mut dice))
            .collect();
        let [Ok(before), Ok(after)] = [original, &sides].map(|it| emulate(&it.subject(), &inputs))
        else {
            continue;
        };
        let mut runs = before.iter().flatten().zip(after.iter().flatten());
        if runs.any(|(before, after)| changes_result(before, after)) {
            let decision = decide(&sides.subject(), &Settings::default());
            let text = format!("{:?}\n{}\n{mutant}", decision.reason, sides.function);
            return (decision.verdict, text);
        }
    }
}

#[test]
#[ignore = "needs LLVM's tests in ../shared"]
fn mutants_of_fast_code_are_caught() {
    let core = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/llvm-tests/core");
    let mut tests: Vec<_> = core
        .read_dir()
        .unwrap()
        .map(|it| it.unwrap().path())
        .collect();
    tests.retain(|path| path.extension().is_some_and(|it| it == "ll"));
    tests.sort();
    let checks: Vec<Check> = tests.par_iter().flat_map(|test| compiled(test)).collect();
    let is_alarm = |check: &&Check| check.decide(&Settings::default()).counterexample.is_some();
    let (alarms, clean): (Vec<&Check>, Vec<&Check>) = checks.par_iter().partition(is_alarm);
    let alarms = Vec::from_iter(
        alarms
            .iter()
            .map(|it| (&*it.origin.function, &*it.origin.cpu)),
    );

    let clean: Vec<&Sides> = clean.into_iter().filter_map(Check::sides).collect();
    let mutants = (0..MUTANTS)
        .into_par_iter()
        .map(|number| examine(&clean, number));
    let missed: Vec<_> = mutants.filter(|it| it.0 != Verdict::Miscompile).collect();
    missed
        .iter()
        .for_each(|(verdict, text)| println!("{verdict:?} {text}"));
    println!(
        "{} checks; {} of {MUTANTS} mutants missed",
        checks.len(),
        missed.len()
    );
    assert_eq!(alarms, []);
    assert!(missed.len() as u64 * 20 <= MUTANTS);
}
