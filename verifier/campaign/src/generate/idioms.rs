//! Sequences that backends match as a whole. Each is built exactly, and mutated afterwards.

use negzero_ir::BinaryOp::*;
use negzero_ir::Intrinsic::*;
use negzero_ir::{CastOp, Constant, FloatKind, FloatPredicate, Intrinsic, Operand, Type};

use super::draft::Draft;
use super::{constants, steps};

/// A minimum and the maximum of the same family.
fn extremes(draft: &mut Draft) -> (Intrinsic, Intrinsic) {
    let families = [
        (MinNum, MaxNum),
        (MinNum, MaxNum),
        (Minimum, Maximum),
        (MinimumNum, MaximumNum),
    ];
    draft.dice.pick(&families)
}

/// One arithmetic operation on `x`, with the other operands from `other`.
fn arithmetic(
    draft: &mut Draft,
    x: Operand,
    mut other: impl FnMut(&mut Draft) -> Operand,
) -> Operand {
    match draft.dice.below(12) {
        0..=4 => {
            let other = other(draft);
            let (a, b) = draft.either_order(x, other);
            draft.code.binary(
                draft
                    .dice
                    .pick(&[FAdd, FAdd, FSub, FSub, FMul, FMul, FMul, FDiv]),
                a,
                b,
            )
        }
        5..=8 => {
            let intrinsic = draft
                .dice
                .pick(&[Fma, Fma, Fma, FMulAdd, FMulAdd, AmdFmed3]);
            let (b, c) = (other(draft), other(draft));
            let (a, c) = draft.either_order(x, c);
            draft.apply(intrinsic, [&a, &b, &c])
        }
        9..=10 => {
            let ((min, max), b) = (extremes(draft), other(draft));
            let intrinsic = draft.dice.pick(&[min, max, min, max, AmdFmulLegacy]);
            draft.apply(intrinsic, [&x, &b])
        }
        _ => {
            let intrinsic = draft.dice.pick(&[
                Canonicalize,
                Floor,
                Ceil,
                Trunc,
                Rint,
                Round,
                Sqrt,
                AmdRcp,
                AmdSin,
                Sin,
            ]);
            draft.apply(intrinsic, [&x])
        }
    }
}

/// One arithmetic operation on `x` and any other operands.
fn operation(draft: &mut Draft, x: Operand) -> Operand {
    let ty = draft.ty(&x);
    arithmetic(draft, x, |draft| draft.operand(&ty))
}

/// `min(x - floor(x), the value below 1)`, with or without guards for NaN and infinity.
pub(super) fn fract(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let ty = draft.ty(&x);
    let below_one = Constant::splat_bits(&ty, constants::bits_of(ty.float_kind()?, 1.0) - 1);
    let floor = draft.apply(Floor, [&x]);
    let (difference, (min, _)) = (draft.code.binary(FSub, &x, floor), extremes(draft));
    let mut result = draft.apply(min, [&difference, &below_one.into()]);
    let zero = draft.number(&x, 0.0);
    if draft.dice.percent(70) {
        let is_nan = draft.code.fcmp(FloatPredicate::Uno, &x, &zero);
        result = draft.code.select(is_nan, &x, result);
    }
    if draft.dice.percent(35) {
        let (magnitude, infinity) = (draft.apply(Fabs, [&x]), draft.number(&x, f64::INFINITY));
        let is_infinite = draft.code.fcmp(FloatPredicate::Oeq, magnitude, infinity);
        result = draft.code.select(is_infinite, zero, result);
    }
    Some(result)
}

/// A value held between two constants, most often 0 and 1.
pub(super) fn clamp(draft: &mut Draft, mut x: Operand) -> Option<Operand> {
    if draft.dice.percent(50) {
        x = operation(draft, x);
    }
    let (low, high) = draft.dice.pick(&[
        (0.0, 1.0),
        (0.0, 1.0),
        (0.0, 1.0),
        (-1.0, 1.0),
        (2.0, 4.0),
        (-0.0, 8.0),
    ]);
    let (low, high, (min, max)) = (
        draft.number(&x, low),
        draft.number(&x, high),
        extremes(draft),
    );
    let (inner, outer) = match draft.dice.below(5) {
        0..=2 => ((max, low), (min, high)),
        3 => ((min, high), (max, low)),
        _ => return Some(draft.apply(AmdFmed3, [&x, &low, &high])),
    };
    let bounded = draft.apply(inner.0, [&x, &inner.1]);
    Some(draft.apply(outer.0, [&bounded, &outer.1]))
}

