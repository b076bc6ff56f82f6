//! The rows of the table that branch, or that pass a value through memory.

use negzero_ir::{BinaryOp, CallingConv, InstructionKind, Intrinsic, Operand, Terminator, Type};

use super::draft::Draft;
use super::steps;

/// The address space of the stack.
const PRIVATE: u32 = 5;

/// A `phi` of `x` under a sign operation, and of arithmetic on `x` that runs on one path.
pub(super) fn branch(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let (condition, other) = (draft.condition(&x), draft.partner(&x));
    if draft.ty(&condition) != Type::I1 {
        return None;
    }
    let skipped = draft.with_sign_operation(x.clone());
    let (head, arm, join) = (
        draft.code.block,
        draft.code.add_block(),
        draft.code.add_block(),
    );
    draft.code.terminate(Terminator::CondBr {
        condition,
        if_true: arm,
        if_false: join,
    });
    draft.code.block = arm;
    let op = draft
        .dice
        .pick(&[BinaryOp::FAdd, BinaryOp::FMul, BinaryOp::FSub]);
    let taken = draft.code.binary(op, &x, other);
    draft.code.terminate(Terminator::Br(join));
    draft.code.block = join;
    Some(draft.code.push(
        draft.ty(&x),
        InstructionKind::Phi(vec![(skipped, head), (taken, arm)]),
    ))
}

/// A `phi` of `x`, and of two sign operations on it.
pub(super) fn switch(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let (value, head) = (draft.variable(&Type::I32), draft.code.block);
    let [first, second, join] = [(); 3].map(|()| draft.code.add_block());
    let cases = vec![(0, first), (1, second)];
    draft.code.terminate(Terminator::Switch {
        value,
        default: join,
        cases,
    });
    let mut incoming = vec![(x.clone(), head)];
    for arm in [first, second] {
        draft.code.block = arm;
        incoming.push((draft.with_sign_operation(x.clone()), arm));
        draft.code.terminate(Terminator::Br(join));
    }
    draft.code.block = join;
    Some(
        draft
            .code
            .push(draft.ty(&x), InstructionKind::Phi(incoming)),
    )
}

/// A sign operation on `x`, where a comparison of `x` is assumed to hold.
pub(super) fn assume(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let bound = draft.dice.pick(&[0.0, 0.0, -0.0, 1.0]);
    let holds = draft.compare_with(x.clone(), draft.number(&x, bound));
    (draft.ty(&holds) == Type::I1).then(|| {
        draft
            .code
            .push_void(InstructionKind::call(Intrinsic::Assume, vec![holds]));
        draft.with_sign_operation(x)
    })
}

/// `x` stored on the stack, and loaded as another type of its width.
pub(super) fn through_stack(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let own = draft.ty(&x);
    let other = steps::type_of_width(draft, own.bits(), &own)?;
    // Past the first block the frame would have no fixed size, and an entry point may use LDS for it.
    let function = &draft.code.function;
    if function.blocks.len() > 1 || function.calling_conv != CallingConv::Default {
        return None;
    }
    let align = own.abi_align().max(other.abi_align());
    let slot = draft.code.push(
        Type::Ptr(PRIVATE),
        InstructionKind::Alloca { ty: own, align },
    );
    draft.code.store(x, &slot);
    Some(draft.code.load(other, slot))
}
