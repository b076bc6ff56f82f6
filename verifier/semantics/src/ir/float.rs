//! Exact float operations other than sums and products.
//!
//! These include signs, comparisons, minimum and maximum, and conversions. Where the LangRef leaves
//! a result open, as for `minnum` of two zeros or of a signalling NaN, the result depends on a
//! choice.

use negzero_ir::{BinaryOp, Denormal, FastMath, FloatPredicate};
use negzero_term::{FloatOp, Format, Predicate, Rounding};

use super::interpreter::Interpreter;
use super::moves;
use super::value::{Lane, Origin, Product};
use crate::Rule;
use crate::denormal::Flow;
use crate::hardware::{self, Extreme};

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
    pub(super) fn float_binary(&mut self, op: BinaryOp, format: Format, a: Lane, b: Lane) -> Lane {
        match op {
            BinaryOp::FAdd => self.sum(format, a, b),
            BinaryOp::FSub => self.sum(format, a, b.negated(self.g, format)),
            BinaryOp::FMul => self.product(format, a, b, self.flags.contains(FastMath::CONTRACT)),
            BinaryOp::FDiv => self.quotient(format, a, b),
            _ => self.remainder(format, a, b),
        }
    }

    fn remainder(&mut self, format: Format, a: Lane, b: Lane) -> Lane {
        let g = self.g;
        // A dividend below the divisor is the result as it stands.
        let kept = [g.bool(true), g.bool(false)];
        self.arithmetic_or_identity((format, format), &[a, b], &kept, |this, x| {
            let exact = g.nearest(FloatOp::Rem, format, x);
            if !this.flags.intersects(FastMath::AFN | FastMath::ARCP) {
                return exact;
            }
            // A quotient that is nearly whole may be cut either way, which moves the result far.
            let quotient = g.nearest(FloatOp::Div, format, x);
            let whole = g.float(FloatOp::Integral, format, Rounding::TowardZero, &[quotient]);
            let center = g.nearest(FloatOp::Fma, format, &[g.fneg(whole), x[1], x[0]]);
            this.meaning.freedoms.unlisted(g, format, exact, center)
        })
    }

    pub(super) fn fneg(&mut self, format: Format, lane: Lane) -> Lane {
        self.flagged(format, lane.negated(self.g, format))
    }

    /// `magnitude` with the sign of `sign`, or without one.
    pub(super) fn copysign(&mut self, format: Format, magnitude: Lane, sign: Option<Lane>) -> Lane {
        let g = self.g;
        let is_own = sign.is_some_and(|sign| sign.bits == magnitude.bits);
        let has_sign = sign.is_some();
        let sign = sign.map_or(Lane::defined(g, g.constant(format.width(), 0)), |sign| {
            self.flagged(format, sign)
        });
        let lane = Lane {
            bits: g.with_sign(magnitude.bits, g.sign(sign.bits)),
            signalling: Some(magnitude.may_signal(g, format)),
            origin: if is_own {
                magnitude.origin
            } else {
                magnitude.origin_with_sign(g, g.sign(sign.bits))
            },
            ..magnitude.poisoned_if(g, sign.poison)
        };
        if has_sign {
            return self.flagged(format, lane);
        }
        Lane {
            bits: self.free_zero_result(format, lane.bits, g.bool(false)),
            ..lane.poisoned_if(g, self.excluded(format, lane.bits))
        }
    }

    pub(super) fn canonicalize(&mut self, format: Format, lane: Lane) -> Lane {
        let g = self.g;
        self.rely_on_mode();
        let must = self.denormals.flushes(format, Flow::In);
        let [may, must] = [g.or(must, self.denormals.flushes(format, Flow::Out)), must]
            .map(|flush| g.flushed(format, lane.bits, flush));
        let mut number = self.meaning.freedoms.either(g, Rule::Flushing, may, must);
        if [Flow::In, Flow::Out]
            .iter()
            .any(|&flow| self.denormals.stated(format, flow) == Denormal::PositiveZero)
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
        let poison = g.or(lane.poison, self.excluded(format, lane.bits));
        let bits = if self.limits_payloads() {
            let fraction = g.extract(lane.bits, 0, format.fraction_bits());
            self.nan_with(format, number, fraction, signalling)
        } else {
            self.any_nan(format, number, signalling)
        };
        // Equal constants need not come from the same operand. A target that keeps the call is not
        // blamed for what a later pass may do with it.
        if g.value(bits).is_none() && !self.meaning.freedoms.is_target {
            let raw = moves::with_sources(g, lane.bits, &self.canonicalized);
            self.canonicalized.insert(bits, raw);
        }
        Lane {
            bits,
            poison,
            signalling: Some(signalling),
            origin: lane.origin,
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
        self.rely_on_mode();
        let [x, y] = [a, b].map(|lane| self.flushed(format, Flow::In, lane.bits, g.bool(false)));
        let poison = g.any([
            a.poison,
            b.poison,
            self.excluded(format, a.bits),
            self.excluded(format, b.bits),
        ]);
        Lane::new(
            g.fcmp(format, Predicate::from_mask(predicate as u8), x, y),
            poison,
        )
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
        // The result is one of the operands, which a compiler may pass on as it is.
        let kept = [g.bool(true); 2];
        let result = self.arithmetic_or_identity((format, format), &[a, b], &kept, |this, x| {
            let mut number = hardware::extreme(g, format, which, x[0], x[1]);
            let nan = g.constant(format.width(), format.nan());
            if nans == Nans::Win {
                return g.ite(
                    g.fcmp(format, Predicate::UNORDERED, x[0], x[1]),
                    nan,
                    number,
                );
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
        });
        // Besides a NaN that loses, the infinity at the far end never wins against a number.
        let far_end = match which {
            Extreme::Min => format.infinity(),
            Extreme::Max => format.infinity() | format.sign_bit(),
        };
        let far_end_loses = nans == Nans::Win || self.flags.contains(FastMath::NNAN);
        let loses = |lane: Lane| {
            g.value(lane.bits).is_some_and(|bits| {
                format.is_nan(bits) && nans != Nans::Win || bits == far_end && far_end_loses
            })
        };
        if a.bits == b.bits || loses(b) {
            result.repeating(a)
        } else if loses(a) {
            result.repeating(b)
        } else {
            result
        }
    }

    pub(super) fn convert(&mut self, from: Format, to: Format, lane: Lane) -> Lane {
        let g = self.g;
        let narrows = to.width() < from.width();
        // A conversion that loses nothing may be dropped, or become a move.
        let kept = [g.bool(true)];
        let converted = self.arithmetic_or_identity((from, to), &[lane], &kept, |this, x| {
            let mut exact = g.convert(from, to, x[0]);
            // Contraction may drop the rounding before this conversion. For a widened product,
            // the addition that uses it lists how.
            let is_listed =
                !narrows && matches!(lane.origin, Origin::Product(product) if !product.unlisted);
            if this.flags.contains(FastMath::CONTRACT) && lane.is_computed() && !is_listed {
                exact = this.unlisted(to, exact);
            }
            if from == Format::F64 && to.width() == 16 {
                this.formulas().narrowing_in_steps(to, x[0], exact)
            } else {
                exact
            }
        });
        if narrows {
            return self.recall_origin(Some(to), lane.bits, converted);
        }
        self.remember_origin(from, lane, converted.bits);
        match lane.origin {
            Origin::Product(product) => Lane {
                origin: Origin::Product(Product {
                    factors: product.factors.map(|factor| g.convert(from, to, factor)),
                    ..product
                }),
                ..converted
            },
            _ if lane.is_computed() => converted,
            _ => Lane {
                origin: Origin::Plain,
                ..converted
            },
        }
    }

    pub(super) fn narrowed(
        &mut self,
        from: Format,
        to: Format,
        rounding: Rounding,
        lane: Lane,
    ) -> Lane {
        self.arithmetic_or_identity((from, to), &[lane], &[self.g.bool(true)], |this, x| {
            this.g.float(FloatOp::Convert { from }, to, rounding, x)
        })
    }

    /// `fptosi` and `fptoui`.
    pub(super) fn to_integer(&self, format: Format, signed: bool, width: u32, lane: Lane) -> Lane {
        let g = self.g;
        let (below, above) = if signed {
            (-(1i128 << (width - 1)) - 1, 1 << (width - 1))
        } else {
            (-1, 1 << width)
        };
        let limit = |rounding, value| g.constant(format.width(), format.from_int(rounding, value));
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
        self.rely_on_mode();
        let width = hardware_width(format, self.g.width(lane.bits));
        let wide = if signed {
            self.g.sext(lane.bits, width)
        } else {
            self.g.zext(lane.bits, width)
        };
        let number = self.g.nearest(FloatOp::FromInt { signed }, format, &[wide]);
        let number = self.saturated((format, format), &[], number);
        let poison = self.g.or(lane.poison, self.excluded(format, number));
        Lane {
            signalling: Some(self.g.bool(false)),
            ..Lane::new(self.free_zero(format, number), poison)
        }
    }
}
