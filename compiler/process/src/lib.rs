//! Runs other programs under limits, and leaves nothing running.
//!
//! A compiler or a solver may hang, flood its output, or be a script with children of its own.
//! So each starts in a [`ProcessGroup`], which is killed as a whole, and threads serve its pipes,
//! so that the caller never blocks past its deadline.
//!
//! [`run`] gives a program all its input and collects all its output. A [`Session`] exchanges
//! lines with a program that stays alive.

mod group;
mod pipes;
mod run;
mod session;

pub use group::ProcessGroup;
pub use run::{OUTPUT_CAP, Outcome, run};
pub use session::{Session, TimedOut};
