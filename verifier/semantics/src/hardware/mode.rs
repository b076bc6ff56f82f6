//! The fields of the MODE register, and what its rounding fields and FP16_OVFL do to a result.

use negzero_term::{Format, Graph, Rounding, Term};

pub(crate) const DENORMALS: u32 = 4;
pub(crate) const DX10_CLAMP: u32 = 8;
pub(crate) const IEEE: u32 = 9;
/// On gfx1250: two bits each for the destination and for three sources.
pub(crate) const VGPR_BANKS: u32 = 12;
pub(crate) const FP16_OVERFLOW: u32 = 23;

/// The directions, by their numbers in a rounding field.
pub(crate) const DIRECTIONS: [Rounding; 4] = [
    Rounding::NearestEven,
    Rounding::Up,
    Rounding::Down,
    Rounding::TowardZero,
];

/// Which of a pair of fields governs a format: the first is f32's, and the second f64's and f16's.
pub(crate) fn field_of(format: Format) -> usize {
    usize::from(matches!(format, Format::F16 | Format::F64))
}

pub(crate) fn rounding_fields(g: &Graph, mode: Term) -> [Term; 2] {
    [0, 2].map(|low| g.extract(mode, low, 2))
}

/// What `rounded` gives in the direction that a rounding field holds.
pub(crate) fn by_rounding(
    g: &Graph,
    field: Term,
    mut rounded: impl FnMut(Rounding) -> Term,
) -> Term {
    if let Some(number) = g.value(field) {
        return rounded(DIRECTIONS[number as usize]);
    }
    let [nearest, up, down, zero] = DIRECTIONS.map(rounded);
    let pick = |bit, set, clear| g.ite(g.bit(field, bit), set, clear);
    pick(1, pick(0, zero, down), pick(0, up, nearest))
}

/// One of two MODE values, chosen bit by bit so that the bits they share stay constant.
pub(crate) fn select(g: &Graph, condition: Term, then: Term, otherwise: Term) -> Term {
    if then == otherwise {
        return then;
    }
    let bits = (0..32).map(|at| g.ite(condition, g.bit(then, at), g.bit(otherwise, at)));
    g.join(&bits.collect::<Vec<_>>())
}

/// A 16-bit `result` where FP16_OVFL `applies`: the largest number in place of an overflow. An
/// infinity stays if it comes from an operand that is not finite, or from a pole at zero.
pub(crate) fn saturated(
    g: &Graph,
    applies: Term,
    (format, result): (Format, Term),
    operands: &[(Format, Term)],
) -> Term {
    if format.width() != 16 || g.value(applies) == Some(0) {
        return result;
    }
    let explains = |(at, &(format, x)): (usize, &(Format, Term))| {
        let is_pole = g.and(g.bool(at < 2), g.is_zero(format, x));
        g.any([g.is_nan(format, x), g.is_infinite(format, x), is_pole])
    };
    let is_exact = g.any(operands.iter().enumerate().map(explains));
    let overflows = g.all([applies, g.is_infinite(format, result), g.not(is_exact)]);
    let largest = g.with_sign(g.constant(16, format.infinity() - 1), g.sign(result));
    g.ite(overflows, largest, result)
}
