//! The row that updates global memory atomically.

use negzero_ir::{
    Atomic, AtomicAccess, AtomicOp, CallingConv, InstructionKind, Operand, Ordering, Type,
};

use crate::generate::draft::Draft;

/// An `atomicrmw` with `x`. It gives the old value, or else `x`, which leaves that unused.
pub(super) fn update(draft: &mut Draft, x: Operand) -> Option<Operand> {
    use AtomicOp::*;
    let ty = draft.ty(&x);
    let op = match ty {
        Type::F32 | Type::F64 => draft.dice.pick(&[FAdd, FAdd, FAdd, FSub, FMin, FMax]),
        Type::I32 | Type::I64 => draft.dice.pick(&[Add, Sub, Xchg, And, Or, Xor, Max, UMin]),
        _ => return None,
    };
    // The address may need an id, which the graphics conventions do not pass.
    if ![CallingConv::Default, CallingConv::Kernel].contains(&draft.code.function.calling_conv) {
        return None;
    }
    let ordering = draft
        .dice
        .pick(&[Ordering::Monotonic, Ordering::Monotonic, Ordering::SeqCst]);
    let mut atomic = Atomic::new(AtomicAccess::Update(op), ordering, ty.abi_align());
    atomic.scope = (draft.dice.pick(&["agent", "agent", "workgroup", ""])).to_owned();
    // Without these, a float atomic is a compare-and-swap loop on most targets.
    if draft.dice.percent(60) {
        let hints = Atomic::HINTS.into_iter();
        let fits = |hint: &&str| op == FAdd || *hint != Atomic::IGNORES_DENORMAL_MODE;
        atomic.hints = hints.filter(fits).map(str::to_owned).collect();
    }
    let operands = vec![draft.address(&ty), x.clone()];
    let atomic = Box::new(atomic);
    let old = draft
        .code
        .push(ty, InstructionKind::Atomic { atomic, operands });
    Some(if draft.dice.percent(60) { old } else { x })
}
