//! The helpers with which a row writes its meaning.
//!
//! An [`Operation`] holds the sources, already decoded and flushed. It dereferences to the graph,
//! and knows the row's format and the current rounding mode, so that most meanings fit on one line.

use negzero_isa::Generation;
use negzero_term::{FloatOp, Format, Graph, Rounding, Term};

use super::row::{Operation, Type};
use super::state::Mode;
use crate::fact::Fact;
use crate::hardware::mode::{by_rounding, field_of};

impl std::ops::Deref for Operation<'_, '_> {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        self.machine.g
    }
}

impl Operation<'_, '_> {
    pub fn sources(&self) -> impl DoubleEndedIterator<Item = (Term, Type)> {
        let types = (0..self.row.sources.len()).map(|at| self.row.source_type(at));
        [self.a, self.b, self.c, self.d].into_iter().zip(types)
    }

    pub fn mode(&self) -> &Mode {
        &self.machine.mode
    }

    pub fn generation(&self) -> Generation {
        self.machine.target.generation()
    }

    /// The float format of the first source that has one, or else of the result.
    pub fn source_format(&self) -> Format {
        let types = self.row.sources.iter().chain([&self.row.result]);
        let format = types.copied().find_map(Type::format);
        format.expect("only rows with a float ask for its format")
    }

    /// The float format of the result, or else of the sources.
    pub fn format(&self) -> Format {
        (self.row.result.format()).unwrap_or_else(|| self.source_format())
    }

    pub fn rounding(&self) -> Rounding {
        self.rounding_of(self.format())
    }

    /// No field of MODE governs bf16.
    pub fn rounding_of(&self, format: Format) -> Rounding {
        match format {
            Format::BF16 => Rounding::NearestEven,
            _ => self.roundings[field_of(format)],
        }
    }

    /// What `meaning` gives under MODE's rounding fields, which need not be constant.
    pub fn as_mode_rounds(&self, meaning: impl Fn(&Operation) -> Term) -> Term {
        if !self.row.has_floats() {
            return meaning(self);
        }
        let [first, second] = self.mode().rounding;
        by_rounding(self, first, |single| {
            let with = |others| {
                meaning(&Operation {
                    roundings: [single, others],
                    ..*self
                })
            };
            if first == second {
                with(single)
            } else {
                by_rounding(self, second, with)
            }
        })
    }

    /// A float operation in the row's format, rounded as MODE says.
    pub fn rounded(&self, op: FloatOp, operands: &[Term]) -> Term {
        self.float(op, self.format(), self.rounding(), operands)
    }

    /// A constant of the row's format.
    pub fn literal(&self, value: f64) -> Term {
        self.number(self.format(), value)
    }

    /// Whether the first source is a signed integer.
    pub fn is_signed(&self) -> bool {
        self.row.sources[0].is_signed()
    }

    /// `value` extended or cut to `width` bits, by the signedness of the first source.
    pub fn resized(&self, value: Term, width: u32) -> Term {
        if self.is_signed() {
            self.sext(value, width)
        } else {
            self.zext(value, width)
        }
    }

    /// One unknown bit for a point on which the sources about the hardware disagree. Zero stands
    /// for the likeliest reading.
    pub fn fact(&self, fact: Fact) -> Term {
        fact.term(self)
    }
}
