//! What a query may cost, and what can come of it.

use std::io;
use std::time::{Duration, Instant};

use negzero_term::Term;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// How much one query may cost. The default has no limit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Budget {
    /// Z3's count of work, which is the same on every run; 0 for no limit. An outside solver
    /// is not held to it.
    pub rlimit: u32,
    pub deadline: Option<Instant>,
}

impl Budget {
    pub(super) fn time_left(&self) -> Option<Duration> {
        let now = Instant::now();
        self.deadline.map(|end| end.saturating_duration_since(now))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Unsat,
    /// A value for each `Op::Unknown` node that the goal depends on. Replay it: the solver does
    /// not know every operation.
    Sat(FxHashMap<Term, u64>),
    Unknown(Reason),
}

/// Why a query has no answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Reason {
    #[error("the solver reached its work limit")]
    Work,
    #[error("the solver reached the time limit")]
    Time,
    #[error("the solver reached the memory limit")]
    Memory,
    #[error("the solver failed: {0}")]
    Failed(String),
}

impl From<io::Error> for Reason {
    fn from(error: io::Error) -> Reason {
        Reason::Failed(error.to_string())
    }
}

/// The values of a query's unknowns, in their order, or `None` if it is unsatisfiable.
pub(super) type Reply = Result<Option<Vec<u64>>, Reason>;
