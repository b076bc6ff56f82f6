//! Random expressions, built through the constructors and computed with no simplification.

use negzero_term::{Class, FloatOp, Format, Graph, Kind, Op, Rounding, Term, mask, scalar};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::cases;

/// A term, and what it should be on each row.
#[derive(Clone)]
pub struct Value {
    pub term: Term,
    pub width: u32,
    pub expected: Vec<u64>,
}

pub struct Forest {
    pub graph: Graph,
    /// The values of the four variables.
    pub rows: Vec<[u64; 4]>,
    pub values: Vec<Value>,
    rng: SmallRng,
}

impl Forest {
    pub fn grow(seed: u64, widths: [u32; 4], rows: usize, steps: usize) -> Forest {
        let mut rng = SmallRng::seed_from_u64(seed);
        let rows = (0..rows).map(|_| widths.map(|width| cases::integer(&mut rng, width)));
        let mut forest = Forest {
            graph: Graph::new(),
            rows: rows.collect(),
            values: Vec::new(),
            rng,
        };
        for (at, width) in widths.into_iter().enumerate() {
            forest.values.push(Value {
                term: forest.graph.fresh("variable", Kind::Input, width),
                width,
                expected: forest.rows.iter().map(|row| row[at]).collect(),
            });
        }
        for _ in 0..steps {
            forest.step();
        }
        forest
    }

    fn apply(&mut self, op: Op, width: u32, operands: &[&Value]) -> Value {
        let terms: Vec<Term> = operands.iter().map(|operand| operand.term).collect();
        let first_width = operands.first().map_or(0, |first| first.width);
        let term = self.graph.build(op, width, &terms);
        self.record(term, width, |row| {
            let values = std::array::from_fn(|at| operands.get(at).map_or(0, |x| x.expected[row]));
            scalar::apply(op, width, first_width, &values)
        })
    }

    fn record(&mut self, term: Term, width: u32, expected: impl Fn(usize) -> u64) -> Value {
        assert_eq!(self.graph.width(term), width);
        let value = Value {
            term,
            width,
            expected: (0..self.rows.len()).map(expected).collect(),
        };
        if self.graph.value(term).is_none() || self.rng.random_ratio(1, 4) {
            self.values.push(value.clone());
        }
        value
    }

    fn constant(&mut self, width: u32, bits: u64) -> Value {
        self.apply(Op::Const(bits & mask(width)), width, &[])
    }

    /// Often a recent value, so that rules about shared operands fire.
    fn any(&mut self) -> Value {
        let reach = *[2, 5, 12, usize::MAX].choose(&mut self.rng).unwrap();
        let recent = &self.values[self.values.len().saturating_sub(reach)..];
        recent.choose(&mut self.rng).unwrap().clone()
    }

    fn of_width(&mut self, width: u32) -> Value {
        if self.rng.random_ratio(1, 4) {
            let bits = cases::integer(&mut self.rng, width);
            return self.constant(width, bits);
        }
        let mut value = self.any();
        for _ in 0..3 {
            if value.width != width {
                value = self.any();
            }
        }
        if value.width >= width {
            let spare = value.width - width;
            let lows = [0, spare, self.rng.random_range(0..=spare)];
            let low = *lows.choose(&mut self.rng).unwrap();
            return self.apply(Op::Extract { low }, width, &[&value]);
        }
        let rest = match self.rng.random_range(0..4) {
            0 => return self.apply(Op::SignExtend, width, &[&value]),
            1 => self.of_width(width - value.width),
            _ => self.constant(width - value.width, 0),
        };
        match self.rng.random_ratio(1, 4) {
            true => self.apply(Op::Concat, width, &[&value, &rest]),
            false => self.apply(Op::Concat, width, &[&rest, &value]),
        }
    }

    fn step(&mut self) -> Value {
        use Op::*;
        let a = self.any();
        let width = a.width;
        let b = self.of_width(width);
        let (a, b) = if self.rng.random() { (a, b) } else { (b, a) };
        let binary = [
            And, And, Or, Or, Xor, Xor, Add, Add, Sub, Mul, Shl, LShr, AShr, UDiv, URem,
        ];
        let (binary, test) = (
            *binary.choose(&mut self.rng).unwrap(),
            *[Carry, Eq, Eq, Ult, Slt].choose(&mut self.rng).unwrap(),
        );
        match self.rng.random_range(0..16) {
            0..6 => self.apply(binary, width, &[&a, &b]),
            6 | 7 => self.apply(test, 1, &[&a, &b]),
            8 => self.apply(Not, width, &[&a]),
            9 => self.apply(LeadingZeros, width, &[&a]),
            10 | 11 => {
                let condition = self.of_width(1);
                self.apply(Ite, width, &[&condition, &a, &b])
            }
            12 => self.sum_with_carry(&a, &b),
            13 if width > 1 => self.rejoined(&a),
            14 => self.float(),
            _ => {
                let width = *cases::WIDTHS.choose(&mut self.rng).unwrap();
                self.of_width(width)
            }
        }
    }

    fn sum_with_carry(&mut self, a: &Value, b: &Value) -> Value {
        let lower = self.any();
        let other = self.of_width(lower.width);
        let carry = match self.rng.random_ratio(3, 4) {
            true => self.apply(Op::Carry, 1, &[&lower, &other]),
            false => self.of_width(1),
        };
        let (sum, out) = self.graph.add_with_carry(a.term, b.term, carry.term);
        let exact = |row: usize| -> u128 {
            let addends = [a, b, &carry].map(|value| u128::from(value.expected[row]));
            addends.iter().sum()
        };
        self.record(out, 1, |row| (exact(row) >> a.width) as u64);
        let high = self.record(sum, a.width, |row| exact(row) as u64 & mask(a.width));
        let low = self.apply(Op::Add, lower.width, &[&lower, &other]);
        match high.width + low.width {
            width @ ..=64 => self.apply(Op::Concat, width, &[&high, &low]),
            _ => high,
        }
    }

    fn rejoined(&mut self, whole: &Value) -> Value {
        let cut = self.rng.random_range(1..whole.width);
        let above = self.rng.random_range(1..=whole.width - cut);
        let high = self.apply(Op::Extract { low: cut }, above, &[whole]);
        let low = self.apply(Op::Extract { low: 0 }, cut, &[whole]);
        self.apply(Op::Concat, cut + above, &[&high, &low])
    }

    fn float(&mut self) -> Value {
        let format = *Format::ALL.choose(&mut self.rng).unwrap();
        let width = format.width();
        let [a, b] = [(); 2].map(|()| self.of_width(width));
        let a = self.apply(Op::WithNan(format), width, &[&a, &b]);
        let quiet = |bits| bits | (u64::from(format.is_nan(bits)) * format.quiet_bit());
        let denormal = |bits| format.magnitude(bits) < format.smallest_normal();
        match self.rng.random_range(0..5) {
            0 => self.apply(Op::Is(Class::Nan, format), 1, &[&a]),
            1 => self.apply(Op::FloatLess(format), 1, &[&a, &b]),
            2 => {
                let term = self.graph.quieted(format, a.term);
                self.record(term, width, |row| quiet(a.expected[row]))
            }
            3 => {
                let flush = self.of_width(1);
                let term = self.graph.flushed(format, a.term, flush.term);
                self.record(term, width, |row| match a.expected[row] {
                    bits if flush.expected[row] == 1 && denormal(bits) => bits & format.sign_bit(),
                    bits => bits,
                })
            }
            _ => {
                let add = Op::Float(FloatOp::Add, format, Rounding::NearestEven);
                self.apply(add, width, &[&a, &b])
            }
        }
    }
}
