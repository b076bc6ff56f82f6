//! A function's denormal mode, as conditions under which values are flushed.
//!
//! The attributes give a mode for each format, separately for operands and for results. A `dynamic`
//! mode is an unknown input, which the machine's MODE register shares.

use negzero_ir::{Denormal, FloatKind, Function};
use negzero_term::{Format, Graph, Term};

use crate::inputs;

/// Which way a value passes through an operation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    In,
    Out,
}

/// The denormal mode of one function.
#[derive(Clone, Copy)]
pub(crate) struct DenormalMode<'a> {
    g: &'a Graph,
    function: &'a Function,
    /// For an atomic, whose mode need not be the thread's: the choice to depart from it, and
    /// whether that may be to flush.
    departure: Option<(Term, bool)>,
}

impl<'a> DenormalMode<'a> {
    pub fn new(g: &'a Graph, function: &'a Function) -> Self {
        DenormalMode {
            g,
            function,
            departure: None,
        }
    }

    /// This mode, unless `departs` is set. Then it keeps denormals if it would flush them, and
    /// flushes them if it would keep them and `may_flush`.
    pub fn unless(self, departs: Term, may_flush: bool) -> Self {
        let departure = Some((departs, may_flush));
        DenormalMode { departure, ..self }
    }

    /// What the attributes say.
    pub fn stated(&self, format: Format, flow: Flow) -> Denormal {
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
    pub fn flushes(&self, format: Format, flow: Flow) -> Term {
        let (g, own) = (self.g, self.flushes_as_stated(format, flow));
        match self.departure {
            Some((departs, may_flush)) => g.ite(departs, g.and(g.not(own), g.bool(may_flush)), own),
            None => own,
        }
    }

    fn flushes_as_stated(&self, format: Format, flow: Flow) -> Term {
        match self.stated(format, flow) {
            Denormal::Ieee => self.g.bool(false),
            Denormal::PreserveSign | Denormal::PositiveZero => self.g.bool(true),
            Denormal::Dynamic => self.g.not(self.g.bit(
                inputs::dynamic_denormals(self.g, format),
                (flow == Flow::Out).into(),
            )),
        }
    }

    /// `operation` on `operands`, with both them and its result flushed if the mode says so.
    pub fn around(
        &self,
        format: Format,
        operands: &[Term],
        operation: impl FnOnce(&[Term]) -> Term,
    ) -> Term {
        let flushed = |flow, value| self.g.flushed(format, value, self.flushes(format, flow));
        let operands: Vec<Term> = operands
            .iter()
            .map(|&operand| flushed(Flow::In, operand))
            .collect();
        flushed(Flow::Out, operation(&operands))
    }
}
