//! The rows that load, store and compare pointers.

use negzero_ir::{
    BinaryOp, Constant, Instruction, InstructionKind, IntFlags, IntPredicate, Operand, Type,
};

use super::{arithmetic, combine};
use crate::generate::draft::Draft;
use crate::generate::steps;

/// The address spaces of parameters. LLVM knows more about null in the flat one.
const SPACES: [u32; 2] = [0, 1];

/// The address space of the stack.
const PRIVATE: u32 = 5;

/// The first LLVM whose lifetime markers take no size.
const FIRST_WITH_UNSIZED_MARKERS: u32 = 22;

/// A pointer parameter. It is mostly one that is in use, so that accesses meet.
fn parameter(draft: &mut Draft, space: Option<u32>) -> Operand {
    let function = &draft.code.function;
    let suits = |ty: &Type| matches!(*ty, Type::Ptr(own) if space.is_none_or(|it| it == own));
    let params = function.params.iter().map(|param| param.value);
    let earlier = params.filter(|&id| suits(function.value_type(id)));
    match draft.dice.pick_any(earlier) {
        Some(id) if draft.dice.percent(60) => id.into(),
        _ => draft
            .code
            .param(Type::Ptr(space.unwrap_or_else(|| draft.dice.pick(&SPACES)))),
    }
}

/// A `getelementptr`, with any of its flags.
fn element(draft: &mut Draft, ty: &Type, base: &Operand, index: Operand) -> Operand {
    let mut flags = vec![IntFlags::empty(), IntFlags::INBOUNDS, IntFlags::INBOUNDS];
    if draft.dice.profile.has_integer_facts() {
        flags.extend([
            IntFlags::NUSW,
            IntFlags::NUW,
            IntFlags::INBOUNDS | IntFlags::NUW,
        ]);
    }
    let pointer = draft.code.element_pointer(ty.clone(), base, index);
    if let Some(instruction) = draft.code.last_mut() {
        instruction.int_flags = draft.dice.pick(&flags);
    }
    pointer
}

/// A pointer to one of the first `count` elements at `base`. The count is a power of two.
fn within(draft: &mut Draft, ty: &Type, base: &Operand, count: usize) -> Operand {
    let index = match draft.dice.below(5) {
        0..=1 => return base.clone(),
        2..=3 => Constant::int(32, draft.dice.below(count) as u64).into(),
        _ => {
            let any = draft.variable(&Type::I32);
            draft
                .code
                .binary(BinaryOp::And, any, Constant::int(32, count as u64 - 1))
        }
    };
    element(draft, ty, base, index)
}

/// A pointer into the memory of a parameter, or a choice between two of them.
fn address(draft: &mut Draft, ty: &Type) -> Operand {
    let mut base = parameter(draft, None);
    if let Type::Ptr(space) = draft.ty(&base)
        && draft.dice.percent(10)
    {
        let (condition, other) = (draft.variable(&Type::I1), parameter(draft, Some(space)));
        base = draft.code.select(condition, base, other);
    }
    within(draft, ty, &base, 4)
}

/// Loads a value of type `ty`, or now and then some of its bits as another type.
fn load_as_any(draft: &mut Draft, ty: Type, pointer: Operand) -> Operand {
    let bits = match draft.dice.below(8) {
        0 => Some(ty.bits()),
        1 => Some(ty.bits() / 2),
        _ => None,
    };
    let other = bits.and_then(|bits| steps::type_of_width(draft, bits, &ty));
    // A stricter alignment than the store's would be undefined behaviour on the stack.
    let other = other.filter(|other| other.abi_align() <= ty.abi_align());
    draft.code.load(other.unwrap_or(ty), pointer)
}

/// Arithmetic on `x` and a loaded value.
pub(super) fn load(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let ty = draft.ty(&x);
    let pointer = address(draft, &ty);
    let loaded = draft.code.load(ty, pointer);
    draft.values.push(loaded.clone());
    Some(combine(draft, x, loaded))
}

/// Stores `x`, and goes on with it.
pub(super) fn store(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let pointer = address(draft, &draft.ty(&x));
    draft.code.store(&x, pointer);
    Some(x)
}

