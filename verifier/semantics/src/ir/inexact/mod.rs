//! Operations that this hardware only approximates: the accepted formulas and error bounds.
//!
//! The plain reading of each is its correctly rounded result. A proof that needs a formula or a
//! tolerance ends as `bounded`, and a counterexample must escape them all.

mod division;
mod elementary;

use negzero_ir::FastMath;
use negzero_term::{FloatOp, Format, Graph, Term};

use super::Interpreter;
use super::arithmetic::Flow;
use crate::approximate::{self, Function};
use crate::{Bound, Rule, hardware};

const DOUBLE: Format = Format::F64;

/// The formats in which an operation on `format` may be carried out.
fn working_formats(format: Format) -> &'static [Format] {
    match format {
        Format::F16 => &[Format::F16, Format::F32],
        Format::BF16 | Format::F32 => &[Format::F32],
        Format::F64 => &[Format::F64],
    }
}

fn bound(bound: impl Into<String>) -> Bound {
    Bound {
        domain: "all inputs".to_owned(),
        bound: bound.into(),
    }
}

/// What is known of one approximate instruction.
pub(super) fn instruction_bound(function: Function, format: Format) -> Bound {
    let name = format!("v_{}_{}", function.name(), format.name());
    let error = function
        .ulps(format)
        .map_or("no documented bound".to_owned(), |ulps| {
            format!("within {ulps} ulp")
        });
    let domain = if always_flushes(function, format) {
        "normal operands and results; denormals are flushed"
    } else {
        "all inputs"
    };
    Bound {
        domain: domain.to_owned(),
        bound: format!("{name}: {error}"),
    }
}

fn times(g: &Graph, format: Format, a: Term, b: Term) -> Term {
    g.nearest(FloatOp::Mul, format, &[a, b])
}

/// Whether the f64s `value` and `ideal` are at most `tolerance` apart.
fn close(g: &Graph, value: Term, ideal: Term, tolerance: Term) -> Term {
    let error = g.fabs(g.nearest(FloatOp::Add, DOUBLE, &[value, g.fneg(ideal)]));
    g.fcompare(DOUBLE, 5, error, tolerance)
}

fn always_flushes(function: Function, format: Format) -> bool {
    format == Format::F32 && function.ulps(format).is_some()
}

impl Interpreter<'_> {
    fn up_to_llvm(&self, last: u32) -> bool {
        self.dialect.llvm.is_none_or(|version| version <= last)
    }

    fn approximates(&self) -> bool {
        self.flags.contains(FastMath::AFN)
    }

    /// An instruction's `operation` on `operands`, flushing as the function's mode has it.
    fn in_mode(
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

    fn multiply(&self, format: Format, a: Term, b: Term) -> Term {
        self.in_mode(format, &[a, b], |x| times(self.g, format, x[0], x[1]))
    }

    /// What an approximate instruction gives for `x`.
    fn instruction(&self, function: Function, format: Format, x: Term) -> Term {
        let apply = |x: &[Term]| self.whatever_the_mode(function, format, x[0]);
        if always_flushes(function, format) {
            apply(&[x])
        } else {
            self.in_mode(format, &[x], apply)
        }
    }

    /// The same without MODE's flushing, which the IR allows and does not require.
    pub(super) fn whatever_the_mode(&self, function: Function, format: Format, x: Term) -> Term {
        let g = self.g;
        let flushed = |x| g.flushed(format, x, g.bool(always_flushes(function, format)));
        match function {
            Function::Sin | Function::Cos => {
                hardware::trigonometric(g, function, format, self.dialect.limited_angles, x)
            }
            _ => flushed(approximate::instruction(g, function, format, flushed(x))),
        }
    }

    /// `plain`, or `formula` of `operands` carried out in one of the working formats.
    fn with_formula(
        &mut self,
        (format, plain): (Format, Term),
        operands: &[Term],
        describe: impl Fn(Format) -> Bound,
        formula: impl Fn(&Self, Format, &[Term]) -> Term,
    ) -> Term {
        let g = self.g;
        working_formats(format)
            .iter()
            .fold(plain, |plain, &working| {
                let widened: Vec<Term> = operands
                    .iter()
                    .map(|&operand| g.convert(format, working, operand))
                    .collect();
                let result = g.convert(working, format, formula(self, working, &widened));
                self.meaning
                    .freedoms
                    .formula(g, describe(working), plain, result)
            })
    }

    /// `plain`, or any value within `ulps` of the f64 `ideal`.
    fn within_ulps(&mut self, format: Format, ulps: f64, ideal: Term, plain: Term) -> Term {
        let g = self.g;
        // Infinity counts as the first power of two that overflows, so that rounding to it is near.
        let overflow = g.number(DOUBLE, 2f64.powi(format.bias() + 1).min(f64::MAX));
        let finite = |x| {
            g.ite(
                g.fless(DOUBLE, overflow, g.fabs(x)),
                g.with_sign(overflow, g.sign(x)),
                x,
            )
        };
        let tolerance = times(
            g,
            DOUBLE,
            approximate::unit(g, format, finite(ideal)),
            g.number(DOUBLE, ulps),
        );
        let special = g.or(g.is_zero(DOUBLE, ideal), g.is_infinite(DOUBLE, ideal));
        let allowed = |value| {
            let near = close(
                g,
                finite(g.convert(format, DOUBLE, value)),
                finite(ideal),
                tolerance,
            );
            let same_sign = g.eq(g.sign(value), g.sign(ideal));
            g.ite(g.and(near, g.implies(special, same_sign)), value, plain)
        };
        self.meaning.freedoms.departure(
            g,
            Rule::Tolerance,
            Some(bound(format!("within {ulps} ulp"))),
            plain,
            allowed,
        )
    }

    /// What `!fpmath` and `afn` add to the accepted formulas.
    fn relaxed(&mut self, format: Format, ideal: impl FnOnce() -> Term, mut number: Term) -> Term {
        if let Some(ulps) = self.fpmath {
            number = self.within_ulps(format, ulps.into(), ideal(), number);
        }
        if self.approximates() {
            self.unlisted(number)
        } else {
            number
        }
    }

    /// An f64 narrowed to 16 bits, which `afn` lets go through f32.
    pub(super) fn narrowing_in_steps(&mut self, to: Format, double: Term, exact: Term) -> Term {
        if !self.approximates() {
            return exact;
        }
        let g = self.g;
        let single = self.in_mode(Format::F32, &[], |_| g.convert(DOUBLE, Format::F32, double));
        self.meaning.freedoms.formula(
            g,
            bound("rounded twice, through f32"),
            exact,
            g.convert(Format::F32, to, single),
        )
    }
}
