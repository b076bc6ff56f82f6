//! Integer arithmetic.

use crate::{Graph, Op, Term};

impl Graph {
    /// The wrapping sum. Constants gather at the outside, so that an address is base plus offset.
    pub fn add(&self, a: Term, b: Term) -> Term {
        let width = self.common_width(a, b);
        let ((a, a_offset), (b, b_offset)) = (self.base_and_offset(a), self.base_and_offset(b));
        let offset = self.constant(width, a_offset.wrapping_add(b_offset));
        let base = match (a, b) {
            (Some(a), Some(b)) if width == 1 => self.xor(a, b),
            (Some(a), Some(b)) => self.fold(Op::Add, width, &[a, b]),
            (Some(base), None) | (None, Some(base)) => base,
            (None, None) => return offset,
        };
        match self.value(offset) {
            Some(0) => base,
            _ if width == 1 => self.not(base),
            _ => self.fold(Op::Add, width, &[base, offset]),
        }
    }

    /// A term as the sum of a constant and, unless it is constant, the rest.
    pub fn base_and_offset(&self, term: Term) -> (Option<Term>, u64) {
        let node = self.node(term);
        match node.op {
            Op::Const(value) => (None, value),
            Op::Add => self
                .value(node[1])
                .map_or((Some(term), 0), |offset| (Some(node[0]), offset)),
            _ => (Some(term), 0),
        }
    }

    /// `term` plus a constant.
    pub fn offset(&self, term: Term, by: i64) -> Term {
        self.add(term, self.constant(self.width(term), by as u64))
    }

    pub fn sub(&self, a: Term, b: Term) -> Term {
        let width = self.common_width(a, b);
        match self.value(b) {
            Some(value) => self.add(a, self.constant(width, value.wrapping_neg())),
            None if a == b => self.constant(width, 0),
            None => self.fold(Op::Sub, width, &[a, b]),
        }
    }

    /// The two's complement.
    pub fn neg(&self, term: Term) -> Term {
        self.sub(self.constant(self.width(term), 0), term)
    }

    /// Whether the unsigned sum wraps.
    pub fn carry(&self, a: Term, b: Term) -> Term {
        self.common_width(a, b);
        if self.value(a) == Some(0) || self.value(b) == Some(0) {
            return self.bool(false);
        }
        self.fold(Op::Carry, 1, &[a, b])
    }

    /// The sum with a one-bit carry in, and the carry out.
    ///
    /// Where the carry comes from another sum, the result is written as the top of one wide sum.
    pub fn add_with_carry(&self, a: Term, b: Term, carry_in: Term) -> (Term, Term) {
        let width = self.common_width(a, b);
        let (partial, extra) = (self.add(a, b), self.zext(carry_in, width));
        let carry_out = self.or(self.carry(a, b), self.carry(partial, extra));
        let lower = self.node(carry_in);
        if lower.op != Op::Carry || self.width(lower[0]) + width > 64 {
            return (self.add(partial, extra), carry_out);
        }
        let pairings =
            [(a, b), (b, a)].map(|(x, y)| [self.concat(x, lower[0]), self.concat(y, lower[1])]);
        let seams = |pair: &[Term; 2]| {
            pair.iter()
                .filter(|&&t| self.node(t).op == Op::Concat)
                .count()
        };
        let [x, y] = pairings[usize::from(seams(&pairings[1]) < seams(&pairings[0]))];
        (
            self.extract(self.add(x, y), self.width(lower[0]), width),
            carry_out,
        )
    }

    /// The low half of the product.
    pub fn mul(&self, a: Term, b: Term) -> Term {
        let width = self.common_width(a, b);
        let (a, b) = self.ordered(a, b);
        match self.value(b) {
            Some(0) => b,
            Some(factor) if factor.is_power_of_two() => {
                self.shl(a, self.constant(width, factor.ilog2().into()))
            }
            _ => self.fold(Op::Mul, width, &[a, b]),
        }
    }

    /// The unsigned quotient; all ones for a zero divisor.
    pub fn udiv(&self, a: Term, b: Term) -> Term {
        self.fold(Op::UDiv, self.common_width(a, b), &[a, b])
    }

    /// The unsigned remainder; the dividend for a zero divisor.
    pub fn urem(&self, a: Term, b: Term) -> Term {
        self.fold(Op::URem, self.common_width(a, b), &[a, b])
    }

    pub fn umin(&self, a: Term, b: Term) -> Term {
        self.ite(self.ult(a, b), a, b)
    }

    pub fn umax(&self, a: Term, b: Term) -> Term {
        self.ite(self.ult(a, b), b, a)
    }

    pub fn smin(&self, a: Term, b: Term) -> Term {
        self.ite(self.slt(a, b), a, b)
    }

    pub fn smax(&self, a: Term, b: Term) -> Term {
        self.ite(self.slt(a, b), b, a)
    }

    /// The magnitude of a signed integer; the lowest value stays as it is.
    pub fn abs(&self, term: Term) -> Term {
        self.ite(self.sign(term), self.neg(term), term)
    }

    /// The count of zeros above the highest set bit; the width for zero.
    pub fn leading_zeros(&self, term: Term) -> Term {
        self.fold(Op::LeadingZeros, self.width(term), &[term])
    }

    /// The count of zeros below the lowest set bit; the width for zero.
    pub fn trailing_zeros(&self, term: Term) -> Term {
        self.leading_zeros(self.reverse(term, 1))
    }

    pub fn count_ones(&self, term: Term) -> Term {
        let width = self.width(term);
        (0..width).fold(self.constant(width, 0), |sum, at| {
            self.add(sum, self.zext(self.bit(term, at), width))
        })
    }

    /// The groups of `group` bits in the opposite order.
    pub fn reverse(&self, term: Term, group: u32) -> Term {
        let groups = (0..self.width(term) / group).rev();
        self.join(
            &groups
                .map(|at| self.extract(term, at * group, group))
                .collect::<Vec<_>>(),
        )
    }
}
