//! The refinement check of negzero: does one side compute only what the other's IR allows?
//!
//! [`decide`] answers for all inputs, and [`replay`] for one. What the answers assume is in
//! `docs/verdicts.md`; how they are reached, in `docs/prover.md`.

mod abstraction;
mod accuracy;
mod bits;
mod decision;
mod goal;
mod group;
mod judge;
mod ladder;
pub mod lemmas;
mod likeness;
mod merge;
mod normal;
mod replay;
mod sample;
pub mod sat;
mod search;
pub mod solver;
mod steer;
#[cfg(test)]
mod testing;
mod witness;

pub use accuracy::{Unmeasurable, WorstError, worst_error};
pub use bits::{Bits, NotBits};
pub use decision::{Decision, Method, Prover, Settings, Verdict};
pub use ladder::decide;
pub use negzero_semantics::{Bound, Lowered, Rule, Subject};
pub use replay::{
    Allowed, Difference, Mismatch, Named, Replay, ReplayError, Scalar, emulate, replay,
};
pub use sample::FIRST_ORDINARY_SAMPLE;
pub use witness::Witness;
