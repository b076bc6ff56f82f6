//! A symbolic emulator for one active lane of an AMDGPU wave.
//!
//! Each instruction's meaning is written once, as terms, in the rows of `table`. Constructors fold
//! constants, so with constant inputs this is a concrete emulator too. `docs/machine-model.md`
//! says what is modelled and what is not.

mod alu;
mod constant;
mod flow;
mod interface;
mod lanes;
mod memory;
mod mode;
mod modifiers;
mod operand;
mod operation;
mod registers;
mod result;
mod state;
mod step;
mod table;
#[cfg(test)]
mod tests;
mod waits;

use std::cell::RefCell;

use negzero_isa::{Program, Target};
use negzero_term::{Graph, Term};

pub use interface::{
    Access, Ending, Environment, Executed, Exit, Location, RegisterAccess, Written,
};
pub use table::{Accuracy, Modelled, listing};

use crate::Unsupported;
use crate::caveat::Caveat;
use mode::Mode;
use state::State;

/// Runs `program` from its first item, with lane 0 alone active.
///
/// `mode` is the 32-bit MODE register on entry. Its denormal bits may be symbolic.
pub fn emulate(
    g: &Graph,
    program: &Program,
    target: &Target,
    mode: Term,
    environment: &mut dyn Environment,
) -> Result<Exit, Unsupported> {
    let machine = Machine {
        g,
        target,
        environment,
        state: State::new(g, mode),
        mode: Mode::decode(g, target, mode),
        line: 0,
        notes: Notes::default(),
        written: Vec::new(),
        trace: Vec::new(),
    };
    machine.run(program)
}

type Outcome<T> = Result<T, Unsupported>;

/// The emulator, on one path through the program.
struct Machine<'a> {
    g: &'a Graph,
    target: &'a Target,
    environment: &'a mut dyn Environment,
    state: State,
    /// The fields of the MODE that was last decoded.
    mode: Mode,
    line: u32,
    notes: Notes,
    /// What the current instruction has written.
    written: Vec<Written>,
    trace: Vec<Executed>,
}

impl Machine<'_> {
    fn refuse<T>(&self, construct: impl Into<String>) -> Outcome<T> {
        Err(Unsupported::new(construct, self.line))
    }

    /// Adds a caveat: nothing is proved if the run can get here with `condition` set.
    fn block_proof(&self, condition: Term, reason: impl FnOnce() -> String) {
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
    fn assume(&self, premise: &'static str) {
        let mut assumptions = self.notes.assumptions.borrow_mut();
        if !assumptions.contains(&premise) {
            assumptions.push(premise);
        }
    }
}

/// What a run has to say besides its values.
#[derive(Default)]
struct Notes {
    caveats: RefCell<Vec<Caveat>>,
    assumptions: RefCell<Vec<&'static str>>,
}
