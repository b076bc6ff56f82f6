//! Circumstances in which LLVM spoils whichever operation it meets.
//!
//! If one is still there when a function has been reduced, the bug needs it. It then names the
//! cause better than the operations do, which would make a new finding of each.

use negzero_ir::{
    CallingConv, Constant, FloatPredicate, Function, FunctionAttrs, Instruction, InstructionKind,
    Operand, Type,
};
use negzero_isa::{Feature, Selector, Target};
use negzero_prove::Mismatch;

use super::Setup;
use super::cause::{family, only_moves};

/// The names of those that a function is in, if its code is wrong in this way.
pub(super) fn circumstances(setup: &Setup, function: &Function, kind: Mismatch) -> Vec<String> {
    let mut types = function
        .operands()
        .flat_map(|it| function.operand_type(it).leaves());
    let has_bfloat = types.any(|ty| ty == Type::BF16);
    let modes = [FunctionAttrs::DENORMAL, FunctionAttrs::DENORMAL_F32];
    let modes: Vec<_> = modes
        .into_iter()
        .filter(|mode| function.attrs.has(mode))
        .collect();
    // bfloat is computed as float, whose mode leaks into it.
    let leaking = modes
        .iter()
        .filter(|_| has_bfloat)
        .map(|mode| format!("bfloat under {mode}"));

    let gisel = setup.flags.selector() != Selector::SelectionDag;
    let promotes_half = Target::new(&setup.cpu).is_ok_and(|target| !target.has(Feature::Insts16));
    let count = |name| {
        function
            .instructions()
            .filter(|it| family(it) == name)
            .count()
    };
    let has_all = |names: &[&'static str]| names.iter().all(|&name| count(name) > 0);
    let has = |wanted: fn(&Function, &Instruction) -> bool| {
        function.instructions().any(|it| wanted(function, it))
    };
    let (of_zero, of_nan) = (kind == Mismatch::ZeroSign, kind == Mismatch::Nan);
    #[rustfmt::skip]
    let others = [
        ("bfloat in GlobalISel", gisel && has_bfloat),
        ("a uniform vector of 16-bit lanes", gisel && takes_uniform_halves(function)),
        ("a sign operation read as an integer", gisel && has(reads_sign_as_integer)),
        ("a half that is computed as a float", !gisel && promotes_half && !of_zero && has(reads_rounded_half)),
        ("a median of minima and maxima", count("min/max") >= 4),
        ("the fract idiom", of_nan && has_all(&["floor", "fsub", "min/max"])),
        ("a sum with zero", !gisel && (of_zero || of_nan) && has(adds_zero)),
        ("a comparison and selection under a denormal mode", !modes.is_empty() && has_all(&["fcmp", "select"])),
        ("a selection by equality", has(tests_equality) && has_all(&["select"])),
        ("canonicalize between conversions", has_all(&["fpext", "canonicalize", "fptrunc"])),
        ("a conversion to a vector of integers", has(converts_to_integers)),
    ];
    let others = others.into_iter().filter(|(_, holds)| *holds);
    leaking
        .chain(others.map(|(name, _)| name.to_owned()))
        .collect()
}

fn is_sign_operation(instruction: &Instruction) -> bool {
    matches!(family(instruction), "fneg" | "fabs")
}

/// The instructions that computed an instruction's operands, which may have been moved since.
fn producers<'f>(function: &'f Function, user: &'f Instruction) -> Vec<&'f Instruction> {
    let defined = |it: &Operand| function.definition(it.as_value()?);
    let mut pending: Vec<_> = user
        .kind
        .operands()
        .into_iter()
        .filter_map(defined)
        .collect();
    let mut found: Vec<&Instruction> = Vec::new();
    while let Some(next) = pending.pop() {
        if !found.iter().any(|seen| seen.result == next.result) {
            let operands = next.kind.operands().into_iter();
            pending.extend(operands.filter_map(defined).filter(|_| only_moves(next)));
            found.push(next);
        }
    }
    found.retain(|it| !only_moves(it));
    found
}

fn takes_uniform_halves(function: &Function) -> bool {
    function.params.iter().any(|param| {
        let ty = function.value_type(param.value);
        let is_uniform = param.attrs.inreg || function.calling_conv == CallingConv::Kernel;
        is_uniform && ty.is_vector() && ty.scalar().bits() == 16
    })
}

/// `copysign` and `round` become integer code.
fn reads_sign_as_integer(function: &Function, instruction: &Instruction) -> bool {
    let is_integer = match family(instruction) {
        "bitcast" => function.result_type(instruction).is_int(),
        name => matches!(name, "copysign" | "round"),
    };
    is_integer
        && producers(function, instruction)
            .into_iter()
            .any(is_sign_operation)
}

fn reads_rounded_half(function: &Function, instruction: &Instruction) -> bool {
    let rounds = |it: &Instruction| {
        *function.result_type(it).scalar() == Type::F16
            && !is_sign_operation(it)
            && !matches!(family(it), "select" | "copysign" | "min/max")
    };
    !only_moves(instruction) && producers(function, instruction).into_iter().any(rounds)
}

fn adds_zero(_: &Function, instruction: &Instruction) -> bool {
    let is_zero = |operand: &Operand| {
        let mut lanes = operand.as_constant().into_iter().flat_map(Constant::leaves);
        lanes.any(|lane| lane.to_f64() == Some(0.0))
    };
    matches!(family(instruction), "fadd" | "fsub" | "fma")
        && instruction.kind.operands().into_iter().any(is_zero)
}

fn tests_equality(_: &Function, instruction: &Instruction) -> bool {
    use FloatPredicate::{Oeq, One, Ueq, Une};
    matches!(
        instruction.kind,
        InstructionKind::FCmp {
            predicate: Oeq | One | Ueq | Une,
            ..
        }
    )
}

fn converts_to_integers(function: &Function, instruction: &Instruction) -> bool {
    family(instruction) == "fptosi/fptoui" && function.result_type(instruction).is_vector()
}
