//! Values for the unknowns of a graph, and what terms come to under them.
//!
//! An input, a reading of the IR and a solver's model are all such assignments. Every model is
//! evaluated here, on the scalar evaluator, before it is believed.

use std::collections::BTreeMap;

use negzero_semantics::{CaveatKind, Observation, Place, Refinement};
use negzero_term::{Graph, Kind, Op, Term, UnknownId, scalar};
use rustc_hash::FxHashMap;

/// Values of unknowns, each at its arguments. What it leaves out is zero.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Assignment(pub BTreeMap<(UnknownId, Vec<u64>), u64>);

pub(crate) type Values = FxHashMap<Term, u64>;

/// The unknown that a term is, if it is one.
pub(crate) fn unknown_of(g: &Graph, term: Term) -> Option<UnknownId> {
    match g.node(term).op {
        Op::Unknown(id) => Some(id),
        _ => None,
    }
}

impl Assignment {
    pub fn get(&self, id: UnknownId, arguments: &[u64]) -> u64 {
        self.0.get(&(id, arguments.to_vec())).copied().unwrap_or(0)
    }

    /// Whether `variable` is there, and is not zero.
    pub fn is_set(&self, g: &Graph, variable: Option<Term>) -> bool {
        variable
            .and_then(|term| unknown_of(g, term))
            .is_some_and(|id| self.get(id, &[]) != 0)
    }

    pub fn evaluate(&self, g: &Graph, roots: &[Term]) -> Values {
        scalar::evaluate(g, roots, |id, arguments| self.get(id, arguments))
    }

    pub fn satisfies(&self, g: &Graph, goal: Term) -> bool {
        self.evaluate(g, &[goal])[&goal] == 1
    }

    /// Adds what `roots` need and it lacks, from `source`.
    pub fn complete(
        &mut self,
        g: &Graph,
        roots: &[Term],
        mut source: impl FnMut(UnknownId, &[u64]) -> u64,
    ) -> Values {
        scalar::evaluate(g, roots, |id, arguments| {
            *self
                .0
                .entry((id, arguments.to_vec()))
                .or_insert_with(|| source(id, arguments) & negzero_term::mask(g.unknown(id).width))
        })
    }

    /// From a value for each unknown's node. Where two applications turn out to have the same
    /// arguments, the first one counts.
    pub fn from_nodes(g: &Graph, goal: Term, value: impl Fn(Term) -> Option<u64>) -> Assignment {
        let mut nodes = g
            .cone(&[goal])
            .into_iter()
            .filter(|&term| unknown_of(g, term).is_some());
        let mut assignment = Assignment::default();
        scalar::evaluate(g, &[goal], |id, arguments| {
            match nodes.next().and_then(&value) {
                Some(value) => *assignment
                    .0
                    .entry((id, arguments.to_vec()))
                    .or_insert(value),
                None => assignment.get(id, arguments),
            }
        });
        assignment
    }

    /// Only the unknowns of the kinds that `keep` accepts.
    pub fn of_kinds(&self, g: &Graph, keep: impl Fn(Kind) -> bool) -> Assignment {
        Assignment(
            self.0
                .iter()
                .filter(|((id, _), _)| keep(g.kind(*id)))
                .map(|(key, &value)| (key.clone(), value))
                .collect(),
        )
    }

    pub fn with(&self, other: &Assignment) -> Assignment {
        Assignment(
            self.0
                .iter()
                .chain(&other.0)
                .map(|(key, &value)| (key.clone(), value))
                .collect(),
        )
    }
}

/// `roots` with the unknowns of the kinds that `fixed` accepts replaced by their values.
pub(crate) fn substitute(
    g: &Graph,
    roots: &[Term],
    values: &Assignment,
    fixed: impl Fn(Kind) -> bool,
) -> Vec<Term> {
    g.transform(roots, |term, arguments| {
        let Op::Unknown(id) = g.node(term).op else {
            return None;
        };
        let kind = Some(g.kind(id)).filter(|&kind| fixed(kind))?;
        let arguments: Option<Vec<u64>> = arguments
            .iter()
            .map(|&argument| g.value(argument))
            .collect();
        // A function at an argument that is still open stays open, unless it is zero throughout.
        let zero = kind == Kind::Unbounded && !values.0.keys().any(|(own, _)| *own == id);
        let value = arguments
            .map(|arguments| values.get(id, &arguments))
            .or(zero.then_some(0))?;
        Some(g.constant(g.width(term), value))
    })
}

/// `model` with as much as possible set to zero, while `goal` still holds.
pub(crate) fn minimised(g: &Graph, goal: Term, mut model: Assignment) -> Assignment {
    model.0.retain(|_, value| *value != 0);
    for key in model.0.keys().rev().cloned().collect::<Vec<_>>() {
        let mut without = model.clone();
        without.0.remove(&key);
        if without.satisfies(g, goal) {
            model = without;
        }
    }
    model
}

fn observed_terms(seen: &Observation) -> impl Iterator<Item = Term> {
    let address = if let Place::Memory { address } = seen.place {
        Some(address)
    } else {
        None
    };
    [seen.expected, seen.actual, seen.poison, seen.invalid]
        .into_iter()
        .chain(address)
}

/// Every term that a verdict on one input rests on.
pub(crate) fn decisive_terms(problem: &Refinement) -> Vec<Term> {
    problem
        .observations
        .iter()
        .flat_map(observed_terms)
        .chain([problem.undefined, problem.unroll_limit()])
        .chain(
            problem
                .caveats_of(CaveatKind::BlocksCounterexample)
                .map(|caveat| caveat.condition),
        )
        .collect()
}
