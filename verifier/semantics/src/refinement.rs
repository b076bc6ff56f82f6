//! The question that the prover answers: does the other side refine the IR?
//!
//! Both sides are terms over the same unknown inputs. Each scalar that a caller can see is an
//! observation, which pairs the IR's value with the other side's. The IR's value may depend on
//! choices, which stand for its nondeterminism.

use negzero_term::{Format, Graph, Term, UnknownId};

use crate::caveat::{self, Caveat, CaveatKind};
use crate::envelope::Envelope;
use crate::freedom::{Bound, Choice};
use crate::inputs::Argument;
use crate::role::Role;
use crate::trace::TraceEntry;
use crate::wave::Lanes;

/// Both sides of a check in one graph.
///
/// The other side refines the IR on an input if, for some value of the choices, the IR is
/// `undefined` there or every observation is poison or matches.
#[derive(Debug)]
#[non_exhaustive]
pub struct Refinement {
    pub graph: Graph,
    /// The IR's parameters.
    pub arguments: Vec<Argument>,
    /// The float formats that the IR reads from memory, sources and integers.
    pub formats: Vec<Format>,
    /// Where the IR has undefined behaviour.
    pub undefined: Term,
    pub observations: Vec<Observation>,
    pub choices: Vec<Choice>,
    /// Where the floats lie that are chosen within a tolerance, on either side.
    pub envelopes: Vec<Envelope>,
    /// The bounds of operations that are approximate whatever is chosen, each with its result.
    pub approximations: Vec<(Term, Bound)>,
    /// The limits on what comparing the observations can show. Within a kind, the first that holds
    /// is the one to report. Exactly one is a [`CaveatKind::UnrollLimit`], and it comes last.
    pub caveats: Vec<Caveat>,
    pub assumptions: Vec<String>,
    /// The result of each IR instruction, in the order of execution.
    pub source_trace: Vec<TraceEntry>,
    /// The same for the other side.
    pub target_trace: Vec<TraceEntry>,
    /// The waves that it is about.
    pub lanes: Lanes,
    /// The number of lanes in a wave.
    pub wave_size: u32,
    /// Whether an observation depends on the lane's number or on other lanes. Under [`Lanes::Any`],
    /// an input on which the sides differ may then be one that no wave has.
    pub involves_others: bool,
    /// Whether the IR has an atomic, a fence or a barrier. Code that cannot be proved may then be
    /// wrong only among other lanes, though no input of this one shows a difference.
    pub synchronizes: bool,
    /// Each input of another lane, with this lane's own.
    pub other_inputs: Vec<(Term, Term)>,
}

impl Refinement {
    /// One that has terms, but no observation yet.
    pub(crate) fn empty(graph: Graph, wave_size: u32) -> Refinement {
        let never = graph.bool(false);
        Refinement {
            graph,
            arguments: Vec::new(),
            formats: Vec::new(),
            undefined: never,
            observations: Vec::new(),
            choices: Vec::new(),
            envelopes: Vec::new(),
            approximations: Vec::new(),
            caveats: vec![Caveat::unroll_limit(never)],
            assumptions: Vec::new(),
            source_trace: Vec::new(),
            target_trace: Vec::new(),
            lanes: Lanes::Lone,
            wave_size,
            involves_others: false,
            synchronizes: false,
            other_inputs: Vec::new(),
        }
    }

    /// Makes every NaN that is observed the same one.
    pub fn ignore_nan_bits(&mut self) {
        let g = &self.graph;
        for seen in &mut self.observations {
            if let Some(format) = seen.format {
                let plain =
                    |float| g.with_nan(format, float, g.constant(format.width(), format.nan()));
                (seen.expected, seen.actual) = (plain(seen.expected), plain(seen.actual));
            }
        }
    }

    /// The caveats of one kind, in order.
    pub fn caveats_of(&self, kind: CaveatKind) -> impl Iterator<Item = &Caveat> {
        caveat::of_kind(&self.caveats, kind)
    }

    /// The caveats that a proof must show never to hold, in order: the unroll limit is the last.
    pub fn proof_obligations(&self) -> impl Iterator<Item = &Caveat> {
        (self.caveats_of(CaveatKind::BlocksProof)).chain(self.caveats_of(CaveatKind::UnrollLimit))
    }

    /// The condition under which a loop on either side runs past what was unrolled.
    pub fn unroll_limit(&self) -> Term {
        caveat::unroll_limit(&self.graph, &self.caveats)
    }

    /// What an unknown of the graph stands for.
    pub fn role(&self, id: UnknownId) -> Role {
        Role::of(&self.graph, id)
    }
}

/// One scalar that a caller can see.
#[derive(Clone, Debug)]
pub struct Observation {
    pub place: Place,
    /// The format, if the IR holds a float there.
    pub format: Option<Format>,
    pub expected: Term,
    /// Where the IR allows any value.
    pub poison: Term,
    pub actual: Term,
    /// Where the other side has no value at all: it is poison or undefined itself.
    pub invalid: Term,
}

/// Where an observation is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A leaf of the result.
    Result(usize),
    /// The bits above a `zeroext` or `signext` result.
    Extension,
    /// Memory, at the end.
    Memory { address: Term },
    /// A value given to a volatile store through `undef` or `poison`, or to inline assembly. Also
    /// MODE at the end, with the line of the last change to it.
    Sink { line: u32 },
    /// Whether the target of a refinement has undefined behaviour.
    Behaviour,
}

impl Observation {
    /// Where the IR allows what the other side gives.
    pub fn allowed(&self, g: &Graph) -> Term {
        g.or(
            self.poison,
            g.and(g.not(self.invalid), g.eq(self.expected, self.actual)),
        )
    }
}