/// `max(min(x, y), min(max(x, y), z))`
pub(super) fn median(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let (y, z, (min, max)) = (draft.partner(&x), draft.partner(&x), extremes(draft));
    let (low, high) = (draft.apply(min, [&x, &y]), draft.apply(max, [&x, &y]));
    let capped = draft.apply(min, [&high, &z]);
    Some(draft.apply(max, [&low, &capped]))
}

/// Two minima or maxima in a row, which one instruction can do.
pub(super) fn three_way_extreme(draft: &mut Draft, mut x: Operand) -> Option<Operand> {
    let (min, max) = extremes(draft);
    for _ in 0..2 {
        let (other, intrinsic) = (draft.partner(&x), draft.dice.pick(&[min, max]));
        x = draft.apply(intrinsic, [&x, &other]);
    }
    Some(x)
}

/// A `select` of what was compared, or of its negation.
pub(super) fn compare_and_select(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let y = draft.partner(&x);
    let condition = draft.compare_with(x.clone(), y.clone());
    let negated =
        |draft: &mut Draft, value: Operand| match value.as_constant().map(Constant::leaves) {
            Some(lanes) => draft.number(&value, -lanes[0].to_f64().unwrap_or(0.0)),
            None => draft.code.fneg(value),
        };
    let (a, b) = match draft.dice.below(6) {
        0..=2 => (x, y),
        3 => (negated(draft, x), negated(draft, y)),
        4 => (negated(draft, x.clone()), x),
        _ => (draft.partner(&x), y),
    };
    let (a, b) = draft.either_order(a, b);
    Some(draft.code.select(condition, a, b))
}

/// A `select` of sign operations or constants, feeding something that can take a modifier.
pub(super) fn select_of_signs(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let (condition, mut other) = (draft.condition(&x), draft.partner(&x));
    if other.as_value().is_some() {
        other = draft.with_sign_operation(other);
    }
    let signed = draft.with_sign_operation(x);
    let (a, b) = draft.either_order(signed, other);
    let chosen = draft.code.select(condition, a, b);
    Some(if draft.dice.percent(60) {
        operation(draft, chosen)
    } else {
        draft.with_sign_operation(chosen)
    })
}

/// A sign operation on a result, which may have another use without it.
pub(super) fn negated_operation(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let result = operation(draft, x);
    draft.values.push(result.clone());
    Some(draft.with_sign_operation(result))
}

/// The ways in which programs round by hand.
pub(super) fn rounding(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let (ty, half) = (draft.ty(&x), draft.number(&x, 0.5));
    let rounded = match draft.dice.below(5) {
        0 => {
            let raised = draft.code.binary(FAdd, &x, half);
            draft.apply(Floor, [&raised])
        }
        1 => {
            let away = draft.apply(Copysign, [&half, &x]);
            let raised = draft.code.binary(FAdd, &x, away);
            draft.apply(Trunc, [&raised])
        }
        2 => {
            let large = draft.number(&x, 2f64.powi(ty.float_kind()?.fraction_bits() as i32));
            let raised = draft.code.binary(FAdd, &x, &large);
            draft.code.binary(FSub, raised, large)
        }
        3 => {
            let whole = steps::to_integer(draft, x)?;
            return Some(draft.code.cast(
                draft.dice.pick(&[CastOp::SiToFp, CastOp::UiToFp]),
                whole,
                ty,
            ));
        }
        _ => draft.apply(Floor, [&x]),
    };
    if draft.dice.percent(55) {
        steps::to_integer(draft, rounded)
    } else {
        Some(rounded)
    }
}

/// A format that is wider or narrower than `own`.
fn other_format(draft: &mut Draft, own: FloatKind, wider: bool) -> Option<FloatKind> {
    use FloatKind::*;
    let differs =
        |kind: &FloatKind| kind.bits() != own.bits() && (kind.bits() > own.bits()) == wider;
    draft.dice.pick_any(
        [Single, Single, Single, Single, Half, Half, BFloat, Double]
            .into_iter()
            .filter(differs),
    )
}

/// Extend, operate, and perhaps truncate.
pub(super) fn through_wider(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let narrow = draft.ty(&x);
    let kind = other_format(draft, narrow.float_kind()?, true)?;
    let (wide, extended) = (
        narrow.with_scalar(Type::Float(kind)),
        draft.reformat(x, kind)?,
    );
    let result = arithmetic(draft, extended, |draft| match draft.dice.percent(70) {
        true => {
            let other = draft.variable(&narrow);
            draft.code.cast(CastOp::FpExt, other, wide.clone())
        }
        false => draft.operand(&wide),
    });
    if draft.dice.percent(75) {
        draft.reformat(result, narrow.float_kind()?)
    } else {
        Some(result)
    }
}

