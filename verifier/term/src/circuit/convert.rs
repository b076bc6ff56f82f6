//! Circuits for conversions, scaling and rounding to whole numbers.

use super::bits::{negated_if, nonzero, padded, shift_right};
use super::fields::{exponent_field, fraction, is};
use super::number::{Circuit, Needs, Number};
use crate::{Class, Format, Term, mask};

impl Circuit<'_> {
    pub fn convert(mut self, from: Format, float: Term) -> Term {
        let (g, to) = (self.g, self.format);
        if from.exponent_bits() == to.exponent_bits() {
            let (field, fraction) = (exponent_field(g, from, float), fraction(g, from, float));
            let (nan, sign) = (is(g, Class::Nan, from, float), g.sign(float));
            return self.unless_nan(nan, sign, self.rounded(sign, field, fraction));
        }
        self.exponent_width = from.exponent_bits().max(to.exponent_bits()) + 1;
        let needs = Needs {
            normalising: false,
            underflow: from.bias() > to.bias(),
        };
        let number = self.unpack(from, float);
        if needs.underflow {
            self.pack(number, needs)
        } else {
            // A wider range holds every denormal as a normal number.
            self.pack(self.normalised(number, None), needs)
        }
    }

    pub fn convert_integer(&self, integer: Term, signed: bool) -> Term {
        let g = self.g;
        let sign = g.and(g.bool(signed), g.sign(integer));
        let number = Number {
            nan: g.bool(false),
            infinite: g.bool(false),
            sign,
            exponent: self.exponent(self.format.bias() + g.width(integer) as i32 - 1),
            significand: negated_if(g, sign, integer),
        };
        let needs = Needs {
            normalising: false,
            underflow: false,
        };
        self.pack(self.normalised(number, None), needs)
    }

    pub fn scale(&self, float: Term, power: Term) -> Term {
        let g = self.g;
        // A power that needs more bits takes every number past an end of the range.
        let bits = self.exponent_width - 1;
        let low = g.extract(power, 0, bits);
        let limit = g.concat(g.sign(power), g.sext(g.not(g.sign(power)), bits - 1));
        let clamped = g.ite(g.eq(g.sext(low, 32), power), low, limit);
        let mut number = self.unpack(self.format, float);
        number.exponent = g.add(number.exponent, g.sext(clamped, self.exponent_width));
        self.pack(number, Needs::BOTH)
    }

    pub fn integral(&self, float: Term) -> Term {
        let (g, format) = (self.g, self.format);
        let (sign, magnitude) = (g.sign(float), g.magnitude(float));
        let constant = |bits| g.constant(format.width() - 1, bits);
        let field = exponent_field(g, format, float);
        let bias = g.constant(format.exponent_bits(), format.bias() as u64);

        // From 1 upward, the bits below the point are the last of the fraction.
        let ones = g.constant(format.fraction_bits(), u64::MAX);
        let lost = g.zext(shift_right(g, ones, g.sub(field, bias)), format.width() - 1);
        let below_half = g.lshr(lost, constant(1));
        let with_unit = g.or(g.shl(lost, constant(1)), constant(1));
        let any_of = |bits| nonzero(g, g.and(magnitude, bits));
        let up = self.rounds_up(
            sign,
            any_of(g.xor(with_unit, lost)),
            any_of(g.xor(lost, below_half)),
            any_of(below_half),
        );
        let large = g.ite(
            up,
            g.offset(g.or(magnitude, lost), 1),
            g.and(magnitude, g.not(lost)),
        );

        let half = g.equals(field, format.bias() as u64 - 1);
        let sticky = g.or(
            nonzero(g, fraction(g, format, float)),
            g.and(g.not(half), nonzero(g, field)),
        );
        let up = self.rounds_up(sign, g.bool(false), half, sticky);
        let small = g.ite(up, constant(format.one()), constant(0));
        let whole = g.ite(g.ult(field, bias), small, large);
        self.unless_nan(is(g, Class::Nan, format, float), sign, whole)
    }

    /// `float` as an integer of `width` bits: truncated and saturated, and 0 for a NaN.
    pub fn truncated(&self, float: Term, signed: bool, width: u32) -> Term {
        let (g, format) = (self.g, self.format);
        let number = self.unpack(format, float);
        let room = width.max(g.width(number.significand));
        let place = |bit: u32| self.exponent(format.bias() + bit as i32);
        let shift = g.sub(place(room - 1), number.exponent);
        let whole = shift_right(g, padded(g, number.significand, room), shift);
        let whole = g.zext(whole, width);

        let digits = width - u32::from(signed);
        let saturates = g.or(number.infinite, g.ule(place(digits), number.exponent));
        let (zero, highest) = (g.constant(width, 0), g.constant(width, mask(digits)));
        if signed {
            let limit = g.ite(number.sign, g.not(highest), highest);
            let value = g.ite(saturates, limit, negated_if(g, number.sign, whole));
            g.ite(number.nan, zero, value)
        } else {
            let value = g.ite(saturates, highest, whole);
            g.ite(g.or(number.nan, number.sign), zero, value)
        }
    }
}
