//! Exact float operations, and the one wrapper that applies flags, flushing and the NaN rules.

use negzero_ir::{BinaryOp, Denormal, FastMath, FloatKind, FloatPredicate, Type};
use negzero_term::{Class, FloatOp, Format, Op, Rounding, Term, softfloat};

use super::Interpreter;
use super::value::{Lane, Origin, any_poison, format_of};
use crate::hardware::{self, Extreme};
use crate::{Rule, Unsupported, inputs};

/// Which way a value passes through an operation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    In,
    Out,
}

/// What a member of the min/max family makes of a NaN.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Nans {
    /// `minnum`: a quiet NaN loses, and a signalling one may.
    QuietLoses,
    /// `minimumnum`
    Lose,
    /// `minimum`
    Win,
}

/// The first LangRef in which minnum and maxnum put -0 below +0.
const ORDERED_ZEROS_SINCE: u32 = 21;

/// The width at which the hardware converts between `format` and an integer of `width` bits.
fn hardware_width(format: Format, width: u32) -> u32 {
    if format == Format::F16 && width <= 16 {
        16
    } else {
        width.next_multiple_of(32)
    }
}

impl Interpreter<'_> {
    pub(super) fn float_format(&self, ty: &Type) -> Result<Format, Unsupported> {
        format_of(ty).map_or_else(
            || self.unsupported(format!("a float operation on `{ty}`")),
            Ok,
        )
    }

    fn denormal_mode(&self, format: Format, flow: Flow) -> Denormal {
        let mode = self.function.attrs.denormal_mode(match format {
            Format::F16 => FloatKind::Half,
            Format::BF16 => FloatKind::BFloat,
            Format::F32 => FloatKind::Single,
            Format::F64 => FloatKind::Double,
        });
        if flow == Flow::In {
            mode.input
        } else {
            mode.output
        }
    }

    /// Whether the function's mode flushes denormals.
    pub(super) fn flushes(&self, format: Format, flow: Flow) -> Term {
        match self.denormal_mode(format, flow) {
            Denormal::Ieee => self.g.bool(false),
            Denormal::PreserveSign | Denormal::PositiveZero => self.g.bool(true),
            Denormal::Dynamic => self.g.not(self.g.bit(
                inputs::dynamic_denormals(self.g, format),
                (flow == Flow::Out).into(),
            )),
        }
    }

    pub(super) fn maybe_flushed(&mut self, format: Format, flow: Flow, value: Term) -> Term {
        let g = self.g;
        let mut flush = self.flushes(format, flow);
        if g.flushed(format, value, flush) == value {
            return value;
        }
        flush = g.and(flush, g.not(self.meaning.freedoms.flag(g, Rule::Flushing)));
        if self.denormal_mode(format, flow) != Denormal::PositiveZero {
            return g.flushed(format, value, flush);
        }
        let denormal = g.is(Class::Denormal, format, value);
        g.ite(g.and(flush, denormal), g.constant(format.width(), 0), value)
    }

    /// A result that only rounding lifts to the least normal number may be flushed too.
    fn maybe_tiny(&mut self, number: Term) -> Term {
        let (g, node) = (self.g, self.g.node(number));
        let Op::Float(
            op @ (FloatOp::Mul
            | FloatOp::Fma
            | FloatOp::Div
            | FloatOp::Scale
            | FloatOp::Convert { .. }),
            format,
            _,
        ) = node.op
        else {
            return number;
        };
        let flushes = self.flushes(format, Flow::Out);
        if g.value(flushes) == Some(0) {
            return number;
        }
        let cut = g.float(op, format, Rounding::TowardZero, node.operands());
        let tiny = g.and(flushes, g.is(Class::Denormal, format, cut));
        self.meaning.freedoms.either(
            g,
            Rule::Flushing,
            number,
            g.ite(tiny, g.flushed(format, cut, tiny), number),
        )
    }

    /// Whether `nnan` or `ninf` makes this operand or result poison.
    pub(super) fn excluded(&self, format: Format, value: Term) -> Term {
        let g = self.g;
        g.any(self.flags.iter().filter_map(|flag| match flag {
            FastMath::NNAN => Some(g.is_nan(format, value)),
            FastMath::NINF => Some(g.is_infinite(format, value)),
            _ => None,
        }))
    }

    /// `value`, with the sign of a zero free under `nsz`.
    pub(super) fn free_zero(&mut self, format: Format, value: Term) -> Term {
        let (g, zero) = (self.g, self.g.is_zero(format, value));
        if !self.flags.contains(FastMath::NSZ) || g.value(zero) == Some(0) {
            return value;
        }
        let any_sign = |chosen| g.with_sign(value, g.sign(chosen));
        g.ite(
            zero,
            self.meaning
                .freedoms
                .departure(g, Rule::SignedZero, None, value, any_sign),
            value,
        )
    }

    /// A value that an instruction with fast-math flags passes on bit for bit.
    pub(super) fn moved(&mut self, ty: &Type, lane: Lane) -> Lane {
        format_of(ty).map_or(lane, |format| self.flagged(format, lane))
    }

    pub(super) fn flagged(&mut self, format: Format, lane: Lane) -> Lane {
        let signalling = Some(lane.may_signal(self.g, format));
        let bits = self.free_zero(format, lane.bits);
        Lane {
            bits,
            signalling,
            ..lane.poisoned_if(self.g, self.excluded(format, lane.bits))
        }
    }

    /// An arithmetic operation. `compute` gets the operands' numbers and gives the result's.
    ///
    /// `nsz` is applied to the result alone: where the sign of a zero operand decides more than
    /// the sign of a zero result, `compute` frees it.
    pub(super) fn arithmetic(
        &mut self,
        (from, to): (Format, Format),
        operands: &[Lane],
        compute: impl FnOnce(&mut Self, &[Term]) -> Term,
    ) -> Lane {
        let g = self.g;
        let numbers: Vec<Term> = operands
            .iter()
            .map(|lane| self.maybe_flushed(from, Flow::In, lane.bits))
            .collect();
        let mut number = compute(self, &numbers);
        if self.flags.contains(FastMath::REASSOC) && operands.iter().any(|lane| lane.is_computed())
        {
            number = self.unlisted(number);
        }
        let excluded = operands.iter().map(|lane| self.excluded(from, lane.bits));
        let poison = g.any(excluded.chain([any_poison(g, operands), self.excluded(to, number)]));
        number = self.maybe_tiny(number);
        number = self.maybe_flushed(to, Flow::Out, number);
        number = self.free_zero(to, number);
        let signalling = g.any(operands.iter().map(|lane| lane.may_signal(g, from)));
        let bits = self.any_nan(to, number, signalling);
        Lane {
            bits,
            poison,
            signalling: Some(g.and(signalling, g.is_nan(to, number))),
            origin: Origin::Arithmetic,
        }
    }

    /// `number`, where a NaN has any sign and payload, and is quiet unless `signalling` holds.
    pub(super) fn any_nan(&mut self, format: Format, number: Term, signalling: Term) -> Term {
        let g = self.g;
        let payload = self.meaning.freedoms.bits(g, Rule::NanBits, format.width());
        let quiet = format.fraction_bits() - 1;
        g.with_nan(
            format,
            number,
            g.insert(
                payload,
                quiet,
                g.or(g.bit(payload, quiet), g.not(signalling)),
            ),
        )
    }

    /// `value`, or anything at all.
    pub(super) fn unlisted(&mut self, value: Term) -> Term {
        self.meaning
            .freedoms
            .departure(self.g, Rule::Unlisted, None, value, |any| any)
    }

    /// One rounded operation on operands of one format.
    pub(super) fn rounded(
        &mut self,
        op: FloatOp,
        format: Format,
        rounding: Rounding,
        operands: &[Lane],
    ) -> Lane {
        self.arithmetic((format, format), operands, |this, x| {
            this.g.float(op, format, rounding, x)
        })
    }

    pub(super) fn float_binary(&mut self, op: BinaryOp, format: Format, a: Lane, b: Lane) -> Lane {
        match op {
            BinaryOp::FAdd => self.sum(format, a, b),
            BinaryOp::FSub => self.sum(format, a, self.negated(format, b)),
            BinaryOp::FMul => self.product(format, a, b, self.flags.contains(FastMath::CONTRACT)),
            BinaryOp::FDiv => self.quotient(format, a, b),
            _ => self.arithmetic((format, format), &[a, b], |this, x| {
                let exact = this.g.nearest(FloatOp::Rem, format, x);
                if this.flags.intersects(FastMath::AFN | FastMath::ARCP) {
                    this.unlisted(exact)
                } else {
                    exact
                }
            }),
        }
    }

    fn product(&mut self, format: Format, a: Lane, b: Lane, contractible: bool) -> Lane {
        let mut factors = [a.bits, b.bits];
        let product = self.arithmetic((format, format), &[a, b], |this, x| {
            factors = [x[0], x[1]];
            this.g.nearest(FloatOp::Mul, format, x)
        });
        Lane {
            origin: if contractible {
                Origin::Product(factors)
            } else {
                Origin::Arithmetic
            },
            ..product
        }
    }

    fn sum(&mut self, format: Format, a: Lane, b: Lane) -> Lane {
        let contracts = self.flags.contains(FastMath::CONTRACT);
        let sum = self.sum_of(format, [a, b], contracts);
        // Doubling is a multiplication, however it is written.
        let doubled = Origin::Product([a.bits, self.g.number(format, 2.0)]);
        if contracts && a.bits == b.bits {
            Lane {
                origin: doubled,
                ..sum
            }
        } else {
            sum
        }
    }

    fn sum_of(&mut self, format: Format, terms: [Lane; 2], contracts: bool) -> Lane {
        let g = self.g;
        self.arithmetic((format, format), &terms, |this, x| {
            let mut sum = g.nearest(FloatOp::Add, format, x);
            for (term, other) in [(terms[1], x[0]), (terms[0], x[1])] {
                if let (Origin::Product([a, b]), true) = (term.origin, contracts) {
                    let fused = g.nearest(FloatOp::Fma, format, &[a, b, other]);
                    sum = this
                        .meaning
                        .freedoms
                        .either(g, Rule::Contraction, sum, fused);
                }
            }
            sum
        })
    }

    pub(super) fn fma(&mut self, format: Format, x: &[Lane]) -> Lane {
        // `reassoc` lets LLVM split it, even when its operands are plain.
        let first = Lane {
            origin: Origin::Arithmetic,
            ..x[0]
        };
        self.rounded(
            FloatOp::Fma,
            format,
            Rounding::NearestEven,
            &[first, x[1], x[2]],
        )
    }

    pub(super) fn fmuladd(&mut self, format: Format, x: &[Lane]) -> Lane {
        // The flags speak of the operands and the result, not of the product between them.
        let flags = std::mem::take(&mut self.flags);
        let product = self.product(format, x[0], x[1], true);
        self.flags = flags - FastMath::NNAN - FastMath::NINF;
        let addend = if flags.contains(FastMath::CONTRACT) || !x[2].is_computed() {
            x[2]
        } else {
            Lane {
                origin: Origin::Arithmetic,
                ..x[2]
            }
        };
        let sum = self.sum_of(format, [product, addend], true);
        self.flags = flags;
        sum.poisoned_if(
            self.g,
            self.g.any(
                x.iter()
                    .chain([&sum])
                    .map(|lane| self.excluded(format, lane.bits)),
            ),
        )
    }

    fn negated(&self, format: Format, lane: Lane) -> Lane {
        let g = self.g;
        let origin = match lane.origin {
            Origin::Product([a, b]) => Origin::Product([g.fneg(a), b]),
            Origin::Root { radicand, negated } => Origin::Root {
                radicand,
                negated: !negated,
            },
            other => other,
        };
        Lane {
            bits: g.fneg(lane.bits),
            signalling: Some(lane.may_signal(g, format)),
            origin,
            ..lane
        }
    }

    pub(super) fn fneg(&mut self, format: Format, lane: Lane) -> Lane {
        self.flagged(format, self.negated(format, lane))
    }

    /// `magnitude` with the sign of `sign`, or without one.
    pub(super) fn copysign(&mut self, format: Format, magnitude: Lane, sign: Option<Lane>) -> Lane {
        let g = self.g;
        let origin = if magnitude.is_computed() {
            Origin::Arithmetic
        } else {
            Origin::Plain
        };
        let lane = Lane {
            origin,
            signalling: Some(magnitude.may_signal(g, format)),
            ..magnitude
        };
        let sign = sign.map_or(Lane::defined(g, g.constant(format.width(), 0)), |sign| {
            self.flagged(format, sign)
        });
        self.flagged(
            format,
            Lane {
                bits: g.with_sign(lane.bits, g.sign(sign.bits)),
                ..lane.poisoned_if(g, sign.poison)
            },
        )
    }

    pub(super) fn canonicalize(&mut self, format: Format, lane: Lane) -> Lane {
        let g = self.g;
        let must = self.flushes(format, Flow::In);
        let [may, must] = [g.or(must, self.flushes(format, Flow::Out)), must]
            .map(|flush| g.flushed(format, lane.bits, flush));
        let mut number = self.meaning.freedoms.either(g, Rule::Flushing, may, must);
        if [Flow::In, Flow::Out]
            .iter()
            .any(|&flow| self.denormal_mode(format, flow) == Denormal::PositiveZero)
        {
            let positive = g.ite(g.eq(number, lane.bits), number, g.fabs(number));
            number = self
                .meaning
                .freedoms
                .either(g, Rule::Flushing, positive, number);
        }
        // It may always be a multiplication by one, which quiets nothing outside IEEE mode.
        let signalling = g.and(
            g.bool(!self.function.ieee_mode()),
            lane.may_signal(g, format),
        );
        let number = self.free_zero(format, number);
        let origin = if lane.is_computed() {
            Origin::Arithmetic
        } else {
            Origin::Plain
        };
        let poison = g.or(lane.poison, self.excluded(format, lane.bits));
        Lane {
            bits: self.any_nan(format, number, signalling),
            poison,
            signalling: Some(signalling),
            origin,
        }
    }

    pub(super) fn fcmp(
        &mut self,
        predicate: FloatPredicate,
        format: Format,
        a: Lane,
        b: Lane,
    ) -> Lane {
        let g = self.g;
        let [x, y] = [a, b].map(|lane| self.maybe_flushed(format, Flow::In, lane.bits));
        let poison = g.any([
            a.poison,
            b.poison,
            self.excluded(format, a.bits),
            self.excluded(format, b.bits),
        ]);
        Lane::new(g.fcompare(format, predicate as u8, x, y), poison)
    }

    pub(super) fn extremum(
        &mut self,
        format: Format,
        which: Extreme,
        nans: Nans,
        a: Lane,
        b: Lane,
    ) -> Lane {
        let g = self.g;
        self.arithmetic((format, format), &[a, b], |this, x| {
            let mut number = hardware::extreme(g, format, which, x[0], x[1]);
            let nan = g.constant(format.width(), format.nan());
            if nans == Nans::Win {
                return g.ite(g.fcompare(format, 8, x[0], x[1]), nan, number);
            }
            if nans == Nans::QuietLoses {
                if this
                    .dialect
                    .llvm
                    .is_none_or(|version| version < ORDERED_ZEROS_SINCE)
                {
                    let tie = g.and(
                        g.fequal(format, x[0], x[1]),
                        g.ne(g.sign(x[0]), g.sign(x[1])),
                    );
                    let other = g.with_sign(number, g.xor(g.sign(number), tie));
                    number = this
                        .meaning
                        .freedoms
                        .either(g, Rule::ZeroTie, number, other);
                }
                let signalling = g.or(a.may_signal(g, format), b.may_signal(g, format));
                number = this.meaning.freedoms.either(
                    g,
                    Rule::SignallingNan,
                    number,
                    g.ite(signalling, nan, number),
                );
            }
            number
        })
    }

    pub(super) fn convert(&mut self, from: Format, to: Format, lane: Lane) -> Lane {
        let g = self.g;
        let narrows = to.width() < from.width();
        let converted = self.arithmetic((from, to), &[lane], |this, x| {
            let mut exact = g.convert(from, to, x[0]);
            // Contraction may drop the rounding before this conversion. For a widened product,
            // the addition that uses it lists how.
            let is_listed = !narrows && matches!(lane.origin, Origin::Product(_));
            if this.flags.contains(FastMath::CONTRACT) && lane.is_computed() && !is_listed {
                exact = this.unlisted(exact);
            }
            if from == Format::F64 && to.width() == 16 {
                this.narrowing_in_steps(to, x[0], exact)
            } else {
                exact
            }
        });
        match lane.origin {
            Origin::Product(factors) if !narrows => Lane {
                origin: Origin::Product(factors.map(|factor| g.convert(from, to, factor))),
                ..converted
            },
            _ if lane.is_computed() || narrows => converted,
            _ => Lane {
                origin: Origin::Plain,
                ..converted
            },
        }
    }

    /// `fptosi` and `fptoui`.
    pub(super) fn to_integer(&self, format: Format, signed: bool, width: u32, lane: Lane) -> Lane {
        let g = self.g;
        let (below, above) = if signed {
            (-(1i128 << (width - 1)) - 1, 1 << (width - 1))
        } else {
            (-1, 1 << width)
        };
        let limit = |rounding, value| {
            g.constant(format.width(), softfloat::from_int(format, rounding, value))
        };
        let fits = g.and(
            g.fless(format, limit(Rounding::Down, below), lane.bits),
            g.fless(format, lane.bits, limit(Rounding::Up, above)),
        );
        // Where the value fits, any width gives it: take the one that the hardware has.
        let bits = g.extract(
            g.to_int(format, signed, hardware_width(format, width), lane.bits),
            0,
            width,
        );
        Lane::new(bits, g.or(lane.poison, g.not(fits)))
    }

    pub(super) fn int_to_float(&mut self, format: Format, signed: bool, lane: Lane) -> Lane {
        let width = hardware_width(format, self.g.width(lane.bits));
        let wide = if signed {
            self.g.sext(lane.bits, width)
        } else {
            self.g.zext(lane.bits, width)
        };
        let number = self.g.nearest(FloatOp::FromInt { signed }, format, &[wide]);
        Lane {
            signalling: Some(self.g.bool(false)),
            ..Lane::new(
                number,
                self.g.or(lane.poison, self.excluded(format, number)),
            )
        }
    }
}
