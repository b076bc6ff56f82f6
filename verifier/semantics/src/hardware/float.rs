//! The float instructions that are not plain IEEE 754 operations.
//!
//! These are `fract`, `frexp`, minimum, maximum and median, the legacy product, and the limits
//! around the approximate functions. Where the sources about a chip disagree, a
//! [`Fact`] picks among the candidates, so that a verdict holds for each.

use negzero_term::{Class, FloatOp, Format, Graph, Rounding, Term};

use super::approximate::{self, Function};
use crate::fact::Fact;

pub(super) fn bits(g: &Graph, format: Format, bits: u64) -> Term {
    g.constant(format.width(), bits)
}

pub(super) fn nan(g: &Graph, format: Format) -> Term {
    bits(g, format, format.nan())
}

/// The first value whose condition holds, or else `otherwise`.
pub fn first_match(g: &Graph, rows: &[(Term, Term)], otherwise: Term) -> Term {
    (rows.iter().rev()).fold(otherwise, |rest, &(test, value)| g.ite(test, value, rest))
}

/// The biased exponent, as 32 bits.
pub(super) fn exponent_field(g: &Graph, format: Format, float: Term) -> Term {
    let float = g.without_payload(format, float);
    let field = g.extract(float, format.fraction_bits(), format.exponent_bits());
    g.zext(field, 32)
}

pub(super) fn integer(g: &Graph, value: i32) -> Term {
    g.constant(32, value as u64)
}

/// `x - floor(x)`, kept below one. gfx6's is `faulty`, in ways that no source pins down.
pub fn fract(g: &Graph, format: Format, rounding: Rounding, faulty: bool, x: Term) -> Term {
    let floor = g.float(FloatOp::Integral, format, Rounding::Down, &[x]);
    let difference = |rounding| {
        let difference = g.float(FloatOp::Add, format, rounding, &[x, g.fneg(floor)]);
        // Rounding down would make the fraction of an integer -0.
        if rounding == Rounding::Down {
            g.fabs(difference)
        } else {
            difference
        }
    };
    let cap = bits(g, format, format.one() - 1);
    let capped = |value| g.ite(g.fless(format, cap, value), cap, value);
    if !faulty {
        return capped(difference(rounding));
    }
    let truncates = Fact::FractTruncates.term(g);
    let finite = g.ite(
        truncates,
        difference(Rounding::TowardZero),
        difference(rounding),
    );
    let is_capped = Fact::FractStaysBelowOne.term(g);
    let choice = Fact::FractOfInfinity.term(g);
    let candidates = [bits(g, format, 0), cap, g.without_payload(format, x)];
    let candidates = [0, 1, 2].map(|at| (g.equals(choice, at as u64 + 1), candidates[at]));
    g.ite(
        g.is_infinite(format, x),
        first_match(g, &candidates, nan(g, format)),
        g.ite(is_capped, capped(finite), finite),
    )
}

/// What `frexp` needs: whether `x` is its own mantissa, `x` scaled to be normal, and the scale.
fn normalised(g: &Graph, format: Format, x: Term) -> (Term, Term, Term) {
    let x = g.without_payload(format, x);
    let special = [Class::Nan, Class::Infinite, Class::Zero].map(|class| g.is(class, format, x));
    let denormal = g.is(Class::Denormal, format, x);
    let shift = format.fraction_bits() as i32;
    let factor = g.number(format, 2f64.powi(shift));
    let normal = g.ite(denormal, g.nearest(FloatOp::Mul, format, &[x, factor]), x);
    let scale = g.ite(denormal, integer(g, shift), integer(g, 0));
    (g.any(special), normal, scale)
}

/// The mantissa, of magnitude in [0.5, 1). Zeros, infinities and NaNs stay as they are.
pub fn frexp_mant(g: &Graph, format: Format, x: Term) -> Term {
    let (special, normal, _) = normalised(g, format, x);
    let half = g.constant(format.exponent_bits(), format.bias() as u64 - 1);
    let mantissa = g.insert(normal, format.fraction_bits(), half);
    g.ite(special, g.without_payload(format, x), mantissa)
}

/// The 32-bit exponent that goes with [`frexp_mant`]; 0 for zeros, infinities and NaNs.
pub fn frexp_exp(g: &Graph, format: Format, x: Term) -> Term {
    let (special, normal, scale) = normalised(g, format, x);
    let biased = g.sub(exponent_field(g, format, normal), scale);
    let exponent = g.offset(biased, (1 - format.bias()).into());
    g.ite(special, integer(g, 0), exponent)
}

/// Which of two numbers is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extreme {
    Min,
    Max,
}

/// The smaller or larger operand, with -0 below +0. A lone NaN loses.
pub fn extreme(g: &Graph, format: Format, which: Extreme, a: Term, b: Term) -> Term {
    let [a, b] = [a, b].map(|operand| g.without_payload(format, operand));
    // The number does not depend on the order, so both orders become one node.
    let (a, b) = (a.min(b), a.max(b));
    let (beats, wins_tie) = match which {
        Extreme::Min => (g.fless(format, a, b), g.sign(a)),
        Extreme::Max => (g.fless(format, b, a), g.sign(b)),
    };
    let tie = g.and(g.fequal(format, a, b), wins_tie);
    g.ite(g.any([beats, tie, g.is_nan(format, b)]), a, b)
}

