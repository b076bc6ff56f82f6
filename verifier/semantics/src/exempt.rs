//! Wrong results that are not held against the code, because they are already accounted for.
//!
//! Exempting a result makes the IR allow it, so a counterexample of what is left is a failure of
//! another kind. The converse is no proof that the code is right, and is never reported as one.

use negzero_term::{Class, Graph, Kind, Op, Term};

use crate::caveat::{self, Caveat, CaveatKind};
use crate::{Lanes, Lowered, Observation, Refinement, Subject, Unsupported, implied};

/// What is already accounted for.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Exemptions<'a> {
    /// Other code for the same function. A scalar is exempt where both give the same.
    pub baseline: Option<Lowered<'a>>,
    /// Other code whose results are expected in place of the IR's, and whether any NaN will do for a NaN.
    pub rival: Option<(Lowered<'a>, bool)>,
    /// An input is exempt if, for one of these sets, the IR meets a float of each class in it.
    pub inputs: &'a [Vec<Class>],
}

impl Subject<'_> {
    /// Like [`refinement`](Self::refinement), for these `lanes` and with the exempt results allowed. A baseline that
    /// is not modelled exempts nothing.
    pub fn refinement_beyond(
        &self,
        exemptions: &Exemptions,
        lanes: Lanes,
        pinned: Option<&[Vec<u64>]>,
    ) -> Result<Refinement, Unsupported> {
        let mut problem = self.refinement_in(Graph::new(), lanes, pinned)?;
        if let Some((lowered, ignores_nan_bits)) = exemptions.rival {
            let rival =
                Subject { lowered, ..*self }.refinement_in(problem.graph.clone(), lanes, pinned)?;
            problem = against_rival(problem, rival).ok_or_else(|| {
                Unsupported::new(
                    "two compilations that store to different places",
                    self.function.line,
                )
            })?;
            if ignores_nan_bits {
                problem.ignore_nan_bits();
            }
        }
        // Inputs have fixed names, so both see the same ones in a copy of the graph.
        let baseline = exemptions.baseline.map(|lowered| {
            Subject { lowered, ..*self }.refinement_in(problem.graph.clone(), lanes, pinned)
        });
        if let Some(Ok(baseline)) = baseline {
            let (g, ends) = (&baseline.graph, baseline.graph.not(baseline.unroll_limit()));
            let mut theirs = baseline.observations.clone();
            for ours in &mut problem.observations {
                let is_counterpart = |other: &Observation| {
                    other.place == ours.place && g.width(other.actual) == g.width(ours.actual)
                };
                if let Some(at) = theirs.iter().position(is_counterpart) {
                    let same = is_same(g, ours, &theirs.remove(at));
                    ours.poison = g.or(ours.poison, g.and(ends, same));
                }
            }
            problem.involves_others |= baseline.involves_others;
            problem.graph = baseline.graph;
        }
        let g = &problem.graph;
        let meets =
            |&class| implied::holds_any(g, class, &problem.arguments, &problem.source_trace);
        let exempt = g.any((exemptions.inputs.iter()).map(|all| g.all(all.iter().map(meets))));
        problem.undefined = g.or(problem.undefined, plainly(g, exempt));
        Ok(problem)
    }
}

/// `problem`, with what `rival` gives as the expected values. The rival's graph extends its own.
fn against_rival(mut problem: Refinement, mut rival: Refinement) -> Option<Refinement> {
    let (g, limit) = (&rival.graph, rival.unroll_limit());
    let mut theirs = std::mem::take(&mut rival.observations);
    for ours in &mut problem.observations {
        let is_counterpart = |other: &Observation| {
            other.place == ours.place && g.width(other.actual) == g.width(ours.actual)
        };
        let other = theirs.remove(theirs.iter().position(is_counterpart)?);
        (ours.expected, ours.poison) = (other.actual, plainly(g, ours.poison));
    }
    theirs.is_empty().then_some(())?;
    problem.undefined = plainly(g, g.or(problem.undefined, rival.undefined));
    let limit = g.or(limit, caveat::unroll_limit(g, &problem.caveats));
    problem.caveats.append(&mut rival.caveats);
    problem
        .caveats
        .retain(|it| it.kind != CaveatKind::UnrollLimit);
    problem.caveats.push(Caveat::unroll_limit(limit));
    problem.other_inputs.append(&mut rival.other_inputs);
    Some(Refinement {
        involves_others: problem.involves_others || rival.involves_others,
        approximations: Vec::new(),
        graph: rival.graph,
        ..problem
    })
}

/// Where both give the same. Any two NaNs are the same mistake where the IR gives a number.
fn is_same(g: &Graph, ours: &Observation, theirs: &Observation) -> Term {
    let are_nans = ours.format.map(|format| {
        let is_number = g.not(plainly(g, g.is_nan(format, ours.expected)));
        let [first, second] = [ours, theirs].map(|it| g.is_nan(format, it.actual));
        g.all([is_number, first, second])
    });
    let are_alike = g.any(
        are_nans
            .into_iter()
            .chain([g.eq(ours.actual, theirs.actual)]),
    );
    g.ite(
        ours.invalid,
        theirs.invalid,
        g.and(g.not(theirs.invalid), are_alike),
    )
}

/// `term` under the IR's plain reading. No choice may make an input exempt.
fn plainly(g: &Graph, term: Term) -> Term {
    g.transform(&[term], |term, _| match g.node(term).op {
        Op::Unknown(id) if g.kind(id) == Kind::Choice => Some(g.constant(g.width(term), 0)),
        _ => None,
    })[0]
}
