//! The rows that gather something from all active lanes.

use negzero_ir::{CastOp, Constant, IntPredicate, Intrinsic, Operand, Type};

use super::permute::as_dword;
use crate::generate::control::guarded;
use crate::generate::draft::{Draft, float_predicate};
use crate::generate::steps::combine;

/// The number of `icmp eq` among LLVM's predicates, which the other nine follow.
const FIRST_INTEGER_PREDICATE: usize = 32;

fn low_half(draft: &mut Draft, mask: Operand) -> Operand {
    draft.code.cast(CastOp::Trunc, mask, Type::I32)
}

/// An `i32` from a mask: its low half, its count, the lane's rank in it, or whether it is empty.
fn summary(draft: &mut Draft, mask: Operand) -> Operand {
    match draft.dice.below(5) {
        0 | 1 => low_half(draft, mask),
        2 => {
            let count = draft.apply(Intrinsic::Ctpop, [&mask]);
            low_half(draft, count)
        }
        3 => {
            let low = low_half(draft, mask);
            draft.apply(Intrinsic::MbcntLo, [&low, &Constant::int(32, 0).into()])
        }
        _ => {
            let predicate = draft.dice.pick(&[IntPredicate::Eq, IntPredicate::Ne]);
            let holds = draft.code.icmp(predicate, mask, Constant::int(64, 0));
            draft.code.cast(CastOp::ZExt, holds, Type::I32)
        }
    }
}

pub(super) fn ballot(draft: &mut Draft, condition: Operand) -> Option<Operand> {
    (draft.ty(&condition) == Type::I1).then(|| {
        let mask = draft
            .code
            .call(Intrinsic::Ballot, Type::I64, vec![condition]);
        summary(draft, mask)
    })
}

/// A ballot, as a value of the type of `like`.
fn ballot_like(draft: &mut Draft, condition: Operand, like: &Operand) -> Option<Operand> {
    let (ty, votes) = (draft.ty(like), ballot(draft, condition)?);
    Some(match ty {
        Type::Float(_) => draft.code.cast(CastOp::UiToFp, votes, ty),
        Type::Int(_) => crate::generate::steps::resize_to(draft, votes, ty),
        _ => return None,
    })
}

pub(super) fn on_comparison(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let condition = draft.compare(x.clone());
    let votes = ballot_like(draft, condition, &x)?;
    Some(match draft.dice.percent(50) {
        true => combine(draft, x, votes),
        false => votes,
    })
}

/// A ballot that fewer lanes reach than made its condition, which is often used there too.
pub(super) fn under_condition(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let condition = draft.compare(x.clone());
    let skipped = match draft.dice.percent(60) {
        true => {
            let other = draft.partner(&x);
            draft.code.select(&condition, &x, other)
        }
        false => x.clone(),
    };
    guarded(draft, &x, |draft| {
        Some((ballot_like(draft, condition, &x)?, skipped))
    })
}

pub(super) fn compare(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let (intrinsic, predicate) = match draft.ty(&x) {
        Type::F32 | Type::F64 => (Intrinsic::AmdFcmp, float_predicate(draft.dice) as usize),
        Type::I32 | Type::I64 => (
            Intrinsic::AmdIcmp,
            FIRST_INTEGER_PREDICATE + draft.dice.below(10),
        ),
        _ => return None,
    };
    // The predicates that are always true or always false give an undefined mask.
    let predicate = Some(predicate as u64).filter(|it| ![0, 15].contains(it))?;
    let args = vec![
        x.clone(),
        draft.partner(&x),
        Constant::int(32, predicate).into(),
    ];
    let mask = draft.code.call(intrinsic, Type::I64, args);
    Some(summary(draft, mask))
}

pub(super) fn reduce(draft: &mut Draft, x: Operand) -> Option<Operand> {
    use Intrinsic::{
        WaveAdd, WaveAnd, WaveOr, WaveSMax, WaveSMin, WaveSub, WaveUMax, WaveUMin, WaveXor,
    };
    let all = [
        WaveUMin, WaveUMax, WaveSMin, WaveSMax, WaveAdd, WaveSub, WaveAnd, WaveOr, WaveXor,
    ];
    as_dword(draft, x, |draft, x| {
        let (intrinsic, strategy) = (draft.dice.pick(&all), draft.dice.below(2) as u64);
        draft.apply(intrinsic, [&x, &Constant::int(32, strategy).into()])
    })
}
