//! Released API that newer types have replaced.
//!
//! Everything here is a view of a [`Refinement`], a [`Role`](crate::Role) or an [`AddressSpace`],
//! and adds no meaning of its own.

use negzero_term::{Format, Graph, Term};

use crate::address::AddressSpace;
use crate::caveat::{CaveatKind, DIFFER, DIFFER_BUT};
use crate::freedom::{Bound, Choice};
use crate::implied;
use crate::inputs::Argument;
use crate::refinement::{Observation, Refinement};
use crate::subject::Subject;
use crate::trace::TraceEntry;
use crate::unsupported::Unsupported;

/// The name of the unknown function from a global address to the byte that it holds at entry.
pub const GLOBAL: &str = AddressSpace::Global.name();
/// The same for the lane's private memory.
pub const PRIVATE: &str = AddressSpace::Private.name();
/// How the name of a work-item or work-group id starts.
pub const ID_PREFIX: &str = "work";

/// A [`Refinement`] with its caveats in four separate fields.
#[derive(Debug)]
pub struct Problem {
    pub graph: Graph,
    /// The IR's parameters.
    pub arguments: Vec<Argument>,
    /// The float formats that the IR reads from memory, sources and integers.
    pub formats: Vec<Format>,
    /// Where the IR has undefined behaviour.
    pub undefined: Term,
    pub observations: Vec<Observation>,
    pub choices: Vec<Choice>,
    /// The bounds of operations that are approximate whatever is chosen, each with its result.
    pub approximations: Vec<(Term, Bound)>,
    /// Conditions under which nothing is proved, though no wrong value need show.
    pub doubts: Vec<(Term, String)>,
    /// Where a loop runs past what was unrolled, so that the observations mean nothing.
    pub unfinished: Term,
    /// Why a difference would not show that the code is wrong, if it would not.
    pub unsure: Option<String>,
    /// Inputs on which a difference would not show that, each with the reason.
    pub excuses: Vec<(Term, &'static str)>,
    pub assumptions: Vec<String>,
    /// The result of each IR instruction, in the order of execution.
    pub source_trace: Vec<TraceEntry>,
    /// The same for the other side.
    pub target_trace: Vec<TraceEntry>,
}

impl From<Refinement> for Problem {
    fn from(refinement: Refinement) -> Problem {
        let doubts = (refinement.caveats_of(CaveatKind::BlocksProof))
            .map(|caveat| (caveat.condition, caveat.reason.clone()))
            .collect();
        let (mut unsure, mut excuses) = (None, Vec::new());
        for caveat in refinement.caveats_of(CaveatKind::BlocksCounterexample) {
            let reason = caveat.reason.as_str();
            let is_meant = |place: &&str| reason.strip_prefix(DIFFER) == Some(place);
            match implied::PLACES.into_iter().find(is_meant) {
                Some(place) => excuses.push((caveat.condition, place)),
                None => {
                    let reason = reason.strip_prefix(DIFFER_BUT).unwrap_or(reason);
                    unsure.get_or_insert_with(|| reason.to_owned());
                }
            }
        }
        Problem {
            doubts,
            unfinished: refinement.unroll_limit(),
            unsure,
            excuses,
            graph: refinement.graph,
            arguments: refinement.arguments,
            formats: refinement.formats,
            undefined: refinement.undefined,
            observations: refinement.observations,
            choices: refinement.choices,
            approximations: refinement.approximations,
            assumptions: refinement.assumptions,
            source_trace: refinement.source_trace,
            target_trace: refinement.target_trace,
        }
    }
}

impl Subject<'_> {
    /// [`Subject::refinement`], as a [`Problem`].
    pub fn lift(&self, pinned: Option<&[Vec<u64>]>) -> Result<Problem, Unsupported> {
        self.refinement(pinned).map(Problem::from)
    }
}
