//! The gates of each bit-vector operation. A word is its bits, the lowest first.

use negzero_term::{Class, Format, Op};

use super::gates::{Bit, Gates};

pub fn constant(width: usize, value: u64) -> Vec<Bit> {
    (0..width)
        .map(|at| Bit::constant(value >> at & 1 == 1))
        .collect()
}

pub fn inverted(word: &[Bit]) -> Vec<Bit> {
    word.iter().map(|&bit| !bit).collect()
}

fn sign(word: &[Bit]) -> Bit {
    word[word.len() - 1]
}

fn magnitude(word: &[Bit]) -> &[Bit] {
    &word[..word.len() - 1]
}

/// Whether the operation has no gates here.
pub fn is_opaque(op: Op) -> bool {
    matches!(
        op,
        Op::Unknown(_) | Op::Float(..) | Op::ToInt { .. } | Op::Elementary(_) | Op::Dot(_)
    )
}

impl Gates {
    /// The `width` bits of an operation's result: new inputs if it is opaque.
    pub fn operation(&mut self, op: Op, width: usize, operands: &[&[Bit]]) -> Vec<Bit> {
        let [a, b, c] = [0, 1, 2].map(|at| operands.get(at).copied().unwrap_or_default());
        match op {
            Op::Unknown(_) | Op::Float(..) | Op::ToInt { .. } | Op::Elementary(_) | Op::Dot(_) => {
                (0..width).map(|_| self.input()).collect()
            }
            Op::Const(value) => constant(width, value),
            Op::Not => inverted(a),
            Op::And => self.pairwise(a, b, Gates::and),
            Op::Or => self.pairwise(a, b, Gates::or),
            Op::Xor => self.pairwise(a, b, Gates::xor),
            Op::Add => self.sum(a, b, Bit::FALSE),
            Op::Sub => self.sum(a, &inverted(b), Bit::TRUE),
            Op::Mul => self.product(a, b),
            Op::UDiv => self.divide(a, b).0,
            Op::URem => self.divide(a, b).1,
            Op::Carry => vec![self.carry_out(a, b, Bit::FALSE)],
            Op::Shl => {
                let reversed: Vec<Bit> = a.iter().rev().copied().collect();
                let shifted = self.shift_right(&reversed, b, Bit::FALSE);
                shifted.into_iter().rev().collect()
            }
            Op::LShr => self.shift_right(a, b, Bit::FALSE),
            Op::AShr => self.shift_right(a, b, sign(a)),
            Op::LeadingZeros => self.leading_zeros(a),
            Op::Extract { low } => a[low as usize..][..width].to_vec(),
            Op::Concat => [b, a].concat(),
            Op::SignExtend => [a, &vec![sign(a); width - a.len()]].concat(),
            Op::Eq => vec![self.equal(a, b)],
            Op::Ult => vec![self.less(a, b)],
            Op::Slt => {
                let [a, b] = [a, b].map(|word| [magnitude(word), &[!sign(word)]].concat());
                vec![self.less(&a, &b)]
            }
            Op::Ite => self.select(a[0], b, c),
            Op::Is(class, format) => vec![self.is(class, format, a)],
            Op::FloatLess(format) => vec![self.compare_floats(format, a, b).0],
            Op::FloatEqual(format) => vec![self.compare_floats(format, a, b).1],
            Op::WithNan(format) => self.with_nan(format, a, b),
        }
    }

    fn pairwise(
        &mut self,
        a: &[Bit],
        b: &[Bit],
        mut gate: impl FnMut(&mut Gates, Bit, Bit) -> Bit,
    ) -> Vec<Bit> {
        a.iter().zip(b).map(|(&a, &b)| gate(self, a, b)).collect()
    }

    fn select(&mut self, condition: Bit, then: &[Bit], otherwise: &[Bit]) -> Vec<Bit> {
        self.pairwise(then, otherwise, |gates, a, b| gates.mux(condition, a, b))
    }

    fn all(&mut self, bits: &[Bit]) -> Bit {
        bits.iter().fold(Bit::TRUE, |all, &bit| self.and(all, bit))
    }

    fn any(&mut self, bits: &[Bit]) -> Bit {
        bits.iter().fold(Bit::FALSE, |any, &bit| self.or(any, bit))
    }

    fn equal(&mut self, a: &[Bit], b: &[Bit]) -> Bit {
        let differences = self.pairwise(a, b, Gates::xor);
        !self.any(&differences)
    }

    /// The carry out of one column: the same gate whichever of `a` and `b` comes first.
    fn carry(&mut self, a: Bit, b: Bit, carry_in: Bit) -> Bit {
        let (a, b) = (a.min(b), a.max(b));
        match (a, carry_in) {
            (_, Bit::FALSE) => self.and(a, b),
            (_, Bit::TRUE) => self.or(a, b),
            (Bit::FALSE, _) => self.and(b, carry_in),
            (Bit::TRUE, _) => self.or(b, carry_in),
            _ => {
                let differ = self.xor(a, b);
                self.mux(differ, carry_in, a)
            }
        }
    }

    fn carry_out(&mut self, a: &[Bit], b: &[Bit], carry_in: Bit) -> Bit {
        let columns = a.iter().zip(b);
        columns.fold(carry_in, |carry, (&a, &b)| self.carry(a, b, carry))
    }

