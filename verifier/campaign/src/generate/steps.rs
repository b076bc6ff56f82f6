//! The rows of the table that are one operation.

use negzero_ir::{
    BinaryOp, CastOp, Constant, FloatKind, InstructionKind, Intrinsic, Operand, Rounding, Type,
};

use super::constants;
use super::draft::Draft;

pub(super) fn binary(draft: &mut Draft, op: BinaryOp, x: Operand) -> Operand {
    let ty = draft.ty(&x);
    if matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr) {
        let amount = if draft.dice.percent(8) {
            let (any, last) = (
                draft.variable(&ty),
                Constant::splat_bits(&ty, u64::from(ty.scalar().bits() - 1)),
            );
            draft.code.binary(BinaryOp::And, any, last)
        } else {
            constants::shift_amount(draft.dice, &ty).into()
        };
        return draft.code.binary(op, x, amount);
    }
    if matches!(
        op,
        BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem
    ) {
        // A constant divisor could be zero, which would leave nothing to check.
        let divisor = draft.input(ty);
        return draft.code.binary(op, x, divisor);
    }
    let other = if ty.is_int() && draft.dice.percent(50) {
        constants::any(draft.dice, &ty).into()
    } else {
        draft.operand(&ty)
    };
    let (a, b) = draft.either_order(x, other);
    draft.code.binary(op, a, b)
}

/// A call with `x` as one of its arguments, and the others as the signature asks.
pub(super) fn call(draft: &mut Draft, intrinsic: Intrinsic, x: Operand) -> Option<Operand> {
    let own = draft.ty(&x);
    let integers = match intrinsic {
        _ if own.is_int() => own.clone(),
        Intrinsic::FpToSiSat | Intrinsic::FpToUiSat | Intrinsic::LRound | Intrinsic::LRint => {
            draft.integers_like(&own)
        }
        Intrinsic::LlRound | Intrinsic::LlRint => own.with_scalar(Type::I64),

        _ if *own.scalar() == Type::F16 && draft.dice.percent(30) => own.with_scalar(Type::I16),
        _ => own.with_scalar(Type::I32),
    };
    let scalar = |word: &str| match word.trim_start_matches('#') {
        "F" | "T" => own.clone(),
        "I" => integers.clone(),
        "E" => own.scalar().clone(),
        "B" => own.with_scalar(Type::I1),
        "v2f16" => Type::vector(2, Type::F16),
        "float" => Type::F32,
        "i1" => Type::I1,
        "i16" => Type::I16,
        _ => Type::I32,
    };
    let (result, params) = intrinsic.signature().split_once(' ')?;
    let result = match result.strip_prefix('{') {
        Some(fields) => Type::structure(
            fields
                .trim_end_matches('}')
                .split(',')
                .map(scalar)
                .collect(),
        ),
        None => scalar(result),
    };
    let types: Vec<_> = params.split(' ').map(scalar).collect();
    intrinsic.mangled_name(&result, &types)?;
    let place = draft
        .dice
        .pick_any((0..types.len()).filter(|&index| types[index] == own))?;
    let argument = |(index, ty): (usize, &Type)| match intrinsic {
        _ if index == place => x.clone(),
        Intrinsic::AmdClass if draft.dice.percent(15) => draft.variable(ty),
        Intrinsic::IsFpClass | Intrinsic::AmdClass => class_mask(draft).into(),
        _ if intrinsic.needs_constant(index) => {
            Constant::splat_bits(ty, draft.dice.percent(30).into()).into()
        }
        _ => draft.operand(ty),
    };
    let args = types.iter().enumerate().map(argument).collect();
    let value = draft.code.call(intrinsic, result.clone(), args);
    Some(if result.is_aggregate() {
        draft.code.extract_value(value, draft.dice.below(2) as u32)
    } else {
        value
    })
}

/// Whole classes, which have lowerings of their own, or any mask.
pub(super) fn class_mask(draft: &mut Draft) -> Constant {
    let classes = [
        0x003, 0x204, 0x060, 0x090, 0x108, 0x1f8, 0x001, 0x002, 0x3c0, 0x03c, 0x200, 0x020,
    ];
    let mut mask = draft.dice.pick(&classes);
    match draft.dice.below(4) {
        0 => {}
        1 => mask ^= 0x3ff,
        2 => mask |= draft.dice.pick(&classes),
        _ => mask = draft.dice.below(0x400) as u64,
    }
    Constant::int(32, mask)
}

/// `copysign`, whose sign often comes from another format.
pub(super) fn copysign(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let ty = draft.ty(&x);
    let other = if draft.dice.percent(40) {
        let foreign = ty.with_scalar(Type::Float(draft.format()));
        let foreign = draft.variable(&foreign);
        draft.reformat(foreign, ty.float_kind()?)?
    } else {
        draft.operand(&ty)
    };
    let (magnitude, sign) = draft.either_order(x, other);
    Some(draft.apply(Intrinsic::Copysign, [&magnitude, &sign]))
}

pub(super) fn change_format(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let kind = draft.format();
    draft.reformat(x, kind)
}

pub(super) fn directed_truncation(draft: &mut Draft, x: Operand) -> Option<Operand> {
    use Rounding::*;
    let rounding = draft.dice.pick(&[Up, Down, TowardZero, NearestEven]);
    let ty = draft.ty(&x).with_scalar(Type::F16);
    (*draft.ty(&x).scalar() == Type::F32).then(|| {
        draft
            .code
            .call(Intrinsic::FpTruncRound(rounding), ty, vec![x])
    })
}

pub(super) fn from_half_bits(draft: &mut Draft, x: Operand) -> Option<Operand> {
    (!draft.ty(&x).is_vector()).then(|| {
        let bits = resize_to(draft, x, Type::I16);
        draft
            .code
            .call(Intrinsic::ConvertFromFp16, Type::F32, vec![bits])
    })
}

