//! Unpacking floats, and rounding and packing them again.

use super::bits::{nonzero, shift_left, shift_right_sticky, sticky_top};
use super::fields::{exponent_field, fraction, is};
use crate::{Class, Format, Graph, Rounding, Term, mask};

/// Builds operations whose result has one format and rounding direction.
#[derive(Clone, Copy)]
pub(super) struct Circuit<'g> {
    pub g: &'g Graph,
    pub format: Format,
    pub rounding: Rounding,
    /// The bits of a signed exponent: enough that no step overflows.
    pub exponent_width: u32,
}

/// A float in pieces. `nan` overrides `infinite`, and both override the digits.
#[derive(Clone, Copy)]
pub(super) struct Number {
    pub nan: Term,
    pub infinite: Term,
    pub sign: Term,
    /// The place of the significand's top bit, with the bias of the result's format.
    pub exponent: Term,
    pub significand: Term,
}

/// Which steps [`Circuit::pack`] needs. Each one left out saves a shifter.
#[derive(Clone, Copy)]
pub(super) struct Needs {
    /// A significand that is not zero may start with zeros while its exponent is over 1.
    pub normalising: bool,
    /// The exponent may be below 1.
    pub underflow: bool,
}

impl Needs {
    pub const BOTH: Needs = Needs {
        normalising: true,
        underflow: true,
    };
    pub const NORMALISING: Needs = Needs {
        normalising: true,
        underflow: false,
    };
}

impl<'g> Circuit<'g> {
    pub fn new(g: &'g Graph, format: Format, rounding: Rounding) -> Circuit<'g> {
        Circuit {
            g,
            format,
            rounding,
            exponent_width: format.exponent_bits() + 3,
        }
    }

    pub fn exponent(&self, value: i32) -> Term {
        self.g.constant(self.exponent_width, value as u64)
    }

    pub fn unpack(&self, from: Format, float: Term) -> Number {
        let g = self.g;
        let field = exponent_field(g, from, float);
        let normal = nonzero(g, field);
        let at_least_one = g.insert(field, 0, g.or(g.bit(field, 0), g.not(normal)));
        Number {
            nan: is(g, Class::Nan, from, float),
            infinite: is(g, Class::Infinite, from, float),
            sign: g.sign(float),
            exponent: g.add(
                g.zext(at_least_one, self.exponent_width),
                self.exponent(self.format.bias() - from.bias()),
            ),
            significand: g.concat(normal, fraction(g, from, float)),
        }
    }

    /// The same number with the zeros at the top of its significand shifted out, but no more of
    /// them than `most`.
    pub fn normalised(&self, number: Number, most: Option<Term>) -> Number {
        let g = self.g;
        let count_width = g.width(number.significand).ilog2() + 1;
        let narrow = |count| g.zext(count, count_width);
        let wide = |count| g.zext(count, self.exponent_width);
        let zeros = narrow(g.leading_zeros(number.significand));
        let shift = most.map_or(zeros, |most| {
            g.ite(g.ult(most, wide(zeros)), narrow(most), zeros)
        });
        Number {
            exponent: g.sub(number.exponent, wide(shift)),
            significand: shift_left(g, number.significand, shift),
            ..number
        }
    }

    /// Whether a magnitude rounds up, given its last kept bit, the first lost bit, and whether
    /// any lower one is set.
    pub fn rounds_up(&self, sign: Term, odd: Term, half: Term, sticky: Term) -> Term {
        let g = self.g;
        match self.rounding {
            Rounding::NearestEven => g.and(half, g.or(odd, sticky)),
            Rounding::NearestAway => half,
            Rounding::Up => g.and(g.not(sign), g.or(half, sticky)),
            Rounding::Down => g.and(sign, g.or(half, sticky)),
            Rounding::TowardZero => g.bool(false),
        }
    }

    /// The magnitude of an exponent field and a fraction of any length. A carry out of the
    /// rounded fraction adds into the field.
    pub fn rounded(&self, sign: Term, field: Term, fraction: Term) -> Term {
        let (g, kept) = (self.g, self.format.fraction_bits());
        let bits = sticky_top(g, fraction, kept + 2);
        let up = self.rounds_up(sign, g.bit(bits, 2), g.bit(bits, 1), g.bit(bits, 0));
        let truncated = g.concat(field, g.extract(bits, 2, kept));
        g.add(truncated, g.zext(up, g.width(truncated)))
    }

    pub fn pack(&self, mut number: Number, needs: Needs) -> Term {
        let (g, format) = (self.g, self.format);
        let room = g.offset(number.exponent, -1);
        let tiny = g.and(g.bool(needs.underflow), g.sign(room));
        if needs.normalising {
            number = self.normalised(number, Some(g.ite(tiny, self.exponent(0), room)));
        }
        let digits = sticky_top(g, number.significand, format.fraction_bits() + 3);
        let digits = if needs.underflow {
            g.ite(tiny, shift_right_sticky(g, digits, g.neg(room)), digits)
        } else {
            digits
        };
        let normal = g.sign(digits);
        let field = g.ite(
            normal,
            g.zext(number.exponent, format.exponent_bits()),
            g.constant(format.exponent_bits(), 0),
        );
        let finite = self.rounded(number.sign, field, g.magnitude(digits));

        let highest = self.exponent(mask(format.exponent_bits()) as i32 - 1);
        let overflows = g.and(normal, g.ult(highest, number.exponent));
        let set = g.bool(true);
        let magnitude = |bits| g.constant(format.width() - 1, bits);
        let infinity = magnitude(format.infinity());
        let overflowed = g.ite(
            self.rounds_up(number.sign, set, set, set),
            infinity,
            magnitude(format.infinity() - 1),
        );
        let result = g.ite(
            number.infinite,
            infinity,
            g.ite(overflows, overflowed, finite),
        );
        self.unless_nan(number.nan, number.sign, result)
    }

    pub fn unless_nan(&self, nan: Term, sign: Term, magnitude: Term) -> Term {
        let g = self.g;
        let canonical = g.constant(self.format.width(), self.format.nan());
        g.ite(nan, canonical, g.concat(sign, magnitude))
    }
}
