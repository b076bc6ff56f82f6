//! The IR's meaning against `opt`'s constant folder, on generated functions with constant arguments.

use negzero_campaign::generate::{Generator, Profile, Weights};
use negzero_ir::{Constant, Function, Type, parse_module, print_module};
use negzero_llvm::{Tool, Toolchain};
use negzero_prove::{Allowed, Lowered, Replay, Settings, Subject, Witness, replay};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

fn constant(ty: &Type, dice: &mut SmallRng) -> Constant {
    match *ty {
        Type::Float(kind) if dice.random() => {
            let special = [
                0.0,
                -0.0,
                0.5,
                -1.5,
                2.5,
                1.0,
                1e-7,
                -1e-40,
                65520.0,
                3e9,
                f64::INFINITY,
                f64::NAN,
            ];
            Constant::float(kind, *special.choose(dice).unwrap())
        }
        Type::Float(kind) if dice.random() => {
            Constant::float(kind, dice.random_range(-300.0..300.0))
        }
        Type::Float(_) | Type::Int(_) => {
            Constant::splat_bits(ty, dice.random::<u64>() >> dice.random_range(0..64))
        }
        _ => Constant::Aggregate(
            ty.clone(),
            (0..ty.member_count())
                .map(|at| constant(ty.member(at).unwrap(), dice))
                .collect(),
        ),
    }
}

fn applied(mut function: Function, number: u64) -> Option<Function> {
    let mut dice = SmallRng::seed_from_u64(number);
    for param in std::mem::take(&mut function.params) {
        let ty = Some(function.value_type(param.value).clone()).filter(|ty| !ty.is_ptr())?;
        function.replace_uses(param.value, &constant(&ty, &mut dice).into());
    }
    function.name = format!("f{number}");
    (function.return_type != Type::Void).then_some(function)
}

fn against(function: &Function, result: &Function) -> Option<Replay> {
    let subject = Subject {
        function,
        lowered: Lowered::Ir {
            function: result,
            target: None,
        },
        llvm: Some(22),
    };
    replay(&subject, &Witness::default(), &Settings::default()).ok()
}

/// The LangRef has every operation flush its operands. `opt` does so for instructions, and forgets
/// to for intrinsics.
fn folds_a_call_without_flushing(function: &Function, result: &Function) -> bool {
    let mut unflushed = function.clone();
    (unflushed.attrs.strings).retain(|key, _| !key.starts_with("denormal-fp-math"));
    let has_call = (function.instructions()).any(|it| it.kind.opcode().starts_with("llvm."));
    has_call && against(&unflushed, result).is_some_and(|it| matches!(it.allowed, Allowed::Yes(_)))
}

#[test]
fn what_opt_folds_is_what_the_ir_allows() {
    let generator = Generator::new(Profile::EVERYTHING, &Weights::default());
    let functions: Vec<Function> = (0..2500)
        .filter_map(|number| applied(generator.case(7, number).function, number))
        .collect();
    let opt = Toolchain::open("llc-22").unwrap();
    let folded = opt
        .run(
            Tool::Opt,
            &["-S", "-passes=instsimplify"],
            print_module(&functions).as_bytes(),
        )
        .unwrap();
    let folded = parse_module(&folded).unwrap();
    let (mut whole, mut identical) = (0, 0);
    let mut disagreements = Vec::new();
    for function in &functions {
        let result = folded
            .find(&function.name)
            .unwrap()
            .function
            .as_ref()
            .unwrap();
        if result.instructions().next().is_some() {
            continue;
        }
        let Some(both) = against(function, result) else {
            continue;
        };
        whole += 1;
        identical += usize::from(both.differences.is_empty() && !both.poison);
        if both.allowed == Allowed::No && !folds_a_call_without_flushing(function, result) {
            disagreements.push(format!(
                "{function}\nours {}, opt's {}",
                both.expected, both.actual
            ));
        }
    }
    assert!(
        disagreements.is_empty(),
        "{} of {whole}:\n{}",
        disagreements.len(),
        disagreements.join("\n")
    );
    assert!(whole > 1000, "opt folded only {whole} functions");
    // Agreement must not come from our allowing everything.
    assert!(
        identical * 10 > whole * 8,
        "only {identical} of {whole} results are identical"
    );
    println!("{whole} folded, {identical} identical");
}
