//! A function on which a compiler fails, and how it fails.

use negzero_check::{Record, Verdict};
use negzero_ir::Function;
use negzero_llvm::error_signature;
use negzero_prove::{Mismatch, Replay};
use serde::{Deserialize, Serialize};

/// A function that a compiler gets wrong.
#[derive(Clone, Debug)]
pub struct Failure {
    pub function: Function,
    pub symptom: Symptom,
}

/// How a compiler gets a function wrong.
#[derive(Clone, Debug)]
pub enum Symptom {
    /// On this input, the code gives a result that the IR does not allow.
    Wrong(Box<Replay>),
    /// The compiler crashes, hangs or refuses, with this message.
    Error(String),
}

impl Failure {
    /// The failure that a record of `function` shows, if it shows one.
    pub fn of(function: &Function, record: &Record) -> Option<Failure> {
        let symptom = match (&record.replay, record.verdict) {
            (Some(replay), _) => Symptom::Wrong(Box::new(replay.clone())),
            (None, Verdict::Error) => Symptom::Error(record.reason.clone().unwrap_or_default()),
            (None, _) => return None,
        };
        let function = function.clone();
        Some(Failure { function, symptom })
    }

    /// The input that shows it, unless the compiler fails.
    pub fn replay(&self) -> Option<&Replay> {
        match &self.symptom {
            Symptom::Wrong(replay) => Some(replay),
            Symptom::Error(_) => None,
        }
    }

    /// Whether both go wrong in the same way: one kind of mismatch, or one message.
    pub(crate) fn resembles(&self, other: &Failure) -> bool {
        match (&self.symptom, &other.symptom) {
            (Symptom::Wrong(a), Symptom::Wrong(b)) => mismatch(a) == mismatch(b),
            (Symptom::Error(a), Symptom::Error(b)) => error_signature(a) == error_signature(b),
            _ => false,
        }
    }
}

/// The kind of the first difference in a replay.
pub(crate) fn mismatch(replay: &Replay) -> Mismatch {
    let first = replay.differences.first();
    first.map_or(Mismatch::Value, |difference| difference.kind)
}

/// A failure, reduced and traced to its cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// One line that is the same for all failures of one bug.
    pub cause: String,
    /// The reduced function, as a module.
    pub reproducer: String,
    /// The `negzero check` or `negzero refine` command that fails on the record's file.
    pub command: String,
    /// The number of the generated case.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case: Option<u64>,
}
