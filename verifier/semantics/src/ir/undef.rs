//! Values that are computed from `undef`.
//!
//! Such a value may differ at each of its uses, as `undef` itself may, but the interpreter gives it
//! one value for all. That is exact only while it has a single use.

use negzero_ir::{Function, InstructionKind, Operand, ValueId};

/// Whether one of these results, or a value computed from one before any `freeze`, has two uses.
pub(super) fn is_shared(function: &Function, mut pending: Vec<ValueId>) -> bool {
    if pending.is_empty() {
        return false;
    }
    let mut user = vec![None; function.values.len()];
    for instruction in function.instructions() {
        let operands = instruction.kind.operands().into_iter();
        for id in operands.filter_map(Operand::as_value) {
            let is_frozen = matches!(instruction.kind, InstructionKind::Freeze(_));
            user[id.index()] = instruction.result.filter(|_| !is_frozen);
        }
    }
    let uses = function.use_counts();
    while let Some(id) = pending.pop() {
        if uses[id.index()] > 1 {
            return true;
        }
        pending.extend(user[id.index()].take());
    }
    false
}
