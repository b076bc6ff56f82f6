//! Numbers to and from the narrow formats. What a NaN or an overflow becomes is left to the caller.

use negzero_term::{FloatOp, Format, Graph, NarrowFormat, Rounding, Specials, Term, mask};

const SINGLE: Format = Format::F32;

/// The f32 that a code stands for.
pub(crate) fn widened(g: &Graph, format: NarrowFormat, code: Term) -> Term {
    let (bits, top) = (format.magnitude_bits(), format.largest());
    let magnitude = g.extract(code, 0, bits);
    let placed = g.insert(g.constant(32, 0), 23 - format.fraction_bits(), magnitude);
    let factor = g.number(SINGLE, 2f64.powi(SINGLE.bias() - format.bias()));
    let mut size = g.nearest(FloatOp::Mul, SINGLE, &[placed, factor]);
    if format.specials() == Specials::Ieee {
        size = g.ite(
            g.equals(magnitude, top + 1),
            g.constant(32, SINGLE.infinity()),
            size,
        );
    }
    let is_negative = g.and(g.bool(format.is_signed()), g.sign(code));
    g.ite(
        is_nan(g, format, code),
        g.constant(32, SINGLE.nan()),
        g.with_sign(size, is_negative),
    )
}

pub(crate) fn is_nan(g: &Graph, format: NarrowFormat, code: Term) -> Term {
    let (bits, top) = (format.magnitude_bits(), format.largest());
    let exceeds = |limit| g.ult(g.constant(bits, limit), g.extract(code, 0, bits));
    match format.specials() {
        Specials::Ieee => exceeds(top + 1),
        Specials::TopIsNan => exceeds(top),
        Specials::NegativeZeroIsNan => g.equals(code, top + 1),
        Specials::None => g.bool(false),
    }
}

/// The f32 that an E8M0 code stands for.
pub(crate) fn power_of_two(g: &Graph, code: Term) -> Term {
    let normal = g.insert(g.constant(32, 0), 23, code);
    let number = g.ite(g.equals(code, 0), g.number(SINGLE, 2f64.powi(-127)), normal);
    g.ite(g.equals(code, 0xff), g.constant(32, SINGLE.nan()), number)
}

/// The NaN of a format that takes its sign and fraction from `bits`, as far as it has a choice.
pub(crate) fn nan_like(g: &Graph, format: NarrowFormat, bits: Term) -> Term {
    let (top, fraction) = (format.largest(), format.fraction_bits());
    let magnitude = |code| g.constant(format.magnitude_bits(), code);
    match format.specials() {
        Specials::Ieee => {
            let payload = g.extract(bits, 0, fraction);
            let payload = g.ite(
                g.equals(payload, 0),
                g.constant(fraction, 1 << (fraction - 1)),
                payload,
            );
            g.concat(g.sign(bits), g.insert(magnitude(top + 1), 0, payload))
        }
        Specials::TopIsNan => g.insert(bits, 0, magnitude(top + 1)),
        Specials::NegativeZeroIsNan => g.constant(format.width(), top + 1),
        Specials::None => bits,
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Fixed(Rounding),
    /// The top of these 32 bits is added to what an f32 would lose, which is then cut off.
    Stochastic(Term),
}

/// A number that is no NaN, rounded to a narrow format.
pub(crate) struct Narrowed {
    format: NarrowFormat,
    pub is_negative: Term,
    /// Whether it is infinite, or rounds to more than the largest number.
    pub overflows: Term,
    magnitude: Term,
}

impl Narrowed {
    /// `float` is an f32 or an f64.
    pub fn new(
        g: &Graph,
        (from, float): (Format, Term),
        format: NarrowFormat,
        direction: Direction,
    ) -> Narrowed {
        let (width, places) = (from.width(), from.fraction_bits());
        let number = |value: i64| g.constant(width, value as u64);
        let field = g.zext(g.extract(float, places, from.exponent_bits()), width);
        let hidden = g.not(g.equals(field, 0));
        let significand = g.zext(g.concat(hidden, g.extract(float, 0, places)), width);
        // One less than the result's exponent field, since the hidden bit adds one to that.
        let exponent = g.offset(
            g.ite(hidden, field, number(1)),
            (format.bias() - from.bias() - 1).into(),
        );
        let is_denormal = g.sign(exponent);
        let shift = g.ite(is_denormal, g.neg(exponent), number(0));
        let kept = g.lshr(significand, shift);
        let is_sticky = g.ne(g.shl(kept, shift), significand);
        let exponent = g.ite(is_denormal, number(0), exponent);
        let exact = g.add(g.shl(exponent, number(places.into())), kept);

        let (lost, is_negative) = (places - format.fraction_bits(), g.sign(float));
        let (half, all) = (1 << (lost - 1), number(mask(lost) as i64));
        let sticky = g.or(exact, g.zext(is_sticky, width));
        let sum = match direction {
            Direction::Fixed(Rounding::NearestEven) => g.add(
                g.offset(sticky, half - 1),
                g.zext(g.bit(exact, lost), width),
            ),
            Direction::Fixed(Rounding::NearestAway) => g.offset(exact, half),
            Direction::Fixed(Rounding::Up) => g.add(sticky, g.ite(is_negative, number(0), all)),
            Direction::Fixed(Rounding::Down) => g.add(sticky, g.ite(is_negative, all, number(0))),
            Direction::Fixed(Rounding::TowardZero) => exact,
            Direction::Stochastic(random) => {
                let bits = 23 - format.fraction_bits();
                g.add(
                    exact,
                    g.insert(number(0), lost - bits, g.extract(random, 32 - bits, bits)),
                )
            }
        };
        let code = g.lshr(sum, number(lost.into()));
        Narrowed {
            format,
            is_negative,
            overflows: g.or(
                g.is_infinite(from, float),
                g.ult(number(format.largest() as i64), code),
            ),
            magnitude: g.zext(code, format.magnitude_bits()),
        }
    }

    pub fn is_zero(&self, g: &Graph) -> Term {
        g.and(g.not(self.overflows), g.equals(self.magnitude, 0))
    }

    /// The code. An overflow is the largest number where it `saturates`, and else the infinity or
    /// the NaN that comes next. A format with neither always saturates.
    pub fn code(&self, g: &Graph, saturates: Term) -> Term {
        let (format, bits) = (self.format, self.format.magnitude_bits());
        let saturates = g.or(saturates, g.bool(format.specials() == Specials::None));
        let [largest, next] = [0, 1].map(|step| g.constant(bits, format.largest() + step));
        let magnitude = g.ite(
            self.overflows,
            g.ite(saturates, largest, next),
            self.magnitude,
        );
        match format.specials() {
            _ if !format.is_signed() => magnitude,
            Specials::NegativeZeroIsNan => {
                let is_nan = g.and(self.overflows, g.not(saturates));
                g.concat(
                    g.ite(g.equals(magnitude, 0), is_nan, self.is_negative),
                    magnitude,
                )
            }
            _ => g.concat(self.is_negative, magnitude),
        }
    }
}
