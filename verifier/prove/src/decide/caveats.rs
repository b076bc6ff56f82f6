//! What keeps results that always match from being `proved`: a doubt, or an approximation.

use std::collections::BTreeSet;

use negzero_semantics::Bound;
use negzero_term::batch::{Evaluator, Program};
use negzero_term::{Kind, Term, UnknownId};

use super::{Ladder, Progress, VACUOUS};
use crate::replay::decisive_terms;
use crate::search::{Effort, Found};
use crate::witness::unknown_of;

impl Ladder<'_> {
    /// Why matching results are not a proof, if they are not.
    pub(super) fn doubt(&self) -> Option<String> {
        let (problem, g) = (self.problem, &self.problem.graph);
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
        let unfinished = (
            problem.unfinished,
            "a loop may run for longer than the proof follows it".to_owned(),
        );
        let mut doubts = problem.doubts.iter().chain([&unfinished]);
        let open = doubts.find(|(condition, _)| {
            !matches!(
                self.search
                    .satisfy(g.and(defined, *condition), Effort::Quick),
                Found::Nothing(_)
            )
        });
        open.map(|(_, reason)| reason.clone())
            .or_else(|| self.is_vacuous().then(|| VACUOUS.to_owned()))
    }

    fn is_vacuous(&self) -> bool {
        self.seems_vacuous()
            && matches!(
                self.search.satisfy(self.meaningful(), Effort::Quick),
                Found::Nothing(_)
            )
    }

    /// Where the function is defined, and something that it gives is not poison.
    fn meaningful(&self) -> Term {
        let (problem, g) = (self.problem, &self.problem.graph);
        let seen = problem
            .observations
            .iter()
            .filter(|seen| seen.place != negzero_semantics::Place::Behaviour);
        let all_poison = g.and(
            g.bool(seen.clone().next().is_some()),
            g.all(seen.map(|seen| seen.poison)),
        );
        g.not(g.or(problem.undefined, all_poison))
    }

    /// Whether the function is poison or undefined on the whole first batch of inputs.
    pub(super) fn seems_vacuous(&self) -> bool {
        let (g, meaningful) = (&self.problem.graph, self.meaningful());
        if let Some(value) = g.value(meaningful) {
            return value == 0;
        }
        let program = Program::compile(g, &[meaningful]);
        let mut evaluator = Evaluator::new(&program);
        evaluator.run(
            &mut |id: UnknownId, arguments: &[&[u64]], out: &mut [u64]| {
                self.search.sampler.fill(id, arguments, 0, out)
            },
        );
        evaluator.maximum(0) == 0
    }

    /// The approximations that a finished proof rests on.
    pub(super) fn bound(&self, groups: &[Progress], wrong: &[Term]) -> Option<Bound> {
        let (problem, g) = (self.problem, &self.problem.graph);
        let readings = || groups.iter().flat_map(|each| &each.group.readings);
        let chosen = problem
            .choices
            .iter()
            .filter(|choice| readings().any(|reading| reading.is_set(g, choice.gate)));
        let mut bounds: BTreeSet<&Bound> =
            chosen.filter_map(|choice| choice.bound.as_ref()).collect();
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
        let joined = |part: fn(&Bound) -> &String| {
            Vec::from_iter(
                bounds
                    .iter()
                    .map(|&bound| part(bound).as_str())
                    .collect::<BTreeSet<_>>(),
            )
            .join("; ")
        };
        (!bounds.is_empty()).then(|| Bound {
            domain: joined(|bound| &bound.domain),
            bound: joined(|bound| &bound.bound),
        })
    }
}
