//! Known patterns of IR and target in which LLVM miscompiles any operation.
//!
//! If one is still there when a function has been reduced, the bug needs it. It then names the
//! cause better than the operations do, which would make a new finding of each.

use negzero_ir::{
    CallingConv, Constant, Denormal, FloatKind, FloatPredicate, Function, Instruction,
    InstructionKind, Operand, Type,
};
use negzero_isa::{Feature, Selector, Target};
use negzero_prove::Mismatch;

use crate::classify::denormal_modes;
use crate::operations::{family, only_moves};
use crate::setup::Setup;

/// The names of the patterns that a function matches, given this kind of mismatch.
pub(crate) fn matching_patterns(setup: &Setup, function: &Function, kind: Mismatch) -> Vec<String> {
    // They are all bugs of the backend.
    if setup.is_opt() {
        return Vec::new();
    }
    let mut types = function
        .operands()
        .flat_map(|it| function.operand_type(it).leaves());
    let has_bfloat = types.any(|ty| ty == Type::BF16);
    let modes: Vec<_> = denormal_modes(function).collect();
    // bfloat is computed as float, whose mode leaks into it.
    let leaking = modes
        .iter()
        .filter(|_| has_bfloat)
        .map(|mode| format!("bfloat under {mode}"));

    let is_split = [FloatKind::Half, FloatKind::Single]
        .into_iter()
        .any(|kind| {
            let mode = function.attrs.denormal_mode(kind);
            mode.input != mode.output || mode.input == Denormal::Dynamic
        });
    let gisel = setup.flags.selector() != Selector::SelectionDag;
    // gfx6 and gfx7 hold 16-bit floats as floats, and have minima and maxima that are selections.
    let is_old = Target::new(&setup.cpu).is_ok_and(|target| !target.has(Feature::Insts16));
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
    let selects = has_all(&["fcmp", "select"]);
    let (of_zero, of_nan) = (kind == Mismatch::ZeroSign, kind == Mismatch::Nan);
    #[rustfmt::skip]
    let others = [
        ("bfloat in GlobalISel", gisel && has_bfloat),
        ("a uniform vector of 16-bit lanes", gisel && has_pairs(function) && takes_uniform_data(function)),
        ("a phi of uniform values", gisel && has(joins_uniform_values)),
        ("a sign operation read as an integer", gisel && has(reads_sign_as_integer)),
        ("a negated lane in a pair of halves", gisel && has_pairs(function) && has(inserts_negation)),
        ("arithmetic on an extended pair of halves", gisel && has_pairs(function) && has(reads_extended_float)),
        ("a sign operation on a pair of floats", !gisel && changes_only_signs(function)),
        ("a half that is computed as a float", !gisel && is_old && !of_zero && has(reads_rounded_half)),
        ("a bfloat that is computed as a float", !gisel && is_old && has_bfloat && !of_zero && !of_nan),
        ("a bfloat NaN that is held as a float", !gisel && is_old && has_bfloat && of_nan),
        ("a double that is rounded to an i64", gisel && has(rounds_double_to_i64)),
        ("a pair of halves under a split denormal mode", is_split && has_pairs(function)),
        ("a division under a split denormal mode", is_split && count("fdiv") + count("frem") > 0),
        ("a constant zero in a pair of 16-bit lanes", of_zero && has_pairs(function) && has(inserts_beside_constant)),
        ("moves of 16-bit lanes", has_pairs(function) && function.instructions().all(only_moves)),
        ("an operation after a directed rounding", has(reads_directed_result)),
        ("a sign extension read as a float", has(reads_extension_as_float)),
        ("a float read in another format", (of_nan || !modes.is_empty()) && has(reads_another_format)),
        ("a product that is narrowed", has_all(&["fmul", "convert.to.fp16"]) || of_zero && has_all(&["fmul", "fptrunc"])),
        ("a median of minima and maxima", count("min/max") >= 4),
        ("the fract idiom", of_nan && has_all(&["floor", "fsub", "min/max"])),
        ("a sum with zero", !gisel && (of_zero || of_nan) && has(adds_zero)),
        ("a comparison and selection under a denormal mode", !modes.is_empty() && selects),
        ("a selection by equality", selects && has(tests_equality)),
        ("a negation in a legacy minimum", selects && is_old && (kind == Mismatch::Value || has_all(&["fneg"]))),
        ("a legacy minimum of zeros", selects && is_old && of_zero),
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
    producers_through(function, user, only_moves)
}

/// The same for operands that may be only some bits of what was computed.
fn producers_of_bits<'f>(function: &'f Function, user: &'f Instruction) -> Vec<&'f Instruction> {
    producers_through(function, user, |it| {
        only_moves(it)
            || matches!(family(it), "trunc" | "lshr")
                && !matches!(it.kind, InstructionKind::Call { .. })
    })
}

fn producers_through<'f>(
    function: &'f Function,
    user: &'f Instruction,
    carries: fn(&Instruction) -> bool,
) -> Vec<&'f Instruction> {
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
            pending.extend(operands.filter_map(defined).filter(|_| carries(next)));
            found.push(next);
        }
    }
    found.retain(|it| !carries(it));
    found
}

fn has_pairs(function: &Function) -> bool {
    let operands = function.operands().map(|it| function.operand_type(it));
    operands
        .into_iter()
        .any(|ty| ty.is_vector() && ty.scalar().bits() == 16)
}

