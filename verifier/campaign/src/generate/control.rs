//! The rows that put another row under a condition or in a loop, or use a value twice.

use negzero_ir::{BinaryOp, Constant, InstructionKind, IntPredicate, Operand, Terminator, Type};

use super::constants;
use super::draft::Draft;
use super::steps::combine;

/// With this many blocks, no branch is added. It also bounds how deeply these rows nest.
const MOST_BLOCKS: usize = 6;

/// Runs `arm` on one path only. It gives the value for that path and the value for the other,
/// and the result is their `phi`.
pub(super) fn guarded(
    draft: &mut Draft,
    x: &Operand,
    arm: impl FnOnce(&mut Draft) -> Option<(Operand, Operand)>,
) -> Option<Operand> {
    let condition = draft.condition(x);
    if draft.ty(&condition) != Type::I1 || draft.code.function.blocks.len() >= MOST_BLOCKS {
        return None;
    }
    let (head, available) = (draft.code.block, draft.values.len());
    let if_true = draft.code.add_block();
    draft.code.block = if_true;
    let (taken, skipped) = arm(draft)?;
    draft.values.truncate(available);
    let (last, join) = (draft.code.block, draft.code.add_block());
    draft.code.terminate(Terminator::Br(join));
    draft.code.block = head;
    draft.code.terminate(Terminator::CondBr {
        condition,
        if_true,
        if_false: join,
    });
    draft.code.block = join;
    let ty = draft.ty(&taken);
    Some(draft.code.push(
        ty,
        InstructionKind::Phi(vec![(taken, last), (skipped, head)]),
    ))
}

/// Any row that keeps the type, on one path.
pub(super) fn condition(draft: &mut Draft, x: Operand) -> Option<Operand> {
    guarded(draft, &x, |draft| {
        let taken = draft.step(&x)?;
        (draft.ty(&taken) == draft.ty(&x)).then(|| (taken, x.clone()))
    })
}

/// A loop of one to four trips, which the validator unrolls whole. It carries a value that starts
/// as `x`, or for `opt` as `undef`. Its body is any row, on that value or on `x`, which is invariant.
pub(super) fn counted_loop(draft: &mut Draft, x: Operand) -> Option<Operand> {
    // A divergent loop among other branches takes seconds to check, so it comes first or not at all.
    let most_blocks = if draft.dice.is_for_opt() {
        MOST_BLOCKS
    } else {
        2
    };
    if draft.code.function.blocks.len() >= most_blocks {
        return None;
    }
    let (ty, int) = (draft.ty(&x), |value| {
        Operand::from(Constant::int(32, value))
    });
    let last_trip = if draft.dice.percent(50) {
        let any = draft.input(Type::I32);
        draft.code.binary(BinaryOp::And, any, int(3))
    } else {
        int(1 + draft.dice.below(3) as u64)
    };
    let start = match draft.dice.percent(25) && draft.dice.is_for_opt() {
        true => constants::undefined(draft.dice, &ty).into(),
        false => x.clone(),
    };
    let (before, header) = (draft.code.block, draft.code.add_block());
    draft.code.terminate(Terminator::Br(header));
    draft.code.block = header;
    let trip = draft
        .code
        .push(Type::I32, InstructionKind::Phi(vec![(int(0), before)]));
    let carried = draft
        .code
        .push(ty.clone(), InstructionKind::Phi(vec![(start, before)]));
    draft.values.extend([trip.clone(), carried.clone()]);

    let is_invariant = draft.dice.percent(50);
    let mut next = draft.step(if is_invariant { &x } else { &carried })?;
    if draft.ty(&next) != ty {
        return None;
    }
    if is_invariant && draft.dice.percent(70) {
        next = combine(draft, carried.clone(), next);
    }
    let next_trip = draft.code.binary(BinaryOp::Add, &trip, int(1));
    let condition = draft.code.icmp(IntPredicate::Ult, trip, last_trip);
    let (latch, exit) = (draft.code.block, draft.code.add_block());
    draft.code.terminate(Terminator::CondBr {
        condition,
        if_true: header,
        if_false: exit,
    });
    let phis = &mut draft.code.function.blocks[header.index()].instructions;
    for (phi, value) in phis.iter_mut().zip([next_trip, next.clone()]) {
        if let InstructionKind::Phi(incoming) = &mut phi.kind {
            incoming.push((value, latch));
        }
    }
    draft.code.block = exit;
    Some(if draft.dice.percent(30) {
        carried
    } else {
        next
    })
}

/// Arithmetic on `x` and an earlier value, which may be `x` again. Redundancy is what most
/// passes look for, and a second use is where `undef` differs from a value.
pub(super) fn reuse(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let ty = draft.ty(&x);
    let earlier = draft.values.iter().filter(|it| draft.code.ty(it) == ty);
    let other = draft.dice.pick_any(earlier.cloned())?;
    Some(combine(draft, x, other))
}
