//! Picks the constructor for an operation, so that a rebuilt term is simplified again.

use crate::{Class, FloatOp, Format, Graph, Op, Term};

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

    /// The same, without the NaN bits of its float operands if the operation does not see those.
    pub fn build_on_numbers(&self, op: Op, width: u32, operands: &[Term]) -> Term {
        let (format, floats) = match op {
            Op::And if width == 1 => {
                let [a, b] = [operands[0], operands[1]];
                return self.and(self.given(b, a), self.given(a, b));
            }
            Op::Float(FloatOp::FromInt { .. }, ..) => return self.build(op, width, operands),
            Op::Float(FloatOp::Convert { from: format }, ..)
            | Op::Float(FloatOp::Scale, format, _)
            | Op::ToInt { format, .. }
            | Op::Is(_, format)
            | Op::WithNan(format) => (format, 1),
            Op::Float(_, format, _) | Op::FloatLess(format) | Op::FloatEqual(format) => (format, 3),
            _ => return self.build(op, width, operands),
        };
        let mut numbers = crate::graph::padded(operands);
        for number in &mut numbers[..floats.min(operands.len())] {
            *number = self.number_in(format, *number);
        }
        self.build(op, width, &numbers[..operands.len()])
    }

    /// `test`, where `premise` holds and shows whether the float whose bit it tests is a NaN.
    fn given(&self, premise: Term, test: Term) -> Term {
        let (known, node) = (self.node(premise), self.node(test));
        let (Op::Is(Class::Nan, format) | Op::FloatEqual(format)) = known.op else {
            return test;
        };
        match node.op {
            Op::Not => self.not(self.given(premise, node[0])),
            Op::Extract { low } if self.node(node[0]).op == Op::WithNan(format) => {
                let float = self.node(node[0]);
                let is_quiet = low + 1 == format.fraction_bits()
                    && self.value(self.bit(float[1], low)) == Some(1);
                match known.op {
                    _ if !known.operands().contains(&float[0]) => test,
                    Op::FloatEqual(_) => self.bit(float[0], low),
                    _ if is_quiet => self.bool(true),
                    _ => test,
                }
            }
            _ => test,
        }
    }

    /// A float that is a NaN where `float` is, and equals it elsewhere. It has none of the NaN bits
    /// that reach `float` through selections and sign operations.
    pub fn number_in(&self, format: Format, float: Term) -> Term {
        match self.node(float).op {
            Op::WithNan(own) if own == format => self.node(float)[0],
            // No slice has a width of zero, so the key is free.
            Op::Ite | Op::Concat => self.remember_slice((float, format as u32, 0), || {
                self.moved_number(format, float)
            }),
            _ => float,
        }
    }

    fn moved_number(&self, format: Format, float: Term) -> Term {
        let node = self.node(float);
        let inner = |operand| self.number_in(format, operand);
        match node.op {
            Op::Ite if self.is_flushed(format, float) => {
                self.flushed(format, inner(node[2]), self.bool(true))
            }
            Op::Ite => self.ite(node[0], inner(node[1]), inner(node[2])),
            Op::Concat
                if self.width(node[0]) == 1
                    && self.node(node[1]).op == (Op::Extract { low: 0 }) =>
            {
                match self.node(node[1])[0] {
                    whole if self.width(whole) != node.width => float,
                    whole if node[0] == self.not(self.sign(whole)) => self.fneg(inner(whole)),
                    whole => self.with_sign(inner(whole), node[0]),
                }
            }
            _ => float,
        }
    }

    pub(super) fn common_width(&self, a: Term, b: Term) -> u32 {
        let width = self.width(a);
        assert_eq!(width, self.width(b), "operands of different widths");
        width
    }
}
