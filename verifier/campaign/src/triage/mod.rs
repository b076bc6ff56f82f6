//! From a failing function to a bug that can be filed: small, explained, and blamed on a pass.

mod blame;
mod cause;
mod circumstance;
mod confirm;
mod explain;
pub mod known;
mod manner;
mod number;
mod operations;
mod reduce;
mod setup;
mod slice;
mod trace;

use negzero_check::{Record, Verdict};
use negzero_ir::Function;
use negzero_prove::{Mismatch, Replay};

pub use blame::{Blame, Dump};
pub use cause::Cause;
pub use confirm::{Answer, ConfirmError, Confirmation, confirm};
pub use explain::{Explanation, Link, explain};
pub use number::{NotAValue, parse_arguments};
pub use reduce::{reduce, size};
pub use setup::Setup;
pub use slice::slices;
pub use trace::{Trace, value_text};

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

/// Where a bug is, and which findings are the same bug.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnosis {
    pub blame: Blame,
    pub cause: Cause,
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
    fn resembles(&self, other: &Failure) -> bool {
        match (&self.symptom, &other.symptom) {
            (Symptom::Wrong(a), Symptom::Wrong(b)) => mismatch(a) == mismatch(b),
            (Symptom::Error(a), Symptom::Error(b)) => cause::gist(a) == cause::gist(b),
            _ => false,
        }
    }
}

fn mismatch(replay: &Replay) -> Mismatch {
    let first = replay.differences.first();
    first.map_or(Mismatch::Value, |difference| difference.kind)
}

/// Blames a pass for a reduced failure, and gives its cause. It runs the compiler twice.
pub fn diagnose(setup: &Setup, reduced: &Failure) -> Diagnosis {
    let function = &reduced.function;
    let replay = match &reduced.symptom {
        Symptom::Wrong(replay) => replay,
        Symptom::Error(message) => {
            return Diagnosis {
                blame: Blame::Unknown("the compiler gives no code to check".to_owned()),
                cause: Cause::of_message(message, function),
            };
        }
    };
    let code = setup.compile_one(function).ok();
    let blame = blame::blame(setup, function, code.as_ref(), &replay.witness);
    let shown = |code| manner::usual(&code).unwrap_or_else(|| manner::shown_by(&code, replay));
    let kind = code.map_or(mismatch(replay), |code| shown(code).manner);
    let cause = Cause::of_code(setup, &blame, function, kind);
    Diagnosis { blame, cause }
}

/// A failure reduced for a person to read, with its diagnosis. Unlike [`reduce`], it keeps the
/// function's names and lines, and gives up a simplification that moves the blame to another pass.
pub fn investigate(setup: &Setup, failure: &Failure) -> (Failure, Diagnosis) {
    let diagnosed = |failure: Failure| {
        let diagnosis = diagnose(setup, &failure);
        (failure, diagnosis)
    };
    let Some(mut reducer) = reduce::Reducer::new(setup, failure) else {
        return diagnosed(failure.clone());
    };
    reducer.isolate();
    let isolated = diagnosed(reducer.failure());
    reducer.normalise();
    let normal = reducer.failure();
    if normal.function == isolated.0.function {
        return isolated;
    }
    let normal = diagnosed(normal);
    if isolated.1.blame.covers(&normal.1.blame) {
        normal
    } else {
        isolated
    }
}