/// Stores `x` and loads it again, mostly across a store that may overwrite it.
pub(super) fn reload(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let ty = draft.ty(&x);
    let pointer = address(draft, &ty);
    draft.code.store(&x, &pointer);
    if draft.dice.percent(70) {
        let (value, other) = (draft.partner(&x), address(draft, &ty));
        draft.code.store(value, other);
    }
    Some(load_as_any(draft, ty, pointer))
}

/// One operation on adjacent elements, which is what the vectorisers look for.
pub(super) fn neighbours(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let ty = Some(draft.ty(&x)).filter(|ty| !ty.is_vector())?;
    let (from, to) = (parameter(draft, None), parameter(draft, None));
    let (op, mut results) = (arithmetic(draft, &x), Vec::new());
    let indices = [0, 1].map(|index| Operand::from(Constant::int(32, index)));
    for index in &indices {
        let pointer = element(draft, &ty, &from, index.clone());
        let loaded = draft.code.load(ty.clone(), pointer);
        results.push(draft.code.binary(op, loaded, &x));
    }
    for (index, result) in indices.into_iter().zip(&results) {
        let pointer = element(draft, &ty, &to, index);
        draft.code.store(result, pointer);
    }
    results.pop()
}

/// `x` goes through an array on the stack. The load may find it, or memory that was never
/// written, or that was written in an earlier lifetime.
pub(super) fn alloca(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let (ty, count) = (draft.ty(&x), draft.dice.pick(&[1, 1, 2, 2, 4]));
    let array = match count {
        1 => ty.clone(),
        _ => Type::Array(count as u32, Box::new(ty.clone())),
    };
    // Only an `alloca` in the entry block is promoted to registers.
    let function = &mut draft.code.function;
    let id = function.add_value(Type::Ptr(PRIVATE), "");
    let kind = InstructionKind::Alloca {
        ty: array,
        align: ty.abi_align(),
    };
    function.blocks[0]
        .instructions
        .insert(0, Instruction::new(Some(id), kind));

    let (slot, has_markers) = (Operand::from(id), draft.dice.percent(50));
    let mark = |draft: &mut Draft, events: &[&str]| {
        for event in events.iter().filter(|_| has_markers) {
            lifetime_marker(draft, event, &slot);
        }
    };
    mark(draft, &["start"]);
    let mut pointer = within(draft, &ty, &slot, count);
    draft.code.store(&x, &pointer);
    if draft.dice.percent(15) {
        mark(draft, &["end", "start"]);
    }
    if draft.dice.percent(40) {
        let (value, other) = (draft.partner(&x), within(draft, &ty, &slot, count));
        draft.code.store(value, other);
    }
    if draft.dice.percent(50) {
        pointer = within(draft, &ty, &slot, count);
    }
    let loaded = load_as_any(draft, ty, pointer);
    mark(draft, &["end"]);
    Some(loaded)
}

/// A marker as a plain call. It gets its meaning when the finished case is read back.
fn lifetime_marker(draft: &mut Draft, event: &str, slot: &Operand) {
    let takes_size = !draft.dice.profile.since(FIRST_WITH_UNSIZED_MARKERS);
    let whole = takes_size.then(|| Constant::int(64, u64::MAX).into());
    draft.code.push_void(InstructionKind::Opaque {
        what: format!("call to @llvm.lifetime.{event}.p{PRIVATE}"),
        operands: whole.into_iter().chain([slot.clone()]).collect(),
    });
}

/// A `select` on the comparison of a pointer with null, with its base, or with another pointer.
pub(super) fn compare_pointers(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let (ty, space) = (draft.ty(&x), draft.dice.pick(&SPACES));
    let base = parameter(draft, Some(space));
    let offset = |draft: &mut Draft, base: &Operand| match draft.dice.percent(40) {
        true => {
            let index = draft.operand(&Type::I64);
            element(draft, &ty, base, index)
        }
        false => within(draft, &ty, base, 4),
    };
    let left = offset(draft, &base);
    let right = match draft.dice.below(3) {
        0 => Constant::zero(&Type::Ptr(space)).into(),
        1 => offset(draft, &base),
        _ => parameter(draft, Some(space)),
    };
    let predicate = match draft.dice.percent(50) {
        true => IntPredicate::Eq,
        false => draft.dice.pick(IntPredicate::ALL),
    };
    let (condition, other) = (draft.code.icmp(predicate, left, right), draft.partner(&x));
    Some(draft.code.select(condition, x, other))
}