/// Operate, truncate, and convert again.
pub(super) fn through_narrower(draft: &mut Draft, mut x: Operand) -> Option<Operand> {
    let kind = other_format(draft, draft.ty(&x).float_kind()?, false)?;
    if draft.dice.percent(40) {
        x = operation(draft, x);
    }
    let narrow = draft.reformat(x, kind)?;
    steps::change_format(draft, narrow)
}

/// Multiplication or division by a power of two, or by one of two.
pub(super) fn scale(draft: &mut Draft, mut x: Operand) -> Option<Operand> {
    let ty = draft.ty(&x);
    let kind = ty.float_kind()?;
    let power = |draft: &mut Draft| {
        let recipe = draft.dice.pick(&[
            constants::inline as constants::Recipe,
            constants::power_of_two,
        ]);
        Operand::from(constants::with_lanes(draft.dice, &ty, |dice| {
            recipe(dice, kind)
        }))
    };
    let mut factor = power(draft);
    match draft.dice.below(5) {
        0 => {}
        1 | 2 => x = operation(draft, x),
        3 => {
            let (condition, other) = (draft.condition(&x), power(draft));
            factor = draft.code.select(condition, factor, other);
        }
        _ => {
            let exponent = draft.variable(&ty.with_scalar(Type::I32));
            factor = draft.apply(Ldexp, [&factor, &exponent]);
        }
    }
    Some(
        draft
            .code
            .binary(draft.dice.pick(&[FMul, FMul, FDiv]), x, factor),
    )
}

/// `1 / x` or `1 / sqrt(x)`, of either sign.
pub(super) fn reciprocal(draft: &mut Draft, mut x: Operand) -> Option<Operand> {
    if draft.dice.percent(40) {
        x = draft.apply(Sqrt, [&x]);
    }
    let one = draft.dice.pick(&[1.0, -1.0]);
    Some(draft.code.binary(FDiv, draft.number(&x, one), x))
}

/// A product, or a doubling, and then a sum.
pub(super) fn multiply_add(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let product = if draft.dice.percent(20) {
        draft.code.binary(FAdd, &x, &x)
    } else {
        steps::binary(draft, FMul, x)
    };
    let op = draft.dice.pick(&[FAdd, FSub]);
    Some(steps::binary(draft, op, product))
}

/// Operations that are a move, a negation or a constant, but for zeros, NaNs or infinities.
pub(super) fn identity(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let sign = draft.dice.pick(&[1.0, -1.0]);
    let (zero, one) = (draft.number(&x, sign * 0.0), draft.number(&x, sign));
    let result = match draft.dice.below(7) {
        0 | 1 => draft.code.binary(FSub, zero, x),
        2 => draft
            .code
            .binary(draft.dice.pick(&[FAdd, FSub, FMul]), x, zero),
        3 => draft.code.binary(draft.dice.pick(&[FMul, FDiv]), x, one),
        4 => draft
            .code
            .binary(draft.dice.pick(&[FSub, FAdd, FDiv]), &x, &x),
        which => {
            let other = draft.partner(&x);
            draft.apply(
                Fma,
                if which == 5 {
                    [&x, &other, &zero]
                } else {
                    [&x, &one, &other]
                },
            )
        }
    };
    Some(if draft.dice.percent(50) {
        operation(draft, result)
    } else {
        result
    })
}

/// Tests for NaN, infinity, zero or denormals, joined so that they can become one class test.
pub(super) fn class_test(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let ty = draft.ty(&x);
    let kind = ty.float_kind()?;
    let test = |draft: &mut Draft| {
        let bound = match draft.dice.below(5) {
            0 => {
                return draft.code.fcmp(
                    draft.dice.pick(&[FloatPredicate::Ord, FloatPredicate::Uno]),
                    &x,
                    &x,
                );
            }
            1 => {
                let mask = steps::class_mask(draft).into();
                return draft
                    .code
                    .call(IsFpClass, ty.with_scalar(Type::I1), vec![x.clone(), mask]);
            }
            _ => draft.dice.pick(&[
                kind.infinity(),
                kind.infinity(),
                0,
                1 << kind.fraction_bits(),
            ]),
        };
        let magnitude = if draft.dice.percent(70) {
            draft.apply(Fabs, [&x])
        } else {
            x.clone()
        };
        draft.compare_with(magnitude, Constant::splat_bits(&ty, bound).into())
    };
    let first = test(draft);
    if draft.dice.percent(30) {
        return Some(first);
    }
    let second = test(draft);
    Some(
        draft
            .code
            .binary(draft.dice.pick(&[And, Or]), first, second),
    )
}

