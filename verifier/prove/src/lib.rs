//! The refinement check of negzero: does one side compute only what the other's IR allows?
//!
//! [`decide()`] answers for all inputs, and [`replay`] for one. What the answers assume is in
//! `docs/verdicts.md`; how they are reached, in `docs/prover.md`.
//!
//! | Module | Job | A bug there can |
//! |---|---|---|
//! | `choices` | Guesses inputs, and the IR's choices | cost time, or a proof |
//! | `decide` | Proves, and rules out every reading of a counterexample | give a wrong verdict |
//! | `witness` | Shows one input, and reads it back | show or replay the wrong input |

mod accuracy;
mod assignment;
mod choices;
mod decide;
#[cfg(test)]
mod testing;
mod witness;

pub use accuracy::{
    Measured, Measurement, Reference, Unmeasurable, WorstError, measure, worst_error,
};
pub use choices::FIRST_ORDINARY_SAMPLE;
#[doc(hidden)]
pub use decide::properties;
pub use decide::{
    Beyond, Decision, Diff, Divergence, LaunchDecision, LaunchRun, Method, Observations, Prover,
    SMALL_LAUNCHES_WORK, Settings, Verdict, WrongOutput, counterexample_beyond, decide,
    decide_launch, diff, diff_launch, lemmas, replay, replay_beyond, run_launch, sat,
    search_beyond, solver,
};
pub use negzero_semantics::{Bound, Exemptions, Lowered, Rule, Subject};
pub use witness::{
    Allowed, Bits, Difference, Mismatch, Named, NotBits, Replay, ReplayError, Scalar, Witness,
    emulate,
};
