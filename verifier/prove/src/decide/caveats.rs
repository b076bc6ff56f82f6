//! What stands between results that always match and the verdict `proved`.
//!
//! The code may break a rule of the machine without a wrong value showing, a loop may outrun its
//! unrolling, or the IR may be poison on every input, so that anything would match. Each makes the
//! verdict `tested`. A proof that used an approximation is `bounded`.

use std::collections::BTreeSet;

use negzero_semantics::{Bound, Caveat, CaveatKind, Place, Refinement};
use negzero_term::batch::{Evaluator, Program};
use negzero_term::{Kind, Term, UnknownId};

use super::budget::Effort;
use super::obligation::Obligation;
use super::search::{Found, Search};
use crate::assignment::{decisive_terms, unknown_of};
use crate::choices::Sampler;

const VACUOUS: &str = "the function is poison or undefined on every input";
pub(super) const SEEMS_VACUOUS: &str =
    "the function is poison or undefined on every input that was tried";

/// Each fault that a proof must rule out, with where it counts; those that explain most first.
fn faults(problem: &Refinement) -> Vec<(&Caveat, Term)> {
    let g = &problem.graph;
    let has_choice = |term| {
        g.cone(&[term])
            .into_iter()
            .filter_map(|term| unknown_of(g, term))
            .any(|id| g.kind(id) == Kind::Choice)
    };
    let defined = if has_choice(problem.undefined) {
        g.bool(true)
    } else {
        g.not(problem.undefined)
    };
    // A loop that is cut short ends in any state, so it explains the faults that are not certain.
    let mut caveats = Vec::from_iter(problem.proof_obligations());
    if g.value(problem.unroll_limit()) != Some(0) {
        caveats.sort_by_key(|it| {
            let is_certain = g.value(it.condition).is_some();
            (!is_certain, it.kind != CaveatKind::UnrollLimit)
        });
    }
    let counted = caveats
        .into_iter()
        .map(|it| (it, g.and(defined, it.condition)));
    counted.filter(|it| g.value(it.1) != Some(0)).collect()
}

/// A fault that the first batch of inputs shows. No work can then give a proof.
pub(super) fn sampled_caveat(problem: &Refinement, sampler: &Sampler) -> Option<String> {
    let (caveats, conditions): (Vec<_>, Vec<_>) = faults(problem).into_iter().unzip();
    caveats.first()?;
    let program = Program::compile(&problem.graph, &conditions);
    let mut evaluator = Evaluator::new(&program);
    evaluator.run(
        &mut |id: UnknownId, arguments: &[&[u64]], out: &mut [u64]| {
            sampler.fill(id, arguments, 0, out)
        },
    );
    let shown = (0..caveats.len()).find(|&at| evaluator.maximum(at) != 0)?;
    Some(caveats[shown].reason.clone())
}

/// Why matching results are not a proof, if they are not.
pub(super) fn open_caveat(problem: &Refinement, search: &Search) -> Option<String> {
    let is_open = |&(_, condition): &(&Caveat, Term)| {
        !matches!(search.satisfy(condition, Effort::Full), Found::Unsat(_))
    };
    sampled_caveat(problem, &search.sampler)
        .or_else(|| Some(faults(problem).into_iter().find(is_open)?.0.reason.clone()))
        .or_else(|| vacuity(problem, search).map(str::to_owned))
}

/// Why a proof would say nothing, unless an input is found on which the function has a meaning.
fn vacuity(problem: &Refinement, search: &Search) -> Option<&'static str> {
    if !seems_vacuous(problem, &search.sampler) {
        return None;
    }
    match search.satisfy(meaningful(problem), Effort::Full) {
        Found::Model(..) => None,
        Found::Unsat(_) => Some(VACUOUS),
        Found::Unknown(_) => Some(SEEMS_VACUOUS),
    }
}

/// Where the function is defined, and something that it gives is not poison.
fn meaningful(problem: &Refinement) -> Term {
    let g = &problem.graph;
    let seen = problem
        .observations
        .iter()
        .filter(|seen| seen.place != Place::Behaviour);
    let all_poison = g.and(
        g.bool(seen.clone().next().is_some()),
        g.all(seen.map(|seen| seen.poison)),
    );
    g.not(g.or(problem.undefined, all_poison))
}

/// Whether the function is poison or undefined on the whole first batch of inputs.
pub(super) fn seems_vacuous(problem: &Refinement, sampler: &Sampler) -> bool {
    let (g, meaningful) = (&problem.graph, meaningful(problem));
    if let Some(value) = g.value(meaningful) {
        return value == 0;
    }
    let program = Program::compile(g, &[meaningful]);
    let mut evaluator = Evaluator::new(&program);
    evaluator.run(
        &mut |id: UnknownId, arguments: &[&[u64]], out: &mut [u64]| {
            sampler.fill(id, arguments, 0, out)
        },
    );
    evaluator.maximum(0) == 0
}

/// The approximations that a finished proof rests on.
pub(super) fn bound(
    problem: &Refinement,
    obligations: &[Obligation],
    wrong: &[Term],
) -> Option<Bound> {
    let g = &problem.graph;
    let readings = || obligations.iter().flat_map(|each| &each.readings.list);
    let chosen = problem
        .choices
        .iter()
        .filter(|choice| readings().any(|reading| reading.is_set(g, choice.gate)));
    let mut bounds: BTreeSet<&Bound> = chosen.filter_map(|choice| choice.bound.as_ref()).collect();
    if !problem.approximations.is_empty() {
        let used = g.cone(&[wrong, &decisive_terms(problem)].concat());
        let is_error = |term: &Term| {
            unknown_of(g, *term)
                .is_some_and(|id| matches!(g.kind(id), Kind::Approximation | Kind::Unbounded))
        };
        let matters = |result: Term| {
            g.cone(&[result])
                .into_iter()
                .filter(is_error)
                .any(|error| used.binary_search(&error).is_ok())
        };
        bounds.extend(
            problem
                .approximations
                .iter()
                .filter(|(result, _)| matters(*result))
                .map(|(_, bound)| bound),
        );
    }
    joined(bounds)
}

/// One bound that states all of these, if there are any.
pub(super) fn joined(bounds: BTreeSet<&Bound>) -> Option<Bound> {
    let joined = |part: fn(&Bound) -> &String| {
        let parts: BTreeSet<&str> = bounds.iter().map(|&bound| part(bound).as_str()).collect();
        Vec::from_iter(parts).join("; ")
    };
    (!bounds.is_empty()).then(|| Bound {
        domain: joined(|bound| &bound.domain),
        bound: joined(|bound| &bound.bound),
    })
}
