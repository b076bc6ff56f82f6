//! The one wrapper that applies fast-math flags, flushing and the NaN rules to a float operation.
//!
//! An operation supplies only a function from numbers to a number. The wrapper flushes the
//! operands and may flush the result, makes poison of what `nnan` and `ninf` exclude, frees the sign of a
//! zero under `nsz`, and gives a NaN any payload.

use negzero_ir::{Denormal, FastMath, Type};
use negzero_term::{Class, FloatOp, Format, Graph, Op, Rounding, Term};

use super::interpreter::Interpreter;
use super::moves;
use super::value::{Lane, Origin, any_poison};
use crate::caveat::Caveat;
use crate::denormal::Flow;
use crate::types::format_of;
use crate::{Rule, Unsupported};

impl Interpreter<'_> {
    pub(super) fn float_format(&self, ty: &Type) -> Result<Format, Unsupported> {
        format_of(ty).map_or_else(
            || self.unsupported(format!("a float operation on `{ty}`")),
            Ok,
        )
    }

    /// `value`, flushed if the denormal mode says so. Where `may_keep` is set, that is a choice.
    pub(super) fn flushed(
        &mut self,
        format: Format,
        flow: Flow,
        value: Term,
        may_keep: Term,
    ) -> Term {
        let g = self.g;
        let mut flush = self.denormals.flushes(format, flow);
        if g.flushed(format, value, flush) == value {
            return value;
        }
        if g.value(may_keep) != Some(0) {
            let keeps = self.meaning.freedoms.flag(g, Rule::Flushing);
            flush = g.and(flush, g.not(g.and(keeps, may_keep)));
        }
        if self.denormals.stated(format, flow) != Denormal::PositiveZero {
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
        let flushes = self.denormals.flushes(format, Flow::Out);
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

    /// The same for a result. LLVM frees its sign wherever it is a zero, but the LangRef only where
    /// that `follows` from the sign of a zero operand. A target is not blamed for the difference.
    pub(super) fn free_zero_result(&mut self, format: Format, value: Term, follows: Term) -> Term {
        let (g, freed) = (self.g, self.free_zero(format, value));
        if self.meaning.freedoms.is_target && freed != value {
            let flipped = g.and(g.is_zero(format, value), g.ne(g.sign(freed), g.sign(value)));
            self.meaning.caveats.push(Caveat::blocks_counterexample(
                g.and(flipped, g.not(follows)),
                "where the target's `nsz` is taken to free the sign of a result",
            ));
        }
        freed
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
        formats: (Format, Format),
        operands: &[Lane],
        compute: impl FnOnce(&mut Self, &[Term]) -> Term,
    ) -> Lane {
        let kept = vec![self.g.bool(false); operands.len()];
        self.arithmetic_or_identity(formats, operands, &kept, compute)
    }

    /// The same for an operation that a compiler may drop, and with it the flushing of an operand.
    /// `kept` says for each operand where the operation changes nothing about it, as in `x * 1.0`.
    pub(super) fn arithmetic_or_identity(
        &mut self,
        (from, to): (Format, Format),
        operands: &[Lane],
        kept: &[Term],
        compute: impl FnOnce(&mut Self, &[Term]) -> Term,
    ) -> Lane {
        let g = self.g;
        self.rely_on_mode();
        // A `canonicalize` may be dropped where arithmetic uses its result.
        let raw: Vec<Term> = (operands.iter())
            .map(|lane| moves::with_sources(g, lane.bits, &self.canonicalized))
            .collect();
        let mut numbers = Vec::new();
        for ((lane, &raw), &kept) in operands.iter().zip(&raw).zip(kept) {
            let mut number = lane.bits;
            let flushes = self.denormals.flushes(from, Flow::In);
            if raw != number && g.value(g.and(kept, flushes)) != Some(0) {
                let unflushed = g.ite(g.is(Class::Denormal, from, raw), raw, number);
                number = (self.meaning.freedoms).either(g, Rule::Flushing, number, unflushed);
            }
            numbers.push(self.flushed(from, Flow::In, number, kept));
        }
        let mut number = compute(self, &numbers);
        if self.flags.contains(FastMath::REASSOC) && operands.iter().any(|lane| lane.is_computed())
        {
            number = self.unlisted(to, number);
        }
        number = self.saturated((from, to), &numbers, number);
        let excluded = operands.iter().map(|lane| self.excluded(from, lane.bits));
        let poison = g.any(excluded.chain([any_poison(g, operands), self.excluded(to, number)]));
        number = self.maybe_tiny(number);
        number = self.flushed(to, Flow::Out, number, g.bool(true));
        let has_zero = match self.meaning.freedoms.is_target {
            true => g.any(numbers.iter().map(|&it| g.is_zero(from, it))),
            false => g.bool(true),
        };
        number = self.free_zero_result(to, number, has_zero);
        let may_signal = |(lane, &raw): (&Lane, &Term)| match raw == lane.bits {
            true => lane.may_signal(g, from),
            false => g.or(lane.may_signal(g, from), g.is_signalling(from, raw)),
        };
        let signalling = g.any(operands.iter().zip(&raw).map(may_signal));
        let bits = if self.limits_payloads() {
            let mut sources = Vec::from_iter(operands.iter().map(|lane| lane.bits));
            let dropped = Vec::from_iter(raw.into_iter().filter(|raw| !sources.contains(raw)));
            sources.extend(dropped);
            self.propagated_nan((from, to), number, &sources)
        } else {
            self.any_nan(to, number, signalling)
        };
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

    /// `value`, or any value at all: see `Rule::Unlisted`.
    pub(super) fn unlisted(&mut self, format: Format, value: Term) -> Term {
        self.meaning.freedoms.unlisted(self.g, format, value, value)
    }

    /// Whether multiplying or dividing by `lane` changes no magnitude.
    pub(super) fn is_unit(&self, format: Format, lane: Lane) -> Term {
        self.if_flushing(format, |g| g.equals(g.magnitude(lane.bits), format.one()))
    }

    /// Whether adding `lane` changes no magnitude. A compiler flushes a denormal constant itself.
    pub(super) fn is_nothing(&self, format: Format, lane: Lane) -> Term {
        self.if_flushing(format, |g| {
            let is_constant = g.bool(g.value(lane.bits).is_some());
            g.is_zero(format, g.flushed(format, lane.bits, is_constant))
        })
    }

    /// A condition that matters only where operands are flushed, and so is not built elsewhere.
    fn if_flushing(&self, format: Format, condition: impl FnOnce(&Graph) -> Term) -> Term {
        match self.g.value(self.denormals.flushes(format, Flow::In)) {
            Some(0) => self.g.bool(false),
            _ => condition(self.g),
        }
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
}
