//! Picks the constructor for an operation, so that a rebuilt term is simplified again.

use crate::{Graph, Op, Term};

impl Graph {
    /// Any operation, through its simplifying constructor.
    pub fn build(&self, op: Op, width: u32, operands: &[Term]) -> Term {
        match (op, operands) {
            (Op::Const(_) | Op::Unknown(_), _) => self.intern(op, width, operands),
            (Op::Not, &[a]) => self.not(a),
            (Op::And | Op::Or | Op::Xor, &[a, b]) => self.bitwise(op, a, b),
            (Op::Add, &[a, b]) => self.add(a, b),
            (Op::Sub, &[a, b]) => self.sub(a, b),
            (Op::Mul, &[a, b]) => self.mul(a, b),
            (Op::Carry, &[a, b]) => self.carry(a, b),
            (Op::Shl, &[a, b]) => self.shl(a, b),
            (Op::LShr, &[a, b]) => self.lshr(a, b),
            (Op::AShr, &[a, b]) => self.ashr(a, b),
            (Op::Extract { low }, &[a]) => self.extract(a, low, width),
            (Op::Concat, &[high, low]) => self.concat(high, low),
            (Op::SignExtend, &[a]) => self.sext(a, width),
            (Op::Eq, &[a, b]) => self.eq(a, b),
            (Op::Ult, &[a, b]) => self.ult(a, b),
            (Op::Ite, &[condition, a, b]) => self.ite(condition, a, b),
            (Op::Is(class, format), &[a]) => self.is(class, format, a),
            (Op::WithNan(format), &[value, payload]) => self.with_nan(format, value, payload),
            _ => self.fold(op, width, operands),
        }
    }

    /// The same, where a float operand may have been given NaN bits that the operation does not see.
    pub fn build_on_numbers(&self, op: Op, width: u32, operands: &[Term]) -> Term {
        match (op, operands) {
            (Op::Float(op, format, rounding), _) => self.float(op, format, rounding, operands),
            (Op::FloatLess(format), &[a, b]) => self.fless(format, a, b),
            (Op::FloatEqual(format), &[a, b]) => self.fequal(format, a, b),
            (Op::ToInt { format, signed }, &[a]) => self.to_int(format, signed, width, a),
            _ => self.build(op, width, operands),
        }
    }

    pub(super) fn common_width(&self, a: Term, b: Term) -> u32 {
        let width = self.width(a);
        assert_eq!(width, self.width(b), "operands of different widths");
        width
    }
}
