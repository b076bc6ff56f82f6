//! Float operations.

use crate::{Class, Dot, Elementary, FloatOp, Format, Graph, Op, Predicate, Rounding, Term};

impl Graph {
    /// The float constant nearest to `value`.
    pub fn number(&self, format: Format, value: f64) -> Term {
        self.constant(format.width(), format.from_f64(value))
    }

    /// All bits but the sign.
    pub fn magnitude(&self, float: Term) -> Term {
        self.extract(float, 0, self.width(float) - 1)
    }

    /// `float` with its sign bit replaced by the one-bit `sign`.
    pub fn with_sign(&self, float: Term, sign: Term) -> Term {
        self.concat(sign, self.magnitude(float))
    }

    pub fn fneg(&self, float: Term) -> Term {
        self.with_sign(float, self.not(self.sign(float)))
    }

    pub fn fabs(&self, float: Term) -> Term {
        self.with_sign(float, self.bool(false))
    }

    pub fn is(&self, class: Class, format: Format, float: Term) -> Term {
        self.expect(format, &[float]);
        let number = self.without_payload(format, float);
        if class == Class::Denormal && self.is_flushed(format, number) {
            return self.bool(false);
        }
        self.fold(Op::Is(class, format), 1, &[number])
    }

    pub fn is_nan(&self, format: Format, float: Term) -> Term {
        self.is(Class::Nan, format, float)
    }

    pub fn is_infinite(&self, format: Format, float: Term) -> Term {
        self.is(Class::Infinite, format, float)
    }

    pub fn is_zero(&self, format: Format, float: Term) -> Term {
        self.is(Class::Zero, format, float)
    }

    pub fn is_signalling(&self, format: Format, float: Term) -> Term {
        let node = self.node(float);
        let quiet = |term| self.bit(term, format.fraction_bits() - 1);
        if node.op == Op::WithNan(format) && self.value(quiet(node[1])) == Some(1) {
            return self.bool(false);
        }
        self.and(self.is_nan(format, float), self.not(quiet(float)))
    }

    /// Whether `float` is in one of the ten classes that `classes` marks, in the bit order of
    /// `llvm.is.fpclass` and `v_cmp_class`.
    pub fn in_classes(&self, format: Format, float: Term, classes: Term) -> Term {
        let [nan, infinite, zero, denormal] =
            [Class::Nan, Class::Infinite, Class::Zero, Class::Denormal]
                .map(|class| self.is(class, format, float));
        let normal = self.not(self.any([nan, infinite, zero, denormal]));
        let marked = |test: Term, if_set: u32, if_clear: u32| {
            self.ite(test, self.bit(classes, if_set), self.bit(classes, if_clear))
        };
        let by_sign =
            [infinite, normal, denormal, zero]
                .into_iter()
                .zip(2..)
                .map(|(member, negative)| {
                    self.and(member, marked(self.sign(float), negative, 11 - negative))
                });
        self.or(
            self.and(nan, marked(self.is_signalling(format, float), 0, 1)),
            self.any(by_sign),
        )
    }

    /// `a < b`; false if either is a NaN.
    pub fn fless(&self, format: Format, a: Term, b: Term) -> Term {
        self.compare(Op::FloatLess(format), format, a, b)
    }

    /// `a == b`; false if either is a NaN, and true for zeros of any sign.
    pub fn fequal(&self, format: Format, a: Term, b: Term) -> Term {
        self.compare(Op::FloatEqual(format), format, a, b)
    }

    /// Whether the relation of `a` to `b` is one of those in `predicate`.
    pub fn fcmp(&self, format: Format, predicate: Predicate, a: Term, b: Term) -> Term {
        if predicate.contains(Predicate::UNORDERED) {
            return self.not(self.fcmp(format, predicate.negated(), a, b));
        }
        if predicate == Predicate::ORDERED {
            return self.not(self.or(self.is_nan(format, a), self.is_nan(format, b)));
        }
        self.any(
            [Predicate::EQUAL, Predicate::GREATER, Predicate::LESS]
                .into_iter()
                .filter(|&relation| predicate.contains(relation))
                .map(|relation| match relation {
                    Predicate::EQUAL => self.fequal(format, a, b),
                    Predicate::GREATER => self.fless(format, b, a),
                    _ => self.fless(format, a, b),
                }),
        )
    }

    /// [`Graph::fcmp`], with the predicate numbered as for [`Predicate::from_mask`].
    pub fn fcompare(&self, format: Format, relations: u8, a: Term, b: Term) -> Term {
        self.fcmp(format, Predicate::from_mask(relations), a, b)
    }

    fn compare(&self, op: Op, format: Format, a: Term, b: Term) -> Term {
        self.expect(format, &[a, b]);
        self.fold(
            op,
            1,
            &[a, b].map(|operand| self.without_payload(format, operand)),
        )
    }

    /// `value`, or where that is a NaN, `payload` made into one: see [`Op::WithNan`].
    ///
    /// This is how to give a result particular NaN bits. The prover sees through it, and so
    /// knows that later arithmetic does not depend on them.
    pub fn with_nan(&self, format: Format, value: Term, payload: Term) -> Term {
        self.expect(format, &[value, payload]);
        if value == payload || self.value(value).is_some_and(|bits| !format.is_nan(bits)) {
            return value;
        }
        self.fold(
            Op::WithNan(format),
            format.width(),
            &[self.without_payload(format, value), payload],
        )
    }

