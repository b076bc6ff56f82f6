//! Decides whether one input is a counterexample.
//!
//! With the input fixed, what is left unknown are the IR's choices, the errors of approximate
//! instructions, and the disputed facts. The input is a counterexample only if "the two sides agree"
//! is unsatisfiable over all of those, and no caveat applies to it. Interval arithmetic is tried
//! first, and then a solver.

use negzero_semantics::{CaveatKind, Refinement, Rule};
use negzero_term::{Kind, Term};

use super::budget::Effort;
use super::enclosure::enclose;
use super::search::{Found, Search};
use crate::assignment::{Assignment, minimised, substitute};
use crate::witness::Judgement;

/// The judgement of an input on which the observation at `culprit` matches under no reading.
pub(super) fn unless_caveat(
    problem: &Refinement,
    inputs: &Assignment,
    culprit: usize,
    assumes_bound: bool,
) -> Judgement {
    let mut caveats = problem.caveats_of(CaveatKind::BlocksCounterexample);
    match caveats.find(|caveat| inputs.satisfies(&problem.graph, caveat.condition)) {
        Some(caveat) => Judgement::Unknown(caveat.reason.clone()),
        None => Judgement::Forbidden {
            culprit,
            assumes_bound,
        },
    }
}

/// Judges the observations at the given positions. What `inputs` leaves out is zero.
pub(super) fn judge(
    problem: &Refinement,
    positions: &[usize],
    inputs: &Assignment,
    search: &Search,
) -> Judgement {
    let g = &problem.graph;
    let inputs = inputs.of_kinds(g, |kind| kind == Kind::Input);
    let unconstrained = g.or(problem.undefined, problem.unroll_limit());
    let mut roots: Vec<Term> = positions
        .iter()
        .map(|&at| g.or(unconstrained, problem.observations[at].allowed(g)))
        .collect();
    roots.push(problem.unroll_limit());
    let mut allowed = substitute(g, &roots, &inputs, |kind| {
        matches!(kind, Kind::Input | Kind::Unbounded)
    });
    let past_unrolling = allowed.remove(positions.len());
    let plain = Assignment::default();
    if plain.satisfies(g, past_unrolling) {
        return Judgement::Unknown("a loop runs for longer than is followed".to_owned());
    }
    let forbidden = |at: usize| unless_caveat(problem, &inputs, positions[at], false);
    let solve = |goal| search.satisfy(goal, Effort::Full);
    let differing: Vec<usize> = (0..allowed.len())
        .filter(|&at| !plain.satisfies(g, allowed[at]))
        .collect();
    let differing_positions = Vec::from_iter(differing.iter().map(|&at| positions[at]));
    let enclosed = enclose(problem, &differing_positions, &inputs);
    if let Some(culprit) = enclosed.culprit {
        return unless_caveat(problem, &inputs, culprit, enclosed.assumes_bound);
    }
    if let Some(&at) = differing
        .iter()
        .find(|&&at| matches!(search.satisfy(allowed[at], Effort::Quick), Found::Unsat(_)))
    {
        return forbidden(at);
    }
    let all = g.all(allowed.iter().copied());
    let unlisted = problem
        .choices
        .iter()
        .filter(|choice| choice.rule == Rule::Unlisted)
        .filter_map(|choice| choice.gate);
    let listed = g.and(all, g.not(g.any(unlisted)));
    let found = match search.satisfy(listed, Effort::Quick) {
        found @ Found::Model(..) => found,
        _ => solve(all),
    };
    match found {
        Found::Model(model, _) => {
            let reading = minimised(g, all, model);
            let mut rules: Vec<Rule> = problem
                .choices
                .iter()
                .filter(|choice| reading.is_set(g, choice.gate.or(choice.value)))
                .map(|choice| choice.rule)
                .collect();
            rules.sort_unstable();
            rules.dedup();
            Judgement::Allowed {
                reading,
                is_unbounded: enclosed.is_unbounded && rules.contains(&Rule::Unlisted),
                rules,
            }
        }
        Found::Unknown(reason) => Judgement::Unknown(format!(
            "the results differ on an input, but the IR's choices there were not exhausted: {reason}"
        )),
        Found::Unsat(_) => {
            if let Some(&at) = differing
                .iter()
                .find(|&&at| matches!(solve(allowed[at]), Found::Unsat(_)))
            {
                return forbidden(at);
            }
            // Each observation is allowed alone. LLVM does not keep two uses of a NaN alike.
            let is_nan = |at: usize| {
                let seen = &problem.observations[positions[at]];
                seen.format
                    .is_some_and(|format| inputs.satisfies(g, g.is_nan(format, seen.actual)))
            };
            let numbers = (0..allowed.len()).filter(|&at| !is_nan(at));
            match (
                solve(g.all(numbers.map(|at| allowed[at]))),
                differing.iter().find(|&&at| !is_nan(at)),
            ) {
                (Found::Unsat(_), Some(&at)) => forbidden(at),
                _ => Judgement::Unknown(
                    "two uses of one arithmetic NaN differ in sign or payload".to_owned(),
                ),
            }
        }
    }
}
