//! The three helpers of the division sequence.
//!
//! `v_div_scale` moves the operands into a range where refining a reciprocal is safe, `v_div_fmas`
//! takes the last step and scales back, and `v_div_fixup` handles zeros, infinities and NaNs.

use negzero_term::{Class, FloatOp, Format, Graph, Rounding, Term};

use super::float::{bits, exponent_field, first_match, integer, nan};

/// The power of two by which the division helpers keep an f32 or f64 quotient in range.
fn division_scale(format: Format) -> i32 {
    if format == Format::F64 { 128 } else { 64 }
}

/// `x`, which is the denominator or the numerator, scaled for a division, and the one-bit flag
/// that tells [`div_fmas`] to scale the quotient back.
pub fn div_scale(
    g: &Graph,
    format: Format,
    x: Term,
    denominator: Term,
    numerator: Term,
) -> (Term, Term) {
    let [x, denominator, numerator] = [x, denominator, numerator].map(|t| g.number_in(format, t));
    let (far, huge) = match format {
        Format::F64 => (768, 2045),
        _ => (96, 253),
    };
    let [below, above] = [denominator, numerator].map(|t| exponent_field(g, format, t));
    let gap = g.sub(above, below);
    let large_quotient = g.sle(integer(g, far), gap);
    let small_quotient = g.sle(gap, integer(g, -far));
    let denormal = g.equals(below, 0);
    let huge = g.ule(integer(g, huge), below);
    let tiny = g.ule(above, integer(g, format.fraction_bits() as i32 + 1));

    let is_denominator = g.eq(x, denominator);
    let step = |times: i32| integer(g, times * division_scale(format));
    let either = |own, other| g.ite(is_denominator, step(own), step(other));
    let rows = [
        (large_quotient, either(1, 0)),
        (denormal, step(1)),
        (g.and(huge, small_quotient), either(-1, 0)),
        (huge, step(-1)),
        (small_quotient, either(0, 1)),
        (tiny, step(1)),
    ];
    let scaled = g.nearest(FloatOp::Scale, format, &[x, first_match(g, &rows, step(0))]);
    let zero = g.or(g.is_zero(format, denominator), g.is_zero(format, numerator));
    // A denormal denominator never gives a small quotient, so the rows between change nothing.
    let flag = g.or(large_quotient, small_quotient);
    (g.ite(zero, nan(g, format), scaled), flag)
}

/// `a * b + c`, scaled back where the one-bit `flag` is set, and rounded once.
pub fn div_fmas(
    g: &Graph,
    format: Format,
    rounding: Rounding,
    [a, b, c]: [Term; 3],
    flag: Term,
) -> Term {
    if g.value(flag) == Some(0) {
        return g.float(FloatOp::Fma, format, rounding, &[a, b, c]);
    }
    let large = g.ult(integer(g, format.bias()), exponent_field(g, format, c));
    let by = division_scale(format);
    let scale = g.ite(large, integer(g, by), integer(g, -by));
    let scale = g.ite(flag, scale, integer(g, 0));
    g.float(FloatOp::ScaledFma, format, rounding, &[a, b, c, scale])
}

/// The quotient with its sign, or what a division gives in its special cases.
pub fn div_fixup(g: &Graph, format: Format, rounding: Rounding, operands: [Term; 3]) -> Term {
    let [quotient, denominator, numerator] = operands.map(|t| g.number_in(format, t));
    let sign = g.xor(g.sign(denominator), g.sign(numerator));
    let [nans, zeros, infinities] = [Class::Nan, Class::Zero, Class::Infinite]
        .map(|class| [denominator, numerator].map(|t| g.is(class, format, t)));
    let invalid = g.any([g.any(nans), g.all(zeros), g.all(infinities)]);
    let underflows = if format == Format::F16 {
        g.bool(false)
    } else {
        let [below, above] = [denominator, numerator].map(|t| exponent_field(g, format, t));
        let lowest = -format.bias() - format.fraction_bits() as i32;
        g.slt(g.sub(above, below), integer(g, lowest))
    };
    let overflows = g.or(g.is_infinite(format, quotient), g.is_nan(format, quotient));
    let (outward, inward) = match rounding {
        Rounding::Up => (g.not(sign), sign),
        Rounding::Down => (sign, g.not(sign)),
        _ => (g.bool(false), g.bool(rounding == Rounding::TowardZero)),
    };
    let [zero, least, most, infinity] =
        [0, 1, format.infinity() - 1, format.infinity()].map(|value| bits(g, format, value));
    let rows = [
        (g.or(zeros[0], infinities[1]), infinity),
        (g.or(infinities[0], zeros[1]), zero),
        (underflows, g.ite(outward, least, zero)),
        (overflows, g.ite(inward, most, infinity)),
    ];
    let signed = g.with_sign(first_match(g, &rows, quotient), sign);
    g.ite(invalid, nan(g, format), signed)
}
