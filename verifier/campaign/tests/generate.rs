//! The generator's output, held against LLVM's verifier, optimiser and `llc`.

use std::process::Command;

use arbitrary::{Arbitrary, Unstructured};
use negzero_campaign::generate::{Case, Generator, Profile, Statistics, Weights};
use negzero_ir::{Constant, Function, InstructionKind, Operand, Type, parse_module, print_module};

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

fn run(tool: &str, args: &[&str], module: &str) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, module).unwrap();
    let output = Command::new(tool)
        .args(args)
        .args(["-o", "-"])
        .arg(file.path())
        .output()
        .unwrap();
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
fn every_row_is_drawn_and_functions_are_small() {
    let (mut statistics, cases) = (Statistics::default(), cases(&everything(), 20_000));
    cases.iter().for_each(|case| statistics.record(case, false));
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
fn few_cases_fold_to_poison() {
    let cases = cases(&everything(), 3000);
    let folded = read(&run(
        "opt-22",
        &["-S", "-passes=instcombine<no-verify-fixpoint>"],
        &module(&cases),
    ));
    let is_poison = |operand: &Operand| matches!(operand, Operand::Constant(Constant::Poison(_)));
    let poisoned = folded.iter().filter(|function| {
        match function.blocks.last().unwrap().terminator.operand() {
            Some(result) => is_poison(result),
            None => !function.instructions().any(
                |i| matches!(&i.kind, InstructionKind::Store { value, .. } if !is_poison(value)),
            ),
        }
    });
    let poisoned = poisoned.count();
    println!("{poisoned} of {} fold to poison", cases.len());
    assert!(poisoned * 100 < cases.len() * 5);
}

#[test]
fn llc_compiles_its_profile() {
    let text = module(&cases(
        &Generator::new(Profile::llvm(22), &Weights::default()),
        300,
    ));
    for cpu in ["tahiti", "gfx900"] {
        let assembly = run("llc-22", &["-mtriple=amdgcn", "-mcpu", cpu], &text);
        assert!(!assembly.contains("s_swappc"), "an intrinsic became a call");
    }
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
}