    /// A ripple adder, so that a sum shares its gates with its low part and that part's carry.
    pub fn sum(&mut self, a: &[Bit], b: &[Bit], mut carry: Bit) -> Vec<Bit> {
        self.pairwise(a, b, |gates, a, b| {
            let differ = gates.xor(a, b);
            let digit = gates.xor(differ, carry);
            carry = gates.carry(a, b, carry);
            digit
        })
    }

    fn less(&mut self, a: &[Bit], b: &[Bit]) -> Bit {
        !self.carry_out(a, &inverted(b), Bit::TRUE)
    }

    fn product(&mut self, a: &[Bit], b: &[Bit]) -> Vec<Bit> {
        // The factor with the fewest rows selects them. The order also depends on nothing but
        // the bits, so that equal products are the same gates.
        let rows = |word: &[Bit]| word.iter().filter(|&&bit| bit != Bit::FALSE).count();
        let (selector, factor) = if (rows(a), a) <= (rows(b), b) {
            (a, b)
        } else {
            (b, a)
        };
        let mut total = vec![Bit::FALSE; a.len()];
        for (at, &selected) in selector.iter().enumerate() {
            let shifted = factor[..a.len() - at].iter();
            let row: Vec<Bit> = shifted.map(|&bit| self.and(selected, bit)).collect();
            let upper = self.sum(&total[at..], &row, Bit::FALSE);
            total[at..].copy_from_slice(&upper);
        }
        total
    }

    /// The quotient and the remainder, by long division.
    fn divide(&mut self, dividend: &[Bit], divisor: &[Bit]) -> (Vec<Bit>, Vec<Bit>) {
        let mut quotient = vec![Bit::FALSE; dividend.len()];
        let mut remainder = Vec::new();
        for (digit, &next) in quotient.iter_mut().zip(dividend).rev() {
            remainder.insert(0, next);
            let (low, high) = divisor.split_at(remainder.len());
            let (too_wide, too_large) = (self.any(high), self.less(&remainder, low));
            *digit = self.and(!too_wide, !too_large);
            let reduced = self.sum(&remainder, &inverted(low), Bit::TRUE);
            remainder = self.select(*digit, &reduced, &remainder);
        }
        (quotient, remainder)
    }

    fn shift_right(&mut self, word: &[Bit], amount: &[Bit], fill: Bit) -> Vec<Bit> {
        let width = word.len();
        let (steps, beyond) = amount.split_at(width.next_power_of_two().ilog2() as usize);
        let mut word = word.to_vec();
        for (step, &taken) in steps.iter().enumerate() {
            let mut shifted = word[1 << step..].to_vec();
            shifted.resize(width, fill);
            word = self.select(taken, &shifted, &word);
        }
        let too_far = self.any(beyond);
        self.select(too_far, &vec![fill; width], &word)
    }

    fn leading_zeros(&mut self, word: &[Bit]) -> Vec<Bit> {
        let width = word.len();
        let mut count = constant(width, width as u64);
        for (above, &bit) in (0..width as u64).rev().zip(word) {
            count = self.select(bit, &constant(width, above), &count);
        }
        count
    }

    fn is(&mut self, class: Class, format: Format, float: &[Bit]) -> Bit {
        let (fraction, exponent) = magnitude(float).split_at(format.fraction_bits() as usize);
        let extreme = match class {
            Class::Nan | Class::Infinite => self.all(exponent),
            Class::Zero | Class::Denormal => !self.any(exponent),
        };
        let has_fraction = self.any(fraction);
        let whole = matches!(class, Class::Infinite | Class::Zero);
        self.and(extreme, has_fraction.inverted_if(whole))
    }

    /// Whether `a < b`, and whether `a == b`.
    fn compare_floats(&mut self, format: Format, a: &[Bit], b: &[Bit]) -> (Bit, Bit) {
        // One comparator serves both directions and all signs, and its three outcomes exclude
        // each other by construction: no search has to find that out bit by bit.
        let (x, y) = (magnitude(a), magnitude(b));
        let (same, ascending) = (self.equal(x, y), self.less(x.min(y), x.max(y)));
        let smaller = self.and(!same, ascending.inverted_if(x > y));
        let larger = self.and(!same, ascending.inverted_if(x <= y));

        let nans = [a, b].map(|float| self.is(Class::Nan, format, float));
        let zeros = [a, b].map(|float| self.is(Class::Zero, format, float));
        let (ordered, both_zero) = (!self.any(&nans), self.all(&zeros));
        let opposite = self.xor(sign(a), sign(b));

        let less_by_sign = self.and(sign(a), !both_zero);
        let less_by_size = self.mux(sign(a), larger, smaller);
        let less = self.mux(opposite, less_by_sign, less_by_size);
        let equal = self.mux(opposite, both_zero, same);
        (self.and(ordered, less), self.and(ordered, equal))
    }

    fn with_nan(&mut self, format: Format, value: &[Bit], payload: &[Bit]) -> Vec<Bit> {
        let fraction = format.fraction_bits() as usize;
        let mut nan = payload.to_vec();
        let has_lower_bits = self.any(&payload[..fraction - 1]);
        nan[fraction - 1] = self.or(payload[fraction - 1], !has_lower_bits);
        let is_nan = self.is(Class::Nan, format, value);
        let mut result = self.select(is_nan, &nan, value);
        // A NaN's exponent bits are all set already.
        let exponent = fraction..value.len() - 1;
        result[exponent.clone()].copy_from_slice(&value[exponent]);
        result
    }
}