/// [`extreme`] for the smaller operand.
pub fn min(g: &Graph, format: Format, a: Term, b: Term) -> Term {
    extreme(g, format, Extreme::Min, a, b)
}

/// [`extreme`] for the larger operand.
pub fn max(g: &Graph, format: Format, a: Term, b: Term) -> Term {
    extreme(g, format, Extreme::Max, a, b)
}

/// What differs among the median instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MedianRules {
    /// A signalling NaN makes a minimum NaN, as it does with MODE's IEEE bit before gfx12.
    pub signalling_wins: bool,
    /// Before gfx10 nobody has measured whether the median tells -0 from +0.
    pub zeros_unconfirmed: bool,
}

/// The median, or with any NaN `min(min(a, b), c)`.
pub fn med3(g: &Graph, format: Format, rules: MedianRules, operands: [Term; 3]) -> Term {
    let [a, b, c] = operands;
    let spoiled = |operands: &[Term], value| {
        if !rules.signalling_wins {
            return value;
        }
        let signalling = operands.iter().map(|&x| g.is_signalling(format, x));
        g.ite(g.any(signalling), nan(g, format), value)
    };
    let (low, high) = (min(g, format, a, b), max(g, format, a, b));
    let smallest = spoiled(&[c], min(g, format, spoiled(&[a, b], low), c));
    let mut median = max(g, format, low, min(g, format, high, c));
    if rules.zeros_unconfirmed {
        // The manual drops the first operand that compares equal to the largest.
        let largest = max(g, format, high, c);
        let rows = [(a, b), (b, a)]
            .map(|(x, other)| (g.fequal(format, largest, x), max(g, format, other, c)));
        let differs = g.and(Fact::MedianEquatesZeros.term(g), g.is_zero(format, largest));
        median = g.ite(differs, first_match(g, &rows, high), median);
    }
    let any_nan = g.any(operands.map(|x| g.is_nan(format, x)));
    g.ite(any_nan, smallest, median)
}

/// `median`, on hardware whose IEEE bit is off. For a NaN as the third operand the manuals give
/// the lesser of the others, and LLVM's constant folder the greater.
pub(crate) fn med3_outside_ieee_mode(
    g: &Graph,
    format: Format,
    [a, b, c]: [Term; 3],
    median: Term,
) -> Term {
    let differs = g.and(Fact::MedianTakesMaximum.term(g), g.is_nan(format, c));
    g.ite(differs, max(g, format, a, b), median)
}

/// The f32 product, or +0 if either factor is a zero.
pub fn mul_legacy(g: &Graph, rounding: Rounding, a: Term, b: Term) -> Term {
    let format = Format::F32;
    g.ite(
        g.or(g.is_zero(format, a), g.is_zero(format, b)),
        bits(g, format, 0),
        g.float(FloatOp::Mul, format, rounding, &[a, b]),
    )
}

/// `v_sin` or `v_cos` of an angle in turns. Before gfx9 the domain is `limited` to [-256, 256].
pub fn trigonometric(
    g: &Graph,
    function: Function,
    format: Format,
    limited: bool,
    x: Term,
) -> Term {
    let x = g.without_payload(format, x);
    let value = approximate::instruction(g, function, format, x);
    if !limited {
        return value;
    }
    let far = g.fless(format, g.number(format, 256.0), g.fabs(x));
    let outside = g.and(far, g.not(g.is_infinite(format, x)));
    let fixed = match function {
        Function::Cos => g.number(format, 1.0),
        // No source gives this zero's sign, and LLVM relies on the sine being odd.
        _ => g.with_sign(bits(g, format, 0), g.sign(x)),
    };
    g.ite(outside, fixed, value)
}

/// What an approximate instruction gives for `x`, without the flushing that MODE asks for.
pub fn approximation(
    g: &Graph,
    function: Function,
    format: Format,
    limited_angles: bool,
    x: Term,
) -> Term {
    let flushes = match format {
        Format::BF16 => Fact::BfloatFunctionsFlush.term(g),
        _ => g.bool(approximate::always_flushes(function, format)),
    };
    let x = g.flushed(format, x, flushes);
    let value = match function {
        Function::Sin | Function::Cos => trigonometric(g, function, format, limited_angles, x),
        _ => approximate::instruction(g, function, format, x),
    };
    g.flushed(format, value, flushes)
}

/// `x` with every NaN made the same, so that an unknown function neither reads nor makes payloads.
pub(super) fn any_nan_alike(g: &Graph, format: Format, x: Term) -> Term {
    g.ite(
        g.is_nan(format, x),
        nan(g, format),
        g.without_payload(format, x),
    )
}
