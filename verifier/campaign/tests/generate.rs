//! The generator's output, held against LLVM's verifier, optimiser and `llc`.

use std::process::{Command, Output};

use arbitrary::{Arbitrary, Unstructured};
use negzero_campaign::generate::{Case, Generator, Profile, Statistics, Weights};
use negzero_ir::{Constant, Function, Intrinsic, Operand, Type, parse_module, print_module};

fn cases(generator: &Generator, count: u64) -> Vec<Case> {
    (0..count).map(|number| generator.case(1, number)).collect()
}

fn module(cases: &[Case]) -> String {
    print_module(cases.iter().map(|case| &case.function))
}

fn read(text: &str) -> Vec<Function> {
    parse_module(text)
        .unwrap()
        .functions
        .into_iter()
        .map(|d| d.function.unwrap())
        .collect()
}

fn attempt(tool: &str, args: &[&str], module: &str) -> Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, module).unwrap();
    Command::new(tool)
        .args(args)
        .args(["-o", "-"])
        .arg(file.path())
        .output()
        .unwrap()
}

fn run(tool: &str, args: &[&str], module: &str) -> String {
    let output = attempt(tool, args, module);
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn everything() -> Generator {
    Generator::new(Profile::EVERYTHING, &Weights::default())
}

#[test]
fn llvm_verifies_what_is_generated_and_the_reader_gets_it_back() {
    let text = module(&cases(&everything(), 5000));
    run("opt-22", &["-S", "-passes=verify"], &text);
    assert!(print_module(&read(&text)) == text);
}

#[test]
fn cases_for_opt_are_valid_and_draw_every_row() {
    let (mut statistics, weights) = (Statistics::default(), Weights::default());
    for version in [16, 22] {
        let cases = cases(&Generator::for_opt(Profile::llvm(version), &weights), 1500);
        for case in &cases {
            assert_eq!(case.function.verify(), Ok(()), "{case:?}");
            assert!(
                !case
                    .function
                    .instructions()
                    .any(|it| it.kind.opcode() == "call" && it.kind.lifetime_marker().is_none()),
                "{case:?}"
            );
            statistics.record(case, false);
        }
        run(
            &format!("opt-{version}"),
            &["-S", "-passes=verify"],
            &module(&cases),
        );
    }
    for row in weights.clone().with_rows_for_opt().0.keys() {
        assert!(
            weights.0.contains_key(row) || statistics.rows.contains_key(row),
            "{row}"
        );
    }
}

#[test]
fn every_row_is_drawn_and_functions_are_small() {
    let (mut statistics, cases) = (Statistics::default(), cases(&everything(), 20_000));
    cases.iter().for_each(|case| statistics.record(case, false));
    // The generic narrow conversions came after the LLVM that the whole table is held against.
    let latest = Generator::new(Profile::llvm(24), &Weights::default())
        .with_processor(&negzero_isa::Target::new("gfx1250").unwrap());
    for case in self::cases(&latest, 2000) {
        assert_eq!(case.function.verify(), Ok(()), "{case:?}");
        statistics.record(&case, false);
    }
    for row in Weights::default()
        .0
        .keys()
        .filter(|row| !row.starts_with("start."))
    {
        assert!(statistics.rows.contains_key(row), "{row}");
    }
    let small = cases
        .iter()
        .filter(|case| (1..=12).contains(&case.function.instructions().count()));
    assert!(small.count() * 100 >= cases.len() * 80);
}

#[test]
fn every_intrinsic_is_generated_but_those_that_the_manual_names() {
    let mut statistics = Statistics::default();
    for case in cases(&everything(), 40_000) {
        statistics.record(&case, false);
    }
    let in_one_lane = Intrinsic::ALL.iter().filter(|it| !it.involves_lanes());
    let names = in_one_lane.map(|it| it.name());
    let absent: Vec<_> = names
        .filter(|name| !statistics.operations.contains_key(*name))
        .collect();
    let is_named = |name: &&str| {
        [
            "interp.",
            ".ptr",
            "powi",
            "rcp.legacy",
            "rsq.legacy",
            "s.barrier",
            "get.fpmode",
            "etreg",
            "sched.",
            "iglp",
            "setprio",
            "s.sleep",
            "wait",
            "asyncmark",
            "wave.id",
            "amdgcn.is.",
        ]
        .iter()
        .any(|part| name.contains(part))
    };
    assert!(absent.iter().all(is_named), "{absent:?}");
}

/// The function on one input, with every float `float` and every integer `integer`.
fn applied(function: &Function, (float, integer): (f64, u64)) -> Function {
    let mut function = Function {
        name: format!("{}.{integer}", function.name),
        ..function.clone()
    };
    for param in std::mem::take(&mut function.params) {
        let ty = function.value_type(param.value);
        let value = ty
            .float_kind()
            .map_or(Constant::splat_bits(ty, integer), |kind| {
                Constant::float(kind, float).splat(ty)
            });
        function.replace_uses(param.value, &value.into());
    }
    function
}

#[test]
fn few_cases_are_poison_on_every_input() {
    let inputs = [(0.0, 0), (0.75, 1), (-1.5, 3), (3.0, 0x3c00)];
    let mut cases = cases(&everything(), 2000);
    cases.retain(|case| case.function.return_type != Type::Void);
    let runs: Vec<_> = cases
        .iter()
        .flat_map(|case| inputs.map(|input| applied(&case.function, input)))
        .collect();
    let folded = read(&run(
        "opt-22",
        &["-S", "-passes=instsimplify"],
        &print_module(&runs),
    ));
    let has_poison = |function: &Function| {
        let result = function
            .blocks
            .last()
            .unwrap()
            .terminator
            .operand()
            .and_then(Operand::as_constant);
        result.is_some_and(|result| {
            result
                .leaves()
                .iter()
                .any(|leaf| matches!(leaf, Constant::Poison(_)))
        })
    };
    let poisoned = folded
        .chunks(inputs.len())
        .filter(|runs| runs.iter().all(has_poison))
        .count();
    println!(
        "{poisoned} of {} have a poison lane on all four inputs",
        cases.len()
    );
    assert!(folded.iter().any(has_poison) && poisoned * 100 < cases.len() * 5);
}

#[test]
fn llc_compiles_nearly_all_of_its_profile() {
    let profile = Profile {
        graphics: true,
        ..Profile::llvm(22)
    };
    let cases = cases(&Generator::new(profile, &Weights::default()), 400);
    let compiles = |batch: &&[Case]| {
        let output = attempt(
            "llc-22",
            &["-mtriple=amdgcn", "-mcpu=hawaii"],
            &module(batch),
        );
        // An intrinsic that it does not know would become a call.
        assert!(!String::from_utf8_lossy(&output.stdout).contains("s_swappc"));
        output.status.success()
    };
    // It still crashes on a few combinations of operations, and those are findings.
    assert!(cases.chunks(20).filter(compiles).count() >= 17);
}

#[test]
fn the_built_in_compiler_takes_its_profile() {
    let cases = cases(
        &Generator::new(Profile::BUILT_IN, &Weights::default()),
        3000,
    );
    let mut refusals = Vec::new();
    for (case, cpu) in cases.iter().zip(
        ["tahiti", "fiji", "gfx900", "gfx1100", "gfx1200"]
            .iter()
            .cycle(),
    ) {
        let target = negzero_isa::Target::new(cpu).unwrap();
        if let Err(refusal) = negzero_backend::compile(&case.function, &target, &Default::default())
        {
            refusals.push(refusal.construct);
        }
    }
    // It does not spill, and no operation or type tells beforehand when it would have to.
    let is_pressure = |construct: &String| construct.contains("registers");
    assert!(
        refusals.iter().all(is_pressure) && refusals.len() <= 6,
        "{refusals:#?}"
    );
}

#[test]
fn a_case_depends_only_on_seed_number_and_weights() {
    let stored = serde_json::to_string(&Weights::default()).unwrap();
    let again = Generator::new(Profile::EVERYTHING, &serde_json::from_str(&stored).unwrap());
    let mut backwards: Vec<_> = (0..200).rev().map(|number| again.case(1, number)).collect();
    backwards.reverse();
    assert_eq!(backwards, cases(&everything(), 200));
    assert_ne!(again.case(2, 7).function, again.case(1, 7).function);
}

#[test]
fn weights_turn_rows_off_and_steer_towards_the_rare() {
    let only_half: Weights =
        serde_json::from_str(r#"{"type.float": 0, "type.double": 0, "type.bfloat": 0}"#).unwrap();
    let mut statistics = Statistics::default();
    for case in cases(&Generator::new(Profile::EVERYTHING, &only_half), 3000) {
        statistics.record(&case, case.rows.contains(&"idiom.fract"));
    }
    assert!(!statistics.rows.contains_key("type.float"));
    let steered = only_half.steered(&statistics);
    assert_eq!(steered.get("type.float"), 0);
    assert!(steered.get("idiom.fract") > only_half.get("idiom.fract"));
    assert!(steered.get("op.fneg") < only_half.get("op.fneg"));

    let nothing = Weights(
        Weights::default()
            .0
            .into_keys()
            .map(|row| (row, 0))
            .collect(),
    );
    assert_eq!(
        Generator::new(Profile::EVERYTHING, &nothing)
            .case(1, 1)
            .function
            .verify(),
        Ok(())
    );
}

#[test]
fn any_bytes_give_a_valid_straight_line_function() {
    for length in 0..200usize {
        for byte in [0u8, 0x55, 0xff, length as u8] {
            let bytes: Vec<_> = (0..length)
                .map(|i| byte.wrapping_mul(1 + (i % (length / 7 + 1)) as u8))
                .collect();
            let function = Case::arbitrary(&mut Unstructured::new(&bytes))
                .unwrap()
                .function;
            assert_eq!(
                (function.verify(), function.blocks.len()),
                (Ok(()), 1),
                "{function}"
            );
        }
    }
}

#[test]
fn mutants_of_a_function_are_valid_and_varied() {
    let originals = read(
        "define <2 x half> @f(<2 x half> %x, i32 %n, ptr %p) {
           %quotient = udiv exact i32 %n, 3
           %scale = uitofp nneg i32 %quotient to half
           store half %scale, ptr %p
           %c = fcmp olt <2 x half> %x, <half 0.5, half poison>
           %y = call <2 x half> @llvm.maxnum.v2f16(<2 x half> %x, <2 x half> undef)
           %z = select <2 x i1> %c, <2 x half> %y, <2 x half> zeroinitializer
           ret <2 x half> %z
         }",
    );
    let mut mutants = cases(&everything().with_originals(originals), 1000);
    mutants.retain(|case| case.rows.contains(&"start.mutant"));
    run("opt-22", &["-S", "-passes=verify"], &module(&mutants));
    assert!(
        mutants
            .iter()
            .all(|case| case.function.return_type == Type::vector(2, Type::F16))
    );
    let renamed = |case: &Case| {
        Function {
            name: "f".to_owned(),
            ..case.function.clone()
        }
        .to_string()
    };
    let distinct: std::collections::BTreeSet<_> = mutants.iter().map(renamed).collect();
    assert!(distinct.len() > 200, "{}", distinct.len());
    assert!(
        mutants
            .iter()
            .any(|case| case.rows.contains(&"idiom.clamp"))
    );
}
