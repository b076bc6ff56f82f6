//! How far code for a function of one float can be from the correctly rounded result.

use std::ops::RangeInclusive;

use negzero_semantics::{Observation, Place, Refinement, Subject, Unsupported, format_of};
use negzero_term::sweep::Sweep;
use negzero_term::{Format, Graph, Kind, Term, scalar};

use crate::assignment::unknown_of;
use crate::witness::Scalar;

/// The input on which the code is farthest from the IR's plain reading.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WorstError {
    /// The steps from one float to the next that lead from `expected` to `actual`.
    pub ulps: u64,
    pub argument: Scalar,
    pub expected: Scalar,
    pub actual: Scalar,
}

/// Why a function's error cannot be measured.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unmeasurable {
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    #[error("it must take one half, bfloat or float, return one float, and store nothing")]
    Signature,
    #[error("its result depends on too many approximate instructions or other unknowns to sweep")]
    TooManyUnknowns,
    #[error("no normal argument in the range has a normal result")]
    NoInput,
}

/// Sweeps every normal argument whose magnitude is in `magnitudes` and whose correct result is
/// normal, with each approximate instruction at both ends of its documented bound. `v_sin` and
/// `v_cos` have no such bound, and are taken as correctly rounded.
pub fn worst_error(
    subject: &Subject,
    magnitudes: RangeInclusive<f64>,
) -> Result<WorstError, Unmeasurable> {
    let problem = subject.refinement(None)?;
    let g = &problem.graph;
    let ((argument, from), (result, to)) = signature(&problem)?;
    let counts = g.all([
        g.not(g.any([problem.undefined, problem.unroll_limit(), result.poison])),
        is_normal(g, to, result.expected),
        is_within(g, from, argument, &magnitudes),
    ]);
    // One more than the error, so that zero can stand for an input that does not count.
    let error = g.offset(distance(g, result.expected, result.actual), 1);
    let score = g.ite(counts, error, g.constant(64, 0));
    let roots = g.transform(
        &[score, argument, result.expected, result.actual],
        |term, _| {
            let kind = g.kind(unknown_of(g, term)?);
            matches!(kind, Kind::Choice | Kind::Unbounded).then(|| g.constant(g.width(term), 0))
        },
    );

    // A sweep for each exponent leaves room for the instructions' errors beside an f32.
    let mut worst: Option<WorstError> = None;
    let exponent_of = |magnitude: &f64| from.from_f64(*magnitude) >> from.fraction_bits();
    let highest = (from.infinity() >> from.fraction_bits()) - 1;
    for exponent in
        exponent_of(magnitudes.start()).max(1)..=exponent_of(magnitudes.end()).min(highest)
    {
        let field = g.constant(from.exponent_bits(), exponent);
        let fixed = g.insert(argument, from.fraction_bits(), field);
        let roots = g.transform(&roots, |term, _| (term == argument).then_some(fixed));
        let (score, unknowns) =
            (Sweep::new(g, roots[0]).maximum(None)).ok_or(Unmeasurable::TooManyUnknowns)?;
        if score > worst.map_or(0, |worst| worst.ulps + 1) {
            let known = g.transform(&roots, |term, _| {
                Some(g.constant(g.width(term), *unknowns.get(&term)?))
            });
            let values = scalar::evaluate(g, &known, |_, _| 0);
            let float = |at: usize, format: Format| Scalar {
                bits: values[&known[at]],
                width: format.width(),
                format: Some(format),
                poison: false,
            };
            worst = Some(WorstError {
                ulps: score - 1,
                argument: float(1, from),
                expected: float(2, to),
                actual: float(3, to),
            });
        }
    }
    worst.ok_or(Unmeasurable::NoInput)
}

/// The argument and the result, each with its format.
type Signature<'p> = ((Term, Format), (&'p Observation, Format));

fn signature(problem: &Refinement) -> Result<Signature<'_>, Unmeasurable> {
    if let ([argument], [result]) = (&problem.arguments[..], &problem.observations[..])
        && let ([leaf], Place::Result(_)) = (&argument.leaves[..], result.place)
        && let (Some(from), Some(to)) = (format_of(&argument.ty), result.format)
        && from != Format::F64
    {
        return Ok(((*leaf, from), (result, to)));
    }
    Err(Unmeasurable::Signature)
}

fn is_normal(g: &Graph, format: Format, float: Term) -> Term {
    let exponent = g.extract(float, format.fraction_bits(), format.exponent_bits());
    g.not(g.or(g.equals(exponent, 0), g.equals(exponent, u64::MAX)))
}

fn is_within(g: &Graph, format: Format, float: Term, magnitudes: &RangeInclusive<f64>) -> Term {
    let magnitude = g.convert(format, Format::F64, g.fabs(float));
    let [least, most] =
        [magnitudes.start(), magnitudes.end()].map(|&end| g.number(Format::F64, end));
    g.and(g.ule(least, magnitude), g.ule(magnitude, most))
}

/// The steps between two floats, in 64 bits.
fn distance(g: &Graph, a: Term, b: Term) -> Term {
    let [x, y] = [a, b].map(|float| g.zext(g.magnitude(float), 64));
    let across_zero = g.xor(g.sign(a), g.sign(b));
    g.ite(across_zero, g.add(x, y), g.abs(g.sub(x, y)))
}
