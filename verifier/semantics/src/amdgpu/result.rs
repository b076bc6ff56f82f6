//! What happens around every ALU operation: flushing, omod, clamp and the bits of a NaN.
//!
//! A row's meaning usually gives only the number. This module flushes its sources first and
//! finishes its result afterwards, as the row, the modifiers and MODE say.

use negzero_isa::{Feature, Generation};
use negzero_term::{Class, FloatOp, Format, Op, Term};

use super::row::{Denormals, Nan, Operation};
use crate::fact::Fact;
use crate::hardware::{first_match, mode};

/// The modifiers that act on a result.
#[derive(Clone, Copy, Default)]
pub(super) struct ResultModifiers {
    /// The factor of `mul:2`, `mul:4` or `div:2`.
    pub omod: Option<f64>,
    pub clamp: bool,
}

impl Operation<'_, '_> {
    /// Flushes the sources, and computes the first result from them.
    pub fn evaluate(&mut self, modifiers: ResultModifiers) -> Term {
        let mut sources = [self.a, self.b, self.c, self.d];
        for ((value, ty), slot) in self.sources().zip(&mut sources) {
            if let Some(format) = ty.format() {
                *slot = self.flushed(format, value, self.flushes_input(format));
            }
        }
        [self.a, self.b, self.c, self.d] = sources;
        let meaning = self.row.saturated.filter(|_| modifiers.clamp);
        let value = self.as_mode_rounds(meaning.unwrap_or(self.row.meaning));
        self.result = match self.row.result.format() {
            Some(format) => self.finish(format, value, modifiers),
            None => value,
        };
        self.result
    }

    fn flushes_input(&self, format: Format) -> Term {
        let by_mode = self.mode().flushes_inputs(format);
        match self.row.denormals {
            Denormals::ByMode | Denormals::InputsByMode => by_mode,
            Denormals::Selection if self.generation() >= Generation::Gfx9 => by_mode,
            Denormals::Unconfirmed => self.unconfirmed(by_mode),
            Denormals::Flushed => self.bool(true),
            Denormals::Kept | Denormals::OutputByMode | Denormals::Selection => self.bool(false),
        }
    }

    fn flushes_output(&self, format: Format) -> Term {
        let by_mode = self.mode().flushes_outputs(format);
        match self.row.denormals {
            Denormals::ByMode | Denormals::OutputByMode => by_mode,
            Denormals::Unconfirmed => self.unconfirmed(by_mode),
            Denormals::Flushed => self.bool(true),
            Denormals::Kept | Denormals::InputsByMode | Denormals::Selection => self.bool(false),
        }
    }

    fn unconfirmed(&self, by_mode: Term) -> Term {
        (self.machine).assume("packing and bf16 conversions keep denormals when MODE does");
        self.and(by_mode, self.not(self.fact(Fact::PackingKeepsDenormals)))
    }

    fn finish(&self, format: Format, value: Term, modifiers: ResultModifiers) -> Term {
        let payload = match self.row.nan {
            Nan::Never => None,
            Nan::Own => Some(self.payload_of(format, value)),
            Nan::From(payload) => Some(self.quiet_by_mode(payload(self))),
        };
        let number = self.without_payload(format, value);
        let mut number = self.flushed(format, number, self.flushes_output(format));
        if let Some(factor) = modifiers.omod {
            number = self.scaled(format, number, factor);
        }
        number = self.saturated(format, number);
        if modifiers.clamp {
            number = self.clamped(format, number);
        }
        match payload {
            Some(_) if modifiers.clamp && self.mode().clamps_nan_to_zero => number,
            Some(payload) => self.with_nan(format, number, payload),
            None => number,
        }
    }

    fn scaled(&self, format: Format, number: Term, factor: f64) -> Term {
        if self.mode().ieee {
            return number;
        }
        let has_bit = self.machine.target.has(Feature::IeeeModeBit);
        let applies = self.or(self.bool(!has_bit), self.mode().flushes_outputs(format));
        let product =
            self.as_mode_rounds(|o| o.rounded(FloatOp::Mul, &[number, o.literal(factor)]));
        let vanishes = [Class::Zero, Class::Denormal].map(|class| self.is(class, format, number));
        let product = self.flushed(format, product, self.bool(true));
        let scaled = self.ite(self.any(vanishes), self.literal(0.0), product);
        self.ite(applies, scaled, number)
    }

    fn saturated(&self, format: Format, number: Term) -> Term {
        let mut applies = self.mode().saturates;
        if self.value(applies) == Some(0) {
            return number;
        }
        if format == Format::BF16 && !self.machine.target.has(Feature::Bf16Arithmetic) {
            applies = self.and(applies, self.fact(Fact::BfloatConversionSaturates));
        }
        let floats = self
            .sources()
            .filter_map(|(value, ty)| Some((ty.format()?, value)));
        mode::saturated(self, applies, (format, number), &Vec::from_iter(floats))
    }

    fn clamped(&self, format: Format, number: Term) -> Term {
        let [zero, one] = [0.0, 1.0].map(|bound| self.literal(bound));
        let mut stays = self.fless(format, zero, number);
        if !self.mode().clamps_nan_to_zero {
            stays = self.or(stays, self.is_nan(format, number));
        }
        let rows = [(self.fless(format, one, number), one), (stays, number)];
        first_match(self, &rows, zero)
    }

    /// The bits that `float` has where it is a NaN, apart from its exponent.
    pub fn payload_of(&self, format: Format, float: Term) -> Term {
        let node = self.node(float);
        if node.op == Op::WithNan(format) {
            node[1]
        } else {
            float
        }
    }

    /// A payload of the result's format, made quiet if the mode or a narrowing makes it so.
    pub fn quiet_by_mode(&self, payload: Term) -> Term {
        let format = self.format();
        if !self.mode().quiets && self.source_format().width() <= format.width() {
            return payload;
        }
        self.insert(payload, format.fraction_bits() - 1, self.bool(true))
    }

    /// What an invalid operation gives: the negative quiet NaN.
    pub fn default_nan(&self) -> Term {
        let format = self.format();
        self.constant(format.width(), format.sign_bit() | format.nan())
    }

    /// The first of `floats` that is a NaN, moved to the result's format, or else `otherwise`.
    pub fn first_nan_of(&self, floats: &[Term], otherwise: Term) -> Term {
        let (from, to) = (self.source_format(), self.format());
        floats.iter().rfold(otherwise, |rest, &float| {
            let payload = if from == to {
                float
            } else {
                self.moved_payload(from, to, float)
            };
            self.ite(self.is_nan(from, float), payload, rest)
        })
    }

    /// The usual payload: that of the first source that is a NaN.
    pub fn first_nan(&self) -> Term {
        let floats = self.sources().filter(|(_, ty)| ty.format().is_some());
        let floats: Vec<Term> = floats.map(|(value, _)| value).collect();
        self.first_nan_of(&floats, self.default_nan())
    }
}
