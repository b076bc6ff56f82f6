//! What `strictfp` functions have: constrained intrinsics, and changes of the rounding mode.

use negzero_ir::{
    BinaryOp, Constant, Constrained, ConstrainedOp, Exceptions, InstructionKind, Intrinsic,
    Operand, Rounding, Type,
};

use super::draft::Draft;
use super::table::Takes::{Float, Int, Number};
use super::table::What::Start;
use super::table::{Row, plain, rows};

pub(super) static ROWS: &[Row] = rows! {
    "start.default-mode" 950 Start(false);
    "start.strict" 50 Start(true);

    "strict.arithmetic" 600 plain(Float, |draft, x| Some(arithmetic(draft, x, None)));
    "strict.unary" 120 plain(Float, unary);
    "strict.convert" 200 plain(Float, convert);
    "strict.itofp" 600 plain(Int, from_integer);
    "strict.sign" 200 plain(Float, |draft, x| Some(draft.with_sign_operation(x)));
    "strict.select" 40 plain(Number, select);
    "strict.set-rounding" 200 plain(Float, under_new_mode);
    "strict.repeat" 120 plain(Float, repeated);
    "strict.restore" 60 plain(Float, with_mode_restored);
};

/// The modes, by the numbers that `llvm.set.rounding` gives them.
const MODES: [Rounding; 4] = [
    Rounding::TowardZero,
    Rounding::NearestEven,
    Rounding::Up,
    Rounding::Down,
];

fn constrained(draft: &mut Draft, op: ConstrainedOp, rounding: Option<Rounding>) -> Intrinsic {
    Intrinsic::Constrained(Constrained {
        op,
        rounding: rounding.filter(|_| op.rounds()),
        exceptions: draft.dice.pick(Exceptions::ALL),
    })
}

/// An operation on `x` that is yet to be appended.
fn operation(
    draft: &mut Draft,
    x: Operand,
    rounding: Option<Rounding>,
) -> (Intrinsic, Vec<Operand>) {
    use ConstrainedOp::*;
    let op = draft
        .dice
        .pick(&[FAdd, FAdd, FSub, FSub, FMul, FMul, Fma, FMulAdd, Ldexp]);
    let other = draft.partner(&x);
    let args = match op {
        Ldexp => vec![
            x.clone(),
            draft.operand(&draft.ty(&x).with_scalar(Type::I32)),
        ],
        Fma | FMulAdd => vec![other, x.clone(), draft.partner(&x)],
        _ => <[_; 2]>::from(draft.either_order(x, other)).to_vec(),
    };
    (constrained(draft, op, rounding), args)
}

fn arithmetic(draft: &mut Draft, x: Operand, rounding: Option<Rounding>) -> Operand {
    let ty = draft.ty(&x);
    let (intrinsic, args) = operation(draft, x, rounding);
    draft.code.call(intrinsic, ty, args)
}

fn unary(draft: &mut Draft, x: Operand) -> Option<Operand> {
    use ConstrainedOp::*;
    let op = draft
        .dice
        .pick(&[Floor, Ceil, Trunc, RoundEven, Sqrt, Exp2, Log2]);
    let intrinsic = constrained(draft, op, None);
    Some(draft.apply(intrinsic, [&x]))
}

fn convert(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let (from, to) = (draft.ty(&x), draft.format());
    let op = match to.bits().cmp(&from.scalar().bits()) {
        std::cmp::Ordering::Less => ConstrainedOp::FpTrunc,
        std::cmp::Ordering::Equal => return None,
        std::cmp::Ordering::Greater => ConstrainedOp::FpExt,
    };
    let intrinsic = constrained(draft, op, None);
    Some(
        draft
            .code
            .call(intrinsic, from.with_scalar(Type::Float(to)), vec![x]),
    )
}

fn from_integer(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let op = draft
        .dice
        .pick(&[ConstrainedOp::SiToFp, ConstrainedOp::UiToFp]);
    let (intrinsic, ty) = (
        constrained(draft, op, None),
        draft.ty(&x).with_scalar(Type::F32),
    );
    Some(draft.code.call(intrinsic, ty, vec![x]))
}

fn select(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let condition = draft.variable(&Type::I1);
    let other = draft.partner(&x);
    Some(draft.code.select(condition, x, other))
}

fn set_rounding(draft: &mut Draft, number: Operand) {
    draft.code.push_void(InstructionKind::Call {
        intrinsic: Intrinsic::SetRounding,
        args: vec![number],
        arg_attrs: vec![Default::default()],
        return_attrs: Default::default(),
    });
}

/// Sets a mode, and gives it unless it comes from an input.
fn change_mode(draft: &mut Draft) -> Option<Rounding> {
    if draft.dice.percent(15) {
        let any = draft.input(Type::I32);
        let number = draft.code.binary(BinaryOp::And, any, Constant::int(32, 3));
        // Every lane must ask for the same mode.
        let number = draft.apply(Intrinsic::ReadFirstLane, [&number]);
        set_rounding(draft, number);
        return None;
    }
    let number = draft.dice.below(MODES.len());
    set_rounding(draft, Constant::int(32, number as u64).into());
    Some(MODES[number])
}

fn under_new_mode(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let rounding = change_mode(draft).filter(|_| draft.dice.percent(50));
    Some(arithmetic(draft, x, rounding))
}

/// One operation before and after the mode changes, as interval arithmetic has it.
fn repeated(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let ty = draft.ty(&x);
    let (intrinsic, args) = operation(draft, x, None);
    let first = draft.code.call(intrinsic, ty.clone(), args.clone());
    change_mode(draft);
    let second = draft.code.call(intrinsic, ty, args);
    let difference = constrained(draft, ConstrainedOp::FSub, None);
    Some(draft.apply(difference, [&first, &second]))
}

fn with_mode_restored(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let saved = draft
        .code
        .call(Intrinsic::GetRounding, Type::I32, Vec::new());
    let result = under_new_mode(draft, x);
    set_rounding(draft, saved);
    result
}
