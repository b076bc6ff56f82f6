//! Limits on what comparing the two sides can show.
//!
//! The model does not cover everything that code may do, and LLVM assumes some things that the
//! model does not. A caveat is the condition on the inputs under which such a gap matters. Where it
//! can hold, the prover withholds a proof, a counterexample or both, and prints the reason.

use negzero_term::{Graph, Term};

/// How the reasons of a [`CaveatKind::BlocksCounterexample`] start.
pub(crate) const DIFFER: &str = "the results differ ";
pub(crate) const DIFFER_BUT: &str = "the results differ, but ";

/// Which verdict a [`Caveat`] stands in the way of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CaveatKind {
    /// Matching results prove nothing: the code may break a rule of the machine or of its calling
    /// convention, or leave what is modelled.
    BlocksProof,
    /// Differing results do not show that the code is wrong.
    BlocksCounterexample,
    /// A loop runs past what was unrolled. The results mean nothing, so this blocks both.
    UnrollLimit,
}

/// A condition under which a verdict may not be given.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Caveat {
    pub kind: CaveatKind,
    /// One bit, set on the inputs to which the caveat applies.
    pub condition: Term,
    /// A whole sentence for the user.
    pub reason: String,
}

impl Caveat {
    pub(crate) fn blocks_proof(condition: Term, reason: impl Into<String>) -> Caveat {
        Caveat {
            kind: CaveatKind::BlocksProof,
            condition,
            reason: reason.into(),
        }
    }

    /// Blocks counterexamples on some inputs, which `place` describes: "where ...".
    pub(crate) fn blocks_counterexample(condition: Term, place: &str) -> Caveat {
        Caveat {
            kind: CaveatKind::BlocksCounterexample,
            condition,
            reason: format!("{DIFFER}{place}"),
        }
    }

    pub(crate) fn blocks_all_counterexamples(g: &Graph, reason: &str) -> Caveat {
        Caveat {
            kind: CaveatKind::BlocksCounterexample,
            condition: g.bool(true),
            reason: format!("{DIFFER_BUT}{reason}"),
        }
    }

    pub(crate) fn unroll_limit(condition: Term) -> Caveat {
        Caveat {
            kind: CaveatKind::UnrollLimit,
            condition,
            reason: "a loop may run for longer than the proof follows it".to_owned(),
        }
    }
}

pub(crate) fn of_kind(caveats: &[Caveat], kind: CaveatKind) -> impl Iterator<Item = &Caveat> {
    caveats.iter().filter(move |caveat| caveat.kind == kind)
}

/// The condition under which any unroll limit among `caveats` is met.
pub(crate) fn unroll_limit(g: &Graph, caveats: &[Caveat]) -> Term {
    of_kind(caveats, CaveatKind::UnrollLimit)
        .map(|caveat| caveat.condition)
        .reduce(|a, b| g.or(a, b))
        .unwrap_or_else(|| g.bool(false))
}