fn takes_uniform_data(function: &Function) -> bool {
    function.params.iter().any(|param| {
        let ty = function.value_type(param.value);
        let is_uniform = param.attrs.inreg || function.calling_conv == CallingConv::Kernel;
        is_uniform && !ty.is_ptr()
    })
}

/// `copysign`, `round`, `lround` and `frem` become integer code.
fn reads_sign_as_integer(function: &Function, instruction: &Instruction) -> bool {
    // A negation of what `round` gives is moved to its operand.
    let is_round = |it: &Instruction| family(it) == "round";
    if family(instruction) == "fneg" {
        return producers(function, instruction).into_iter().any(is_round);
    }
    let is_integer = match family(instruction) {
        "bitcast" => function.result_type(instruction).is_int(),
        name => matches!(name, "copysign" | "round" | "lround" | "frem"),
    };
    is_integer
        && producers(function, instruction)
            .into_iter()
            .any(is_sign_operation)
}

fn reads_extension_as_float(function: &Function, instruction: &Instruction) -> bool {
    let operands = instruction.kind.operands();
    let takes_float = family(instruction) == "convert.from.fp16"
        || operands
            .iter()
            .any(|it| function.operand_type(it).is_float());
    // The exponent of a half has 16 bits, and is extended. Its mantissa is no f32.
    let extends = |it: &Instruction| match family(it) {
        "frexp" => {
            let is_of = |operand: &&Operand, ty| *function.operand_type(operand).scalar() == ty;
            is_of(&it.kind.operands()[0], Type::F16) && is_of(&operands[0], Type::F32)
        }
        name => matches!(name, "sext" | "ashr"),
    };
    takes_float
        && !only_moves(instruction)
        && producers_of_bits(function, instruction)
            .into_iter()
            .any(extends)
}

/// Whether it would quiet or flush an operand, which was computed in another format than its own.
fn reads_another_format(function: &Function, instruction: &Instruction) -> bool {
    let format = |it: &Instruction| function.result_type(it).float_kind();
    let differs = |it: &Instruction| format(it).is_some() && format(it) != format(instruction);
    matches!(family(instruction), "canonicalize" | "min/max")
        && producers_of_bits(function, instruction)
            .into_iter()
            .any(differs)
}

fn reads_directed_result(function: &Function, instruction: &Instruction) -> bool {
    let is_directed = |it: &Instruction| family(it) == "fptrunc.round";
    !only_moves(instruction)
        && producers(function, instruction)
            .into_iter()
            .any(is_directed)
}

fn joins_uniform_values(function: &Function, instruction: &Instruction) -> bool {
    let has_constant = instruction
        .kind
        .operands()
        .iter()
        .any(|it| it.as_constant().is_some());
    family(instruction) == "phi" && (has_constant || takes_uniform_data(function))
}

fn inserts_negation(function: &Function, instruction: &Instruction) -> bool {
    let is_negation = |it: &Instruction| family(it) == "fneg";
    family(instruction) == "insertelement"
        && producers(function, instruction)
            .into_iter()
            .any(is_negation)
}

fn reads_extended_float(function: &Function, instruction: &Instruction) -> bool {
    let extends = |it: &Instruction| family(it) == "fpext";
    matches!(family(instruction), "fadd" | "fsub" | "fmul" | "fma")
        && producers(function, instruction).into_iter().any(extends)
}

fn changes_only_signs(function: &Function) -> bool {
    let changes_signs = |it: &Instruction| {
        let ty = function.result_type(it);
        (is_sign_operation(it) || family(it) == "copysign")
            && ty.is_vector()
            && *ty.scalar() == Type::F32
    };
    let mut computing = function
        .instructions()
        .filter(|it| !only_moves(it))
        .peekable();
    computing.peek().is_some() && computing.all(changes_signs)
}

fn reads_rounded_half(function: &Function, instruction: &Instruction) -> bool {
    let rounds = |it: &Instruction| {
        *function.result_type(it).scalar() == Type::F16
            && !is_sign_operation(it)
            && !matches!(family(it), "select" | "copysign" | "min/max")
    };
    let is_chain = matches!(
        family(instruction),
        "vector.reduce.fadd" | "vector.reduce.fmul"
    );
    is_chain && rounds(instruction)
        || !only_moves(instruction) && producers(function, instruction).into_iter().any(rounds)
}

fn adds_zero(_: &Function, instruction: &Instruction) -> bool {
    let is_zero = |operand: &Operand| {
        let mut lanes = operand.as_constant().into_iter().flat_map(Constant::leaves);
        lanes.any(|lane| lane.to_f64() == Some(0.0))
    };
    matches!(family(instruction), "fadd" | "fsub" | "fma")
        && instruction.kind.operands().into_iter().any(is_zero)
}

fn inserts_beside_constant(_: &Function, instruction: &Instruction) -> bool {
    let mut lanes = instruction
        .kind
        .operands()
        .into_iter()
        .take(2)
        .filter_map(Operand::as_constant)
        .flat_map(Constant::leaves);
    matches!(family(instruction), "insertelement" | "shufflevector")
        && lanes.any(|lane| lane.to_f64() == Some(0.0))
}

fn rounds_double_to_i64(function: &Function, instruction: &Instruction) -> bool {
    let is_double = |it: &&Operand| *function.operand_type(it).scalar() == Type::F64;
    matches!(
        family(instruction),
        "fptosi/fptoui" | "fptosi.sat/fptoui.sat" | "lround" | "lrint"
    ) && *function.result_type(instruction).scalar() == Type::I64
        && instruction.kind.operands().iter().any(is_double)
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