/// The bits of a value as one integer, or as one for each lane.
fn as_integer(draft: &mut Draft, x: Operand) -> Operand {
    let ty = draft.ty(&x);
    let whole = matches!(ty.bits(), 16 | 32 | 64) && draft.dice.percent(70);
    let integer = if whole {
        Type::Int(ty.bits())
    } else {
        ty.with_scalar(Type::Int(ty.scalar().bits()))
    };
    draft.code.bitcast(x, integer)
}

/// A sign operation done on the bits, perhaps under a `select`, in the same or another format.
pub(super) fn sign_bits(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let (own, bits) = (draft.ty(&x), as_integer(draft, x));
    let ty = draft.ty(&bits);
    let top = 1u64 << (ty.scalar().bits() - 1);
    let low = 1u64 << (own.scalar().bits() - 1);
    let (sign, op) = (
        draft
            .dice
            .pick(&[top, top | low, low, top >> (ty.scalar().bits() / 2)]),
        draft.dice.pick(&[Xor, And, Or]),
    );
    let mut result = draft.code.binary(
        op,
        bits,
        Constant::splat_bits(&ty, if op == And { !sign } else { sign }),
    );
    if draft.dice.percent(30) {
        result = steps::select(draft, result)?;
    }
    let result = if draft.dice.percent(25) {
        steps::bitcast(draft, result)?
    } else {
        draft.code.bitcast(result, own)
    };
    Some(if draft.ty(&result).is_float() && draft.dice.percent(60) {
        operation(draft, result)
    } else {
        result
    })
}

/// Part of a value's bits, or a widening of them, taken as a float.
pub(super) fn part_of_bits(draft: &mut Draft, mut x: Operand) -> Option<Operand> {
    if draft.ty(&x).is_float() && draft.dice.percent(50) {
        x = draft.with_sign_operation(x);
    }
    let (mut bits, kind) = (as_integer(draft, x), draft.format());
    let own = draft.ty(&bits);
    let ty = own.with_scalar(Type::Int(kind.bits()));
    let by = Constant::splat_bits(&own, own.scalar().bits().saturating_sub(kind.bits()).into());
    if ty.bits() < own.bits() && draft.dice.percent(65) {
        bits = draft
            .code
            .binary(draft.dice.pick(&[LShr, LShr, AShr]), bits, by);
    }
    bits = steps::resize_to(draft, bits, ty.clone());
    if ty.bits() >= own.bits() && draft.dice.percent(65) {
        bits = steps::binary(draft, Shl, bits);
    }
    let float = draft.code.bitcast(bits, ty.with_scalar(Type::Float(kind)));
    match draft.dice.below(4) {
        0 => Some(operation(draft, float)),
        1 => Some(draft.with_sign_operation(float)),
        2 => steps::copysign(draft, float),
        _ => steps::change_format(draft, float),
    }
}

/// Two scalars, with their own sign operations, as one vector that is then used.
pub(super) fn pack(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let mut ty = draft.ty(&x);
    let mut lanes = match ty.is_vector() {
        true => [0, 1].map(|_| {
            draft
                .code
                .extract_element(&x, draft.dice.below(ty.lanes() as usize) as u32)
        }),
        false => [draft.operand(&ty), x],
    };
    let narrows = ty.scalar().bits() > 16 && draft.dice.percent(50);
    ty = if narrows {
        draft.dice.pick(&[Type::F16, Type::BF16])
    } else {
        ty.scalar().clone()
    };
    for lane in &mut lanes {
        if narrows {
            *lane = draft.code.cast(CastOp::FpTrunc, &*lane, ty.clone());
        }
        if draft.dice.percent(40) {
            *lane = draft.with_sign_operation(lane.clone());
        }
    }
    let pair = draft.code.gather(Type::vector(2, ty), lanes.to_vec());
    if draft.dice.percent(35) {
        steps::bitcast(draft, pair)
    } else {
        Some(operation(draft, pair))
    }
}

/// A byte or another field of an integer, converted to a float.
pub(super) fn byte_to_float(draft: &mut Draft, x: Operand) -> Option<Operand> {
    let (ty, op) = (draft.ty(&x), draft.dice.pick(&[LShr, LShr, AShr, Shl]));
    let shifted = steps::binary(draft, op, x);
    let mask = Constant::splat_bits(&ty, draft.dice.pick(&[0xff, 0xff, 0xffff, 0x1ff]));
    let field = draft.code.binary(And, shifted, mask);
    steps::to_float(draft, field)
}
