//! Checks a whole kernel, for one launch.

mod proof;
mod question;
mod run;
mod suspect;
mod verdict;
mod wrong;

pub(super) use proof::prove;
pub(super) use question::{Run, describe};
pub use run::{LaunchRun, Observations, run_launch};
pub(super) use verdict::further_runs;
pub use verdict::{LaunchDecision, decide_launch};
pub use wrong::WrongOutput;
