//! Guesses for choices that go into further arithmetic, so that no observed value shows them.
//!
//! Such a choice is given its counterpart: a float of the other side that has the same number, or
//! nearly, on sampled inputs.

use negzero_semantics::{Refinement, Rule};
use negzero_term::batch::{Evaluator, Program};
use negzero_term::{FloatOp, Format, Kind, Op, Term, UnknownId, scalar};
use rustc_hash::FxHashMap;

use super::sample::Sampler;
use crate::assignment::unknown_of;

const LANES: usize = 64;
/// How many units in the last place an approximation may be from the plain result, in most lanes.
const NEAR: u64 = 4;

/// A choice that is a whole float or the sign of a zero, and the number that it belongs to.
struct FloatChoice {
    choice: Term,
    number: Term,
    rule: Rule,
}

/// A guess for each NaN's payload, zero's sign and approximation within `expected` that is `wanted`.
pub(crate) fn counterparts(
    problem: &Refinement,
    expected: &[Term],
    sampler: &Sampler,
    wanted: impl Fn(Term) -> bool,
) -> FxHashMap<Term, Term> {
    let g = &problem.graph;
    // Only a division makes more of a zero's sign than that of another zero, which a result shows.
    let cone = g.cone(expected);
    let divides = (cone.iter()).any(|&it| matches!(g.node(it).op, Op::Float(FloatOp::Div, ..)));
    let gated = problem.choices.iter().filter(|choice| {
        choice.rule == Rule::Tolerance || divides && choice.rule == Rule::SignedZero
    });
    let gated: FxHashMap<Term, (Term, Rule)> = gated
        .filter_map(|choice| Some((choice.gate?, (choice.value?, choice.rule))))
        .collect();
    let float_choice = |term: Term| {
        let node = g.node(term);
        let (choice, number, rule) = match node.op {
            Op::WithNan(_) => (
                *g.node(g.bit(node[1], 0)).operands().first()?,
                node[0],
                Rule::NanBits,
            ),
            Op::Ite => gated
                .get(&node[0])
                .map(|&(value, rule)| (value, node[2], rule))?,
            _ => return None,
        };
        let is_choice = unknown_of(g, choice).is_some_and(|id| g.kind(id) == Kind::Choice);
        (is_choice && (g.width(choice) == node.width || rule == Rule::SignedZero) && wanted(choice))
            .then_some(FloatChoice {
                choice,
                number,
                rule,
            })
    };
    let ours: Vec<FloatChoice> = cone.into_iter().filter_map(float_choice).collect();
    if ours.is_empty() {
        return FxHashMap::default();
    }
    let actual: Vec<Term> = problem
        .observations
        .iter()
        .map(|seen| seen.actual)
        .collect();
    let float = |term| {
        if let Op::WithNan(format) = g.node(term).op {
            Some((term, format))
        } else {
            None
        }
    };
    let theirs: Vec<(Term, Format)> = g.cone(&actual).into_iter().filter_map(float).collect();

    let roots: Vec<Term> = theirs
        .iter()
        .map(|their| their.0)
        .chain(ours.iter().map(|our| our.number))
        .collect();
    let program = Program::compile(g, &roots);
    let mut evaluator = Evaluator::with_lanes(&program, LANES);
    evaluator.run(
        &mut |id: UnknownId, arguments: &[&[u64]], out: &mut [u64]| match g.kind(id) {
            Kind::Input => sampler.fill(id, arguments, 0, out),
            _ => out.fill(0),
        },
    );
    // Ranks do not tell NaNs apart, nor the zeros, whose sign may be a choice too.
    let ranks = |root: usize, format: Format, sign: i64| -> Vec<Option<i64>> {
        evaluator
            .column(root)
            .into_iter()
            .map(|bits| Some(scalar::rank(format, bits)? * sign))
            .collect()
    };
    let known: Vec<_> = theirs
        .iter()
        .enumerate()
        .map(|(at, &(float, format))| ((format, ranks(at, format, 1)), float))
        .collect();
    let exact: FxHashMap<_, Term> = known.iter().map(|(key, float)| (key, *float)).collect();

    let counterpart = |at: usize, our: &FloatChoice, format: Format, sign: i64| {
        let key = (format, ranks(theirs.len() + at, format, sign));
        let is_near = |(a, b): &(&Option<i64>, &Option<i64>)| {
            a.zip(**b).map_or(a == b, |(a, b)| a.abs_diff(b) <= NEAR)
        };
        let nearness = |(own, ranks): &(Format, Vec<Option<i64>>)| {
            ranks.iter().zip(&key.1).filter(is_near).count() * usize::from(*own == format)
        };
        let float = match our.rule == Rule::Tolerance {
            true => {
                known
                    .iter()
                    .max_by_key(|(other, _)| nearness(other))
                    .filter(|(other, _)| nearness(other) * 4 > LANES * 3)?
                    .1
            }
            false => *exact.get(&key)?,
        };
        let float = if sign < 0 { g.fneg(float) } else { float };
        let width = g.width(our.choice);
        Some((our.choice, g.extract(float, format.width() - width, width)))
    };
    let guesses = ours.iter().enumerate().filter_map(|(at, our)| {
        let mut formats = Format::ALL
            .into_iter()
            .filter(|format| format.width() == g.width(our.number));
        formats.find_map(|format| {
            let [same, negated] = [1, -1].map(|sign| move || counterpart(at, our, format, sign));
            match our.rule {
                // A zero's sign moves only where the other side has moved a negation past it.
                Rule::SignedZero => same().is_none().then(negated)?,
                _ => same().or_else(negated),
            }
        })
    });
    guesses.collect()
}
