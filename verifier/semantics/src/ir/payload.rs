//! The NaN payloads that the LangRef lists, for functions that ask to be held to them.
//!
//! An arithmetic NaN has either sign. Its payload is zero, or that of an operand that is a NaN,
//! which a conversion pads or cuts at the low end. It is quiet, unless it is such an operand
//! unchanged. `canonicalize` has to keep its operand's payload.

use negzero_ir::FunctionAttrs;
use negzero_term::{Format, Term};

use super::interpreter::Interpreter;
use crate::freedom::Rule;

impl Interpreter<'_> {
    pub(super) fn limits_payloads(&self) -> bool {
        self.function.attrs.has(FunctionAttrs::NAN_PAYLOADS)
    }

    /// `number`, where a NaN is the preferred one or comes from one of the `operands`.
    pub(super) fn propagated_nan(
        &mut self,
        (from, to): (Format, Format),
        number: Term,
        operands: &[Term],
    ) -> Term {
        let (g, width) = (self.g, to.fraction_bits());
        let mut fraction = g.constant(width, to.quiet_bit());
        for &operand in operands.iter().rev() {
            let own = g.extract(operand, 0, from.fraction_bits());
            let own = match from.fraction_bits().checked_sub(width) {
                Some(excess) => g.extract(own, excess, width),
                None => g.concat(own, g.constant(width - from.fraction_bits(), 0)),
            };
            // As on the hardware, the plain reading takes the first NaN.
            let taken = g.ite(g.is_nan(from, operand), own, fraction);
            fraction = (self.meaning.freedoms).either(g, Rule::NanBits, taken, fraction);
        }
        // Cutting may leave no bit set, which would be an infinity.
        self.nan_with(to, number, fraction, g.not(g.equals(fraction, 0)))
    }

    /// `number`, where a NaN has this fraction and either sign. It is quiet unless `may_signal`.
    pub(super) fn nan_with(
        &mut self,
        format: Format,
        number: Term,
        fraction: Term,
        may_signal: Term,
    ) -> Term {
        let (g, quiet) = (self.g, format.fraction_bits() - 1);
        // Only its sign is read, but a whole float is what the prover can guess.
        let free = self.meaning.freedoms.bits(g, Rule::NanBits, format.width());
        let is_unchanged = g.and(may_signal, self.meaning.freedoms.flag(g, Rule::NanBits));
        let is_quiet = g.or(g.bit(fraction, quiet), g.not(is_unchanged));
        let nan = g.insert(free, 0, g.insert(fraction, quiet, is_quiet));
        g.with_nan(format, number, nan)
    }
}
