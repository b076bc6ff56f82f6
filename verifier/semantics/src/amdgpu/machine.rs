//! The emulator's own state. Each sibling module adds the methods for one part of its work.
//!
//! An instruction that the model does not cover exactly ends in one of three ways. It is refused,
//! it adds a caveat that blocks a proof, or it records an assumption that the verdict will list.

use std::cell::RefCell;

use negzero_isa::Target;
use negzero_term::{Graph, Term};
use rustc_hash::FxHashMap;

use super::interface::{Environment, Executed, Written};
use super::state::{Mode, State};
use crate::Unsupported;
use crate::caveat::Caveat;
use crate::hardware::Fetch;
use crate::wave::Wave;

pub(super) type Outcome<T> = Result<T, Unsupported>;

/// The emulator, on one path through the program.
pub(super) struct Machine<'a> {
    pub g: &'a Graph,
    pub wave: &'a Wave<'a>,
    pub target: &'a Target,
    pub environment: &'a mut dyn Environment,
    pub state: State,
    /// The fields of the MODE that was last decoded.
    pub mode: Mode,
    pub line: u32,
    /// Set while the operand that DPP moves is read.
    pub fetch: Option<Fetch>,
    pub notes: Notes,
    /// By the position of the second instruction.
    pub hazards: FxHashMap<usize, Hazard>,
    /// What the current instruction has written.
    pub written: Vec<Written>,
    pub trace: Vec<Executed>,
    /// How many items and how many compare-and-swaps have run.
    pub steps: u32,
    pub swaps: u32,
    /// Whether an image has been sampled.
    pub has_sampled: bool,
    /// How many calls into the program have yet to return.
    pub depth: u32,
    /// Where a loop runs past what is followed.
    pub unroll_limit: Term,
}

impl Machine<'_> {
    pub(super) fn refuse<T>(&self, construct: impl Into<String>) -> Outcome<T> {
        Err(Unsupported::new(construct, self.line))
    }

    /// Adds a caveat: nothing is proved if the run can get here with `condition` set.
    pub(super) fn block_proof(&self, condition: Term, reason: impl FnOnce() -> String) {
        let condition = self.g.and(self.state.guard, condition);
        if self.g.value(condition) == Some(0) {
            return;
        }
        let reason = format!("{} (line {})", reason(), self.line);
        let mut caveats = self.notes.caveats.borrow_mut();
        match caveats.iter_mut().find(|known| known.reason == reason) {
            Some(known) => known.condition = self.g.or(known.condition, condition),
            None => caveats.push(Caveat::blocks_proof(condition, reason)),
        }
    }

    /// Records a premise of the model that the result relies on.
    pub(super) fn assume(&self, premise: &'static str) {
        let mut assumptions = self.notes.assumptions.borrow_mut();
        if !assumptions.contains(&premise) {
            assumptions.push(premise);
        }
    }
}

/// The caveats and assumptions of a run, over all its paths.
#[derive(Default)]
pub(super) struct Notes {
    pub caveats: RefCell<Vec<Caveat>>,
    pub assumptions: RefCell<Vec<&'static str>>,
}

/// Two instructions that are too close.
pub(super) struct Hazard {
    pub reason: String,
    /// Whether only llc waits here, and not the manuals.
    pub is_disputed: bool,
}
