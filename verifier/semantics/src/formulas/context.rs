//! What every accepted formula is built from.
//!
//! A formula is a few hardware instructions, carried out in the operation's format or a wider one.
//! A tolerance is any value near enough to the result in f64. Each becomes a choice between the
//! plain result and itself.

use negzero_ir::FastMath;
use negzero_term::{FloatOp, Format, Graph, Predicate, Term};

use crate::denormal::DenormalMode;
use crate::dialect::Dialect;
use crate::envelope::{Envelope, Radius};
use crate::freedom::{Bound, Freedoms, Rule};
use crate::hardware;
use crate::hardware::approximate::{self, Function, always_flushes};

pub(super) const DOUBLE: Format = Format::F64;

pub(super) fn bound(bound: impl Into<String>) -> Bound {
    Bound {
        domain: "all inputs".to_owned(),
        bound: bound.into(),
    }
}

pub(super) fn times(g: &Graph, format: Format, a: Term, b: Term) -> Term {
    g.nearest(FloatOp::Mul, format, &[a, b])
}

/// Whether the f64s `value` and `ideal` are at most `tolerance` apart.
pub(super) fn close(g: &Graph, value: Term, ideal: Term, tolerance: Term) -> Term {
    let error = g.fabs(g.nearest(FloatOp::Add, DOUBLE, &[value, g.fneg(ideal)]));
    g.fcmp(
        DOUBLE,
        Predicate::LESS.or(Predicate::EQUAL),
        error,
        tolerance,
    )
}

/// The accepted approximations of one IR instruction.
pub(crate) struct Formulas<'a> {
    pub g: &'a Graph,
    pub dialect: Dialect,
    pub denormals: DenormalMode<'a>,
    /// The instruction's fast-math flags, together with the function's.
    pub flags: FastMath,
    /// The error that its `!fpmath` allows, in units in the last place.
    pub fpmath: Option<f32>,
    /// Receives a choice for each formula and tolerance.
    pub freedoms: &'a mut Freedoms,
}

impl Formulas<'_> {
    /// The formats in which an operation on `format` may be carried out.
    pub(super) fn working_formats(&self, format: Format) -> &'static [Format] {
        match format {
            Format::F16 => &[Format::F16, Format::F32],
            Format::BF16 if self.dialect.has_bf16_arithmetic => &[Format::BF16, Format::F32],
            Format::BF16 | Format::F32 => &[Format::F32],
            Format::F64 => &[Format::F64],
        }
    }

    /// Whether the processor has approximate instructions of 16 bits in this format.
    pub(super) fn is_native_half(&self, format: Format) -> bool {
        format == Format::F16 || format == Format::BF16 && self.dialect.has_bf16_arithmetic
    }

    /// `value`, or anything at all.
    pub(super) fn unlisted(&mut self, format: Format, value: Term) -> Term {
        self.freedoms.unlisted(self.g, format, value, value)
    }

    pub(super) fn up_to_llvm(&self, last: u32) -> bool {
        self.dialect.llvm.is_none_or(|version| version <= last)
    }

    pub(super) fn approximates(&self) -> bool {
        self.flags.contains(FastMath::AFN)
    }

    pub(super) fn multiply(&self, format: Format, a: Term, b: Term) -> Term {
        self.denormals
            .around(format, &[a, b], |x| times(self.g, format, x[0], x[1]))
    }

    /// What an approximate instruction gives for `x`.
    pub(super) fn instruction(&self, function: Function, format: Format, x: Term) -> Term {
        let apply = |x: &[Term]| {
            hardware::approximation(self.g, function, format, self.dialect.limited_angles, x[0])
        };
        if always_flushes(function, format) || format == Format::BF16 {
            apply(&[x])
        } else {
            self.denormals.around(format, &[x], apply)
        }
    }

    /// `plain`, or `formula` of `operands` carried out in one of the working formats.
    pub(super) fn with_formula(
        &mut self,
        (format, plain): (Format, Term),
        operands: &[Term],
        describe: impl Fn(Format) -> Bound,
        formula: impl Fn(&Self, Format, &[Term]) -> Term,
    ) -> Term {
        let g = self.g;
        self.working_formats(format)
            .iter()
            .fold(plain, |plain, &working| {
                let widened: Vec<Term> = operands
                    .iter()
                    .map(|&operand| g.convert(format, working, operand))
                    .collect();
                let result = g.convert(working, format, formula(self, working, &widened));
                self.freedoms.formula(g, describe(working), plain, result)
            })
    }

    /// `plain`, or any value within `ulps` of the f64 `ideal`. `is_exact` is set where `ideal` is
    /// a zero by definition, which leaves no room for an error.
    pub(super) fn within_ulps(
        &mut self,
        format: Format,
        ulps: f64,
        (ideal, is_exact): (Term, Term),
        plain: Term,
    ) -> Term {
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
        let mut chosen = plain;
        let allowed = |value| {
            chosen = value;
            // Only an infinity can stand for all that lies past the largest float.
            let goal = g.ite(g.is_infinite(format, value), finite(ideal), ideal);
            let near = close(g, finite(g.convert(format, DOUBLE, value)), goal, tolerance);
            let same_sign = g.eq(g.sign(value), g.sign(ideal));
            let fits = g.all([near, g.implies(special, same_sign), g.not(is_exact)]);
            g.ite(fits, value, plain)
        };
        let described = Some(bound(format!("within {ulps} ulp")));
        let result = (self.freedoms).departure(g, Rule::Tolerance, described, plain, allowed);
        // Just below a power of two, a unit is two steps. A far greater error would span more.
        if ulps < format.smallest_normal() as f64 / 4.0 {
            self.freedoms.envelopes.push(Envelope {
                value: chosen,
                format,
                center: g.convert(DOUBLE, format, ideal),
                radius: Radius::Steps(2 * ulps.ceil() as u64 + 2),
                applies: g.bool(true),
                is_assumed: false,
            });
        }
        result
    }

    /// What `!fpmath` and `afn` add to the accepted formulas.
    pub(super) fn relaxed(
        &mut self,
        format: Format,
        ideal: impl FnOnce() -> (Term, Term),
        mut number: Term,
    ) -> Term {
        if let Some(ulps) = self.fpmath {
            number = self.within_ulps(format, ulps.into(), ideal(), number);
        }
        if self.approximates() {
            self.unlisted(format, number)
        } else {
            number
        }
    }

    /// An f64 narrowed to 16 bits, which `afn` lets go through f32.
    pub fn narrowing_in_steps(&mut self, to: Format, double: Term, exact: Term) -> Term {
        if !self.approximates() {
            return exact;
        }
        let g = self.g;
        let single = self
            .denormals
            .around(Format::F32, &[], |_| g.convert(DOUBLE, Format::F32, double));
        self.freedoms.formula(
            g,
            bound("rounded twice, through f32"),
            exact,
            g.convert(Format::F32, to, single),
        )
    }
}
