//! The readers on any text. Each function panics if its reader breaks a promise.

use negzero_ir::mir::{self, Side};
use negzero_ir::{Function, keep_functions, parse_module};
use negzero_isa::{Instruction, Listing, Target, selected};
use negzero_llvm::recorded::{Checks, IrContext};
use negzero_llvm::{RunKind, run_lines};

fn functions(text: &str) -> Vec<Function> {
    let definitions = parse_module(text).map_or(Vec::new(), |module| module.functions);
    let readable = definitions.into_iter().map(|it| it.function);
    readable.flatten().collect()
}

fn assert_valid(function: &Function) {
    assert_eq!(function.verify(), Ok(()), "\n{function}");
}

/// What is read is valid, and prints as text that reads back the same.
pub fn read_ir(text: &str) {
    let functions = functions(text);
    for function in &functions {
        assert_valid(function);
        let printed = function.to_string();
        let again = parse_module(&printed).map(|mut module| module.functions.remove(0).function);
        let again = again.map(|function| function.map(|function| function.to_string()));
        assert_eq!(again, Ok(Ok(printed.clone())), "\n{printed}");
    }
    if let Ok(emptied) = keep_functions(text, |_| false) {
        assert!(self::functions(&emptied).is_empty(), "\n{emptied}");
    }
}

/// What is read either translates to valid IR or to code, or is refused with a reason.
pub fn read_mir(text: &str) {
    let target = Target::new("gfx1100").expect("the processor is known");
    for function in mir::parse_file(text).unwrap_or_default() {
        for side in [Side::Source, Side::Target] {
            if let Ok(translation) = mir::to_ir(&function, side, &[]) {
                assert_valid(&translation.function);
            }
        }
        if let Err(refusal) = selected::program(&function, &target) {
            assert!(!refusal.reason.is_empty());
        }
    }
}

/// Each instruction that is read prints as text that reads back the same.
pub fn read_assembly(text: &str) {
    for program in Listing::read(text).programs() {
        for instruction in program.instructions() {
            let printed = instruction.to_string();
            let again = printed.parse::<Instruction>().ok();
            assert_eq!(again.as_ref(), Some(instruction), "{printed}");
        }
    }
}

/// A recorded body is either refused, or is valid and comes from lines that the test has.
pub fn read_checks(text: &str) {
    let (checks, context) = (Checks::read(text), IrContext::new(text));
    let (functions, machine_functions) = (functions(text), mir::parse_file(text));
    let is_in_test = |line: u32| line as usize <= text.lines().count();
    for run_line in run_lines(text) {
        let RunKind::Compiles(pipeline) = run_line.kind else {
            continue;
        };
        let recording = checks.under(&pipeline.prefixes);
        for function in &functions {
            if let Ok(program) = recording.assembly(&function.name, function.line) {
                assert!(program.items.iter().all(|item| is_in_test(item.line)));
            }
            if let Ok(recorded) = recording.ir(function, &context) {
                assert_valid(&recorded);
            }
        }
        for function in machine_functions.iter().flatten() {
            if let Ok(body) = recording.mir(&function.name, function.line) {
                assert!(body.instructions().all(|it| is_in_test(it.line)));
            }
        }
    }
}
