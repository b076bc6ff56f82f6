//! A refinement question, as terms: what the IR allows, beside what the other side computes.

use negzero_ir::{Type, ValueId};
use negzero_term::{Format, Graph, Term};

use crate::{Bound, Choice};

/// Both sides of a check in one graph.
///
/// The other side refines the IR on an input if, for some value of the choices, the IR is
/// `undefined` there or every observation is poison or matches.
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
    pub source_trace: Vec<Step>,
    /// The same for the other side.
    pub target_trace: Vec<Step>,
}

/// A parameter, with one unknown for each of its leaves.
#[derive(Clone, Debug)]
pub struct Argument {
    pub name: String,
    pub ty: Type,
    pub leaves: Vec<Term>,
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
    /// A value given to a volatile store through `undef` or `poison`, or to inline assembly.
    Sink { line: u32 },
    /// Whether the target of a refinement has undefined behaviour.
    Behaviour,
}

/// What one executed instruction produced.
#[derive(Clone, Debug)]
pub struct Step {
    pub line: u32,
    /// The IR value, on an IR side.
    pub value: Option<ValueId>,
    /// The value's or the register's name.
    pub name: String,
    /// Whether it was executed.
    pub guard: Term,
    pub lanes: Vec<Traced>,
}

/// One scalar of a [`Step`].
#[derive(Clone, Copy, Debug)]
pub struct Traced {
    pub bits: Term,
    pub format: Option<Format>,
    pub poison: Term,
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
