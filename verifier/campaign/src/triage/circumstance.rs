//! Circumstances in which LLVM spoils whichever operation it meets.
//!
//! If one is still there when a function has been reduced, the bug needs it. It then names the
//! cause better than the operations do, which would make a new finding of each.

use negzero_ir::{
    CallingConv, CastOp, Constant, Function, FunctionAttrs, Instruction, InstructionKind, Operand,
    Type,
};
use negzero_isa::{Feature, Selector, Target};
use negzero_prove::Mismatch;

use super::Setup;
use super::cause::{family, only_moves};

/// The names of those that a function is in, if its code is wrong in this way.
pub(super) fn circumstances(setup: &Setup, function: &Function, kind: Mismatch) -> Vec<String> {
    let has_bfloat =
        (function.operands()).any(|it| *function.operand_type(it).scalar() == Type::BF16);
    let modes = [FunctionAttrs::DENORMAL, FunctionAttrs::DENORMAL_F32];
    // bfloat is computed as float, whose mode leaks into it.
    let leaking = modes
        .into_iter()
        .filter(|mode| has_bfloat && function.attrs.has(mode));

    let global_isel = setup.flags.selector() != Selector::SelectionDag;
    let promotes_half = Target::new(&setup.cpu).is_ok_and(|target| !target.has(Feature::Insts16));
    let has_mode = modes.into_iter().any(|mode| function.attrs.has(mode));
    let has = |wanted: &dyn Fn(&Instruction) -> bool| function.instructions().any(wanted);
    let extremes = function.instructions().filter(|it| family(it) == "min/max");
    let others = [
        (
            "a uniform vector of 16-bit lanes",
            global_isel && takes_uniform_halves(function),
        ),
        (
            "a sign operation read as an integer",
            global_isel && reads_sign_as_integer(function),
        ),
        (
            "a half that is computed as a float",
            !global_isel && promotes_half && kind != Mismatch::ZeroSign && chains_halves(function),
        ),
        ("a median of minima and maxima", extremes.count() >= 4),
        (
            "a sum with zero",
            !global_isel && kind == Mismatch::ZeroSign && has(&adds_zero),
        ),
        (
            "a comparison and selection under a denormal mode",
            has_mode && has(&|it| family(it) == "fcmp") && has(&|it| family(it) == "select"),
        ),
        (
            "a conversion to a vector of integers",
            has(&|it| family(it) == "fptosi/fptoui" && function.result_type(it).is_vector()),
        ),
    ];
    let others = others
        .into_iter()
        .filter(|(_, holds)| *holds)
        .map(|(name, _)| name.to_owned());
    leaking
        .map(|mode| format!("bfloat under {mode}"))
        .chain(others)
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
fn reads_sign_as_integer(function: &Function) -> bool {
    function.instructions().any(|it| {
        let is_bitcast = matches!(
            it.kind,
            InstructionKind::Cast {
                op: CastOp::Bitcast,
                ..
            }
        );
        (is_bitcast && function.result_type(it).is_int()
            || matches!(family(it), "copysign" | "round"))
            && producers(function, it).into_iter().any(is_sign_operation)
    })
}

fn adds_zero(instruction: &Instruction) -> bool {
    let is_zero = |operand: &Operand| {
        let mut lanes = operand.as_constant().into_iter().flat_map(Constant::leaves);
        lanes.any(|lane| lane.to_f64() == Some(0.0))
    };
    matches!(family(instruction), "fadd" | "fsub" | "fma" | "fmuladd")
        && instruction.kind.operands().into_iter().any(is_zero)
}

/// Whether a half that had to be rounded goes into another operation.
fn chains_halves(function: &Function) -> bool {
    let rounds = |it: &Instruction| {
        *function.result_type(it).scalar() == Type::F16
            && !is_sign_operation(it)
            && !matches!(family(it), "select" | "copysign" | "min/max")
    };
    let mut users = function.instructions().filter(|it| !only_moves(it));
    users.any(|it| producers(function, it).into_iter().any(rounds))
}
