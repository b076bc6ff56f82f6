//! Constants that folds and encodings treat specially.

use negzero_ir::{Constant, FloatKind, Type};

use super::dice::Dice;
use super::table::What;

/// Gives the bits of a float. The sign is drawn afterwards.
pub(super) type Recipe = fn(&mut Dice, FloatKind) -> u64;

pub(super) fn bits_of(kind: FloatKind, value: f64) -> u64 {
    Constant::float(kind, value).bits().unwrap_or(0)
}

pub(super) fn inline(dice: &mut Dice, kind: FloatKind) -> u64 {
    bits_of(kind, dice.pick(&[1.0, 1.0, 2.0, 0.5, 4.0]))
}

/// The hardware's inline constant, which in double precision is not the nearest value.
pub(super) fn inverse_two_pi(kind: FloatKind) -> u64 {
    bits_of(kind, f64::from_bits(0x3fc4_5f30_6dc9_c882))
}

pub(super) fn nearly_inline(dice: &mut Dice, kind: FloatKind) -> u64 {
    let exact = if dice.percent(25) {
        inverse_two_pi(kind)
    } else {
        inline(dice, kind)
    };
    match dice.below(4) {
        0 => exact - 1,
        1 => exact + 1,
        // The pattern that is inline in another format, and those of the inline integers.
        2 => {
            let other = dice.pick(FloatKind::ALL);
            inline(dice, other)
        }
        _ => dice.pick(&[64, 65, -16, -17, -1i64]) as u64,
    }
}

pub(super) fn nan(dice: &mut Dice, kind: FloatKind) -> u64 {
    let (quiet, infinity) = (kind.quiet_nan(), kind.infinity());
    dice.pick(&[
        quiet,
        quiet,
        quiet | 1,
        infinity | 1,
        quiet - 1,
        kind.sign_mask() - 1,
    ])
}

pub(super) fn extreme(dice: &mut Dice, kind: FloatKind) -> u64 {
    let normal = 1 << kind.fraction_bits();
    dice.pick(&[normal, 1, normal - 1, normal / 2, kind.infinity() - 1])
}

pub(super) fn power_of_two(dice: &mut Dice, kind: FloatKind) -> u64 {
    let bias = (1 << (kind.exponent_bits() - 1)) - 1;
    let exponent = match dice.percent(50) {
        false => bias - 8 + dice.below(20),
        true => [1 + dice.below(2 * bias), 1, 2 * bias, 2 * bias - 1][dice.below(4)],
    };
    (exponent as u64) << kind.fraction_bits()
}

/// Values at the ends of integer types and narrower formats, and ties in them.
pub(super) fn boundary(dice: &mut Dice, kind: FloatKind) -> u64 {
    let two = |exponent| 2f64.powi(exponent);
    let values = [
        3.0,
        1.5,
        0.1,
        127.0,
        255.0,
        32767.0,
        65504.0,
        65520.0,
        65535.0,
        two(23),
        two(24),
        two(31),
        two(32),
        two(52),
        two(63),
        two(-14),
        two(-24),
        two(-126),
        1.0 + two(-11),
        1.0 + two(-8),
    ];
    bits_of(kind, dice.pick(&values))
}

fn float(dice: &mut Dice, kind: FloatKind) -> u64 {
    let recipe = dice.row(|what| {
        if let What::Constant(recipe) = what {
            Some(recipe)
        } else {
            None
        }
    });
    let bits = recipe.map_or(0, |recipe| recipe(dice, kind));
    if dice.percent(40) {
        bits ^ kind.sign_mask()
    } else {
        bits
    }
}

fn integer(dice: &mut Dice, width: u32) -> u64 {
    let sign = 1u64 << (width.min(64) - 1);
    let same_width = FloatKind::ALL
        .iter()
        .copied()
        .filter(|kind| kind.bits() == width);
    match (dice.below(10), dice.pick_any(same_width)) {
        (0..=2, _) => dice.pick(&[sign, sign - 1, sign, sign - 1, 0, 1, u64::MAX]),
        (3..=4, _) => dice.pick(&[
            0xff,
            0xffff,
            0x8000,
            0x7fff,
            0xffff_0000,
            0x8000_8000,
            0x7fff_7fff,
            0x8000_0000,
        ]),
        (5, _) => dice.pick(&[127, 128, -126, -149, -150, 15, -24, 1023, -1074, 65536i64]) as u64,
        (6..=7, Some(kind)) => float(dice, kind),
        (8, _) => dice.bits(),
        _ => (dice.below(82) as u64).wrapping_sub(17),
    }
}

/// A constant whose lanes come from `lane`. They are mostly all the same.
pub(super) fn with_lanes(dice: &mut Dice, ty: &Type, lane: impl Fn(&mut Dice) -> u64) -> Constant {
    let first = lane(dice);
    if !ty.is_vector() || !dice.percent(40) {
        return Constant::splat_bits(ty, first);
    }
    let lanes = (0..ty.lanes()).map(|index| {
        let bits = match (dice.below(3), ty.float_kind()) {
            _ if index == 0 => first,
            (0, Some(kind)) => first ^ kind.sign_mask(),
            _ => lane(dice),
        };
        Constant::splat_bits(ty.scalar(), bits)
    });
    Constant::Aggregate(ty.clone(), lanes.collect())
}

/// A constant of an integer or float type.
pub(super) fn any(dice: &mut Dice, ty: &Type) -> Constant {
    with_lanes(dice, ty, |dice| match ty.float_kind() {
        Some(kind) => float(dice, kind),
        None => integer(dice, ty.scalar().bits()),
    })
}

/// A shift amount that is in range.
pub(super) fn shift_amount(dice: &mut Dice, ty: &Type) -> Constant {
    let width = ty.scalar().bits() as usize;
    with_lanes(dice, ty, |dice| {
        let any = dice.below(width);
        (dice.pick(&[width / 2, width - 1, 16, 8, 24, 1, any, any]) % width) as u64
    })
}

/// The constant with one lane or all of them changed a little: in sign, or by one unit.
pub(super) fn nudged(dice: &mut Dice, constant: &Constant) -> Constant {
    let (ty, mut lanes) = (constant.ty(), constant.leaves());
    let only = dice.percent(50).then(|| dice.below(lanes.len()));
    let sign = 1 << (ty.scalar().bits().min(64) - 1);
    let step = dice.pick(&[sign, sign, 1, u64::MAX]);
    for (_, lane) in lanes
        .iter_mut()
        .enumerate()
        .filter(|lane| only.is_none_or(|only| only == lane.0))
    {
        *lane = Constant::splat_bits(ty.scalar(), lane.bits().unwrap_or(0).wrapping_add(step));
    }
    if ty.is_vector() {
        Constant::Aggregate(ty, lanes)
    } else {
        lanes.remove(0)
    }
}

/// `undef`, or less often poison, which leaves little to check once it has spread.
pub(super) fn undefined(dice: &mut Dice, ty: &Type) -> Constant {
    match dice.percent(20) {
        true => Constant::Poison(ty.clone()),
        false => Constant::Undef(ty.clone()),
    }
}
