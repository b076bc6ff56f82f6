//! Why a solver's process gave no answer.

use negzero_process::{Session, TimedOut};

use super::Reason;

impl From<TimedOut> for Reason {
    fn from(_: TimedOut) -> Reason {
        Reason::Time
    }
}

/// How a solver ended that closed its output without an answer.
pub fn failure(mut solver: Session) -> Reason {
    match solver.end() {
        Ok(status) => Reason::Failed(format!("it ended without an answer ({status})")),
        Err(error) => error.into(),
    }
}
