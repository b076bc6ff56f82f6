//! Circuits for sums and products.

use super::bits::{nonzero, padded, shift_right_sticky};
use super::number::{Circuit, Needs, Number};
use crate::{Rounding, Term};

/// The bits that a sum needs beside its operands': a carry, and guard, round and sticky bits.
const SUM_BITS: u32 = 4;

impl Circuit<'_> {
    pub fn add(&self, a: Term, b: Term) -> Term {
        let g = self.g;
        let swap = g.ult(g.magnitude(a), g.magnitude(b));
        let [large, small] =
            [g.ite(swap, b, a), g.ite(swap, a, b)].map(|float| self.unpack(self.format, float));
        self.pack(self.sum(large, small), Needs::NORMALISING)
    }

    pub fn mul(&self, a: Term, b: Term) -> Option<Term> {
        Some(self.pack(self.product(a, b, 64)?, Needs::BOTH))
    }

    pub fn fma(&self, a: Term, b: Term, c: Term) -> Option<Term> {
        let g = self.g;
        let terms = [
            self.product(a, b, 64 - SUM_BITS)?,
            self.unpack(self.format, c),
        ];
        let width = g.width(terms[0].significand);
        let width = width.max(g.width(terms[1].significand));
        let [x, y] = terms.map(|number| {
            let number = self.normalised(number, None);
            Number {
                significand: padded(g, number.significand, width),
                ..number
            }
        });
        let below = g.ite(
            g.eq(x.exponent, y.exponent),
            g.ult(x.significand, y.significand),
            g.slt(x.exponent, y.exponent),
        );
        // A zero has no top bit, and its exponent means nothing.
        let swap = g.and(
            g.sign(y.significand),
            g.implies(g.sign(x.significand), below),
        );
        let mut sum = self.sum(self.select(swap, y, x), self.select(swap, x, y));
        // An infinite term need not look like the larger one.
        sum.sign = g.ite(x.infinite, x.sign, g.ite(y.infinite, y.sign, sum.sign));
        Some(self.pack(sum, Needs::BOTH))
    }

    fn select(&self, condition: Term, then: Number, otherwise: Number) -> Number {
        let pick = |part: fn(Number) -> Term| self.g.ite(condition, part(then), part(otherwise));
        Number {
            nan: pick(|number| number.nan),
            infinite: pick(|number| number.infinite),
            sign: pick(|number| number.sign),
            exponent: pick(|number| number.exponent),
            significand: pick(|number| number.significand),
        }
    }

    /// The sum of two numbers whose significands have one width, the first no smaller in size.
    fn sum(&self, large: Number, small: Number) -> Number {
        let g = self.g;
        let width = g.width(large.significand) + SUM_BITS;
        let opposite = g.xor(large.sign, small.sign);
        let aligned = shift_right_sticky(
            g,
            padded(g, small.significand, width - 1),
            g.sub(large.exponent, small.exponent),
        );
        // One adder does both, as `a - b` is `!(!a + b)`.
        let flip = |term| g.xor(term, g.sext(opposite, width));
        let significand = flip(g.add(
            flip(g.zext(padded(g, large.significand, width - 1), width)),
            g.zext(aligned, width),
        ));
        let cancelled = g.and(opposite, g.equals(significand, 0));
        let conflict = g.all([large.infinite, small.infinite, opposite]);
        Number {
            nan: g.any([large.nan, small.nan, conflict]),
            infinite: g.or(large.infinite, small.infinite),
            sign: g.ite(
                cancelled,
                g.bool(self.rounding == Rounding::Down),
                large.sign,
            ),
            exponent: g.offset(large.exponent, 1),
            significand,
        }
    }

    /// The exact product, if it has at most `most_bits`.
    fn product(&self, a: Term, b: Term, most_bits: u32) -> Option<Number> {
        let g = self.g;
        let [a, b] = [a, b].map(|float| self.unpack(self.format, float));
        // The zeros that end a constant would only widen the multiplier.
        let [x, y] = [a.significand, b.significand].map(|digits| {
            let zeros = g.value(digits).map_or(0, u64::trailing_zeros);
            let zeros = zeros.min(g.width(digits) - 1);
            g.extract(digits, zeros, g.width(digits) - zeros)
        });
        let width = g.width(x) + g.width(y);
        let invalid = |infinite, digits| g.and(infinite, g.not(nonzero(g, digits)));
        (width <= most_bits).then(|| Number {
            nan: g.any([a.nan, b.nan, invalid(a.infinite, y), invalid(b.infinite, x)]),
            infinite: g.or(a.infinite, b.infinite),
            sign: g.xor(a.sign, b.sign),
            exponent: g.add(
                g.add(a.exponent, b.exponent),
                self.exponent(1 - self.format.bias()),
            ),
            significand: g.mul(g.zext(x, width), g.zext(y, width)),
        })
    }
}
