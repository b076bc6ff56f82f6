//! The rows that bring in `undef` and poison.

use negzero_ir::{Constant, Operand, Type};

use super::{combine, control};
use crate::generate::constants;
use crate::generate::draft::Draft;

/// `undef` as an arm of a `select`, or as an operand of arithmetic.
pub(super) fn operand(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let ty = draft.ty(&x);
    if draft.dice.percent(40) {
        return Some(combine(draft, x, Constant::Undef(ty).into()));
    }
    let (condition, other) = (draft.condition(&x), constants::undefined(draft.dice, &ty));
    let (a, b) = draft.either_order(x, other.into());
    Some(draft.code.select(condition, a, b))
}

/// A vector of which one lane is undefined, or of which only one is defined.
pub(super) fn lanes(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let ty = draft.ty(&x);
    if !ty.is_vector() {
        let ty = Type::vector(draft.dice.pick(&[2, 2, 4]), ty);
        let kind = negzero_ir::InstructionKind::InsertElement {
            vector: constants::undefined(draft.dice, &ty).into(),
            element: x,
            index: Constant::int(32, draft.dice.below(2) as u64).into(),
        };
        return Some(draft.code.push(ty, kind));
    }
    let mut lanes = constants::any(draft.dice, &ty).leaves();
    let lane = draft.dice.below(lanes.len());
    lanes[lane] = constants::undefined(draft.dice, ty.scalar());
    Some(combine(draft, x, Constant::Aggregate(ty, lanes).into()))
}

/// A `phi` that is `x` on one path, and undefined on the other.
pub(super) fn phi(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let skipped = constants::undefined(draft.dice, &draft.code.ty(&x)).into();
    control::guarded(draft, &x, |_| Some((x.clone(), skipped)))
}

/// Two uses of a frozen value, which must agree even where that was undefined.
pub(super) fn freeze(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let source = match draft.dice.below(4) {
        0 => x.clone(),
        1 => constants::undefined(draft.dice, &draft.code.ty(&x)).into(),
        2 => operand(draft, x.clone())?,
        _ => phi(draft, x.clone())?,
    };
    let frozen = draft.code.freeze(source);
    let first = combine(draft, x, frozen.clone());
    Some(combine(draft, first, frozen))
}