pub(super) fn to_integer(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let own = draft.ty(&x);
    let ty = if draft.dice.percent(12) {
        own.with_scalar(Type::I1)
    } else {
        draft.integers_like(&own)
    };
    Some(
        draft
            .code
            .cast(draft.dice.pick(&[CastOp::FpToSi, CastOp::FpToUi]), x, ty),
    )
}

pub(super) fn to_float(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let ty = draft.ty(&x).with_scalar(Type::Float(draft.format()));
    Some(
        draft
            .code
            .cast(draft.dice.pick(&[CastOp::SiToFp, CastOp::UiToFp]), x, ty),
    )
}

pub(super) fn resize(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let own = draft.ty(&x);
    let ty = draft.integers_like(&own);
    (ty != own).then(|| resize_to(draft, x, ty))
}

/// Truncates an integer, or extends it with either sign or zeros.
pub(super) fn resize_to(draft: &mut Draft, x: Operand, ty: Type) -> Operand {
    let op = match draft.ty(&x).bits().cmp(&ty.bits()) {
        std::cmp::Ordering::Less => draft.dice.pick(&[CastOp::ZExt, CastOp::SExt]),
        std::cmp::Ordering::Equal => return x,
        std::cmp::Ordering::Greater => CastOp::Trunc,
    };
    draft.code.cast(op, x, ty)
}

/// A type of this width, of up to four lanes, other than `except`.
pub(super) fn type_of_width(draft: &mut Draft, bits: u32, except: &Type) -> Option<Type> {
    let profile = draft.dice.profile;
    let floats = FloatKind::ALL
        .iter()
        .filter(|kind| profile.has_format(**kind))
        .map(|kind| Type::Float(*kind));
    let scalars = floats.chain([Type::I32, Type::I16, Type::I64, Type::I8]);
    let shaped = scalars
        .filter(|scalar| bits.is_multiple_of(scalar.bits()))
        .filter_map(|scalar| match bits / scalar.bits() {
            1 => Some(scalar),
            lanes => (lanes <= 4).then(|| Type::vector(lanes, scalar)),
        });
    draft.dice.pick_any(shaped.filter(|ty| ty != except))
}

pub(super) fn bitcast(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let own = draft.ty(&x);
    let ty = type_of_width(draft, own.bits(), &own)?;
    Some(draft.code.bitcast(x, ty))
}

pub(super) fn select(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let (condition, other) = (draft.condition(&x), draft.partner(&x));
    let (a, b) = draft.either_order(x, other);
    Some(draft.code.select(condition, a, b))
}

pub(super) fn select_on(draft: &mut Draft, condition: Operand) -> Option<Operand> {
    let ty = draft
        .ty(&condition)
        .with_scalar(Type::Float(draft.format()));
    let (a, b) = (draft.operand(&ty), draft.operand(&ty));
    Some(draft.code.select(condition, a, b))
}

/// A lane number: a constant, or now and then a value that is kept in range.
fn lane(draft: &mut Draft, lanes: u32) -> Operand {
    if lanes.is_power_of_two() && draft.dice.percent(8) {
        let index = draft.variable(&Type::I32);
        return draft.code.binary(
            BinaryOp::And,
            index,
            Constant::int(32, u64::from(lanes - 1)),
        );
    }
    Constant::int(32, draft.dice.below(lanes as usize) as u64).into()
}

pub(super) fn extract(draft: &mut Draft, vector: Operand) -> Option<Operand> {
    let ty = Some(draft.ty(&vector)).filter(Type::is_vector)?;
    let index = lane(draft, ty.lanes());
    Some(draft.code.push(
        ty.scalar().clone(),
        InstructionKind::ExtractElement { vector, index },
    ))
}

pub(super) fn insert(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let (own, other) = (
        draft.ty(&x),
        Type::vector(draft.dice.pick(&[2, 2, 2, 3, 4]), draft.ty(&x)),
    );
    let (ty, vector, element) = match own.is_vector() {
        true => (own.clone(), x, draft.operand(own.scalar())),
        false => (other.clone(), draft.operand(&other), x),
    };
    let index = lane(draft, ty.lanes());
    Some(draft.code.push(
        ty,
        InstructionKind::InsertElement {
            vector,
            element,
            index,
        },
    ))
}

pub(super) fn shuffle(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let ty = Some(draft.ty(&x)).filter(Type::is_vector)?;
    let (other, sources) = match draft.dice.percent(55) {
        true => (draft.operand(&ty), 2 * ty.lanes()),
        false => (Constant::Poison(ty.clone()).into(), ty.lanes()),
    };
    let lanes = draft.dice.pick(&[ty.lanes(), ty.lanes(), 2, 4]);
    let mask = (0..lanes)
        .map(|_| Some(draft.dice.below(sources as usize) as u32).filter(|_| !draft.dice.percent(4)))
        .collect();
    Some(draft.code.shuffle(x, other, mask))
}

/// An operation that is defined on all operands of the type of `like`.
pub(super) fn arithmetic(draft: &mut Draft, like: &Operand) -> BinaryOp {
    use BinaryOp::*;
    match draft.ty(like).is_float() {
        true => draft.dice.pick(&[FAdd, FSub, FMul, FAdd, FSub, FMul, FDiv]),
        false => draft.dice.pick(&[Add, Sub, Mul, And, Or, Xor]),
    }
}

/// Arithmetic on two values of one type.
pub(super) fn combine(draft: &mut Draft, a: Operand, b: Operand) -> Operand {
    let op = arithmetic(draft, &a);
    let (a, b) = draft.either_order(a, b);
    draft.code.binary(op, a, b)
}