    /// `float`, with its quiet bit set if it is a NaN.
    pub fn quieted(&self, format: Format, float: Term) -> Term {
        if self.value(self.is_signalling(format, float)) == Some(0) {
            return float;
        }
        self.with_nan(
            format,
            float,
            self.insert(float, format.fraction_bits() - 1, self.bool(true)),
        )
    }

    /// `float`, or a zero of its sign where it is denormal and the one-bit `flush` is set.
    pub fn flushed(&self, format: Format, float: Term, flush: Term) -> Term {
        if self.value(flush) == Some(0) {
            return float;
        }
        let node = self.node(float);
        if node.op == Op::WithNan(format) {
            return self.with_nan(format, self.flushed(format, node[0], flush), node[1]);
        }
        let zero = self.with_sign(self.constant(format.width(), 0), self.sign(float));
        self.ite(
            self.and(flush, self.is(Class::Denormal, format, float)),
            zero,
            float,
        )
    }

    /// Whether `float` has the form of one that is always flushed.
    pub(super) fn is_flushed(&self, format: Format, float: Term) -> bool {
        let node = self.node(float);
        let zero = |like| self.with_sign(self.constant(format.width(), 0), self.sign(like));
        node.op == Op::Ite
            && self.node(node[0]).op == Op::Is(Class::Denormal, format)
            && self.number_in(format, self.node(node[0])[0]) == self.number_in(format, node[2])
            && node[1] == zero(node[2])
    }

    /// The sign and the top payload bits of the NaN `float`, moved to their places in `to`.
    /// The exponent bits are not set: pass the result to [`Graph::with_nan`].
    pub fn moved_payload(&self, from: Format, to: Format, float: Term) -> Term {
        let kept = from.fraction_bits().min(to.fraction_bits());
        let top = self.extract(float, from.fraction_bits() - kept, kept);
        let payload = self.insert(self.constant(to.width(), 0), to.fraction_bits() - kept, top);
        self.with_sign(payload, self.sign(float))
    }

    /// An operation rounded once to `format`, with [`Format::nan`] for any NaN result.
    pub fn float(
        &self,
        op: FloatOp,
        format: Format,
        rounding: Rounding,
        operands: &[Term],
    ) -> Term {
        let (floats, operand_format, arity) = match op {
            FloatOp::Add | FloatOp::Mul | FloatOp::Div | FloatOp::Rem => (2, format, 2),
            FloatOp::Fma => (3, format, 3),
            FloatOp::ScaledFma => (3, format, 4),
            FloatOp::Sqrt | FloatOp::Integral => (1, format, 1),
            FloatOp::Scale => (1, format, 2),
            FloatOp::Convert { from } => (1, from, 1),
            FloatOp::FromInt { .. } => (0, format, 1),
        };
        assert_eq!(operands.len(), arity, "wrong number of operands for {op:?}");
        self.expect(operand_format, &operands[..floats]);
        assert!(
            floats == 0 || floats == arity || self.width(operands[floats]) == 32,
            "an exponent has 32 bits"
        );
        let mut operands = operands.to_vec();
        for operand in &mut operands[..floats] {
            *operand = self.without_payload(operand_format, *operand);
        }
        let exact = op == FloatOp::Rem
            || matches!(op, FloatOp::Convert { from } if from.width() < format.width());
        let rounding = if exact {
            Rounding::NearestEven
        } else {
            rounding
        };
        self.fold(Op::Float(op, format, rounding), format.width(), &operands)
    }

    /// [`Graph::float`], rounded to nearest even.
    pub fn nearest(&self, op: FloatOp, format: Format, operands: &[Term]) -> Term {
        self.float(op, format, Rounding::NearestEven, operands)
    }

    /// `float` in the format `to`, rounded to nearest even.
    pub fn convert(&self, from: Format, to: Format, float: Term) -> Term {
        if from == to {
            float
        } else {
            self.nearest(FloatOp::Convert { from }, to, &[float])
        }
    }

    /// `float` truncated and saturated to an integer of `width` bits; 0 for a NaN.
    pub fn to_int(&self, format: Format, signed: bool, width: u32, float: Term) -> Term {
        self.expect(format, &[float]);
        self.fold(
            Op::ToInt { format, signed },
            width,
            &[self.without_payload(format, float)],
        )
    }

    pub fn dot(&self, dot: Dot, operands: &[Term]) -> Term {
        self.fold(Op::Dot(dot), dot.result_width(), operands)
    }

    /// A transcendental function of an f64.
    pub fn elementary(&self, function: Elementary, double: Term) -> Term {
        self.expect(Format::F64, &[double]);
        self.fold(
            Op::Elementary(function),
            64,
            &[self.without_payload(Format::F64, double)],
        )
    }

    /// `float` without the NaN bits that [`Graph::with_nan`] gave it.
    pub fn without_payload(&self, format: Format, float: Term) -> Term {
        let node = self.node(float);
        if node.op == Op::WithNan(format) {
            node[0]
        } else {
            float
        }
    }

    fn expect(&self, format: Format, floats: &[Term]) {
        for &float in floats {
            assert_eq!(
                self.width(float),
                format.width(),
                "not an {} operand",
                format.name()
            );
        }
    }
}
