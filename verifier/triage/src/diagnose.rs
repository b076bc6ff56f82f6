//! Finds the pass and the cause of a failure.

use std::time::Duration;

use negzero_term::work::Limit;

use crate::blame::{self, Blame};
use crate::cause::Cause;
use crate::classify;
use crate::code::Code;
use crate::failure::{Failure, Symptom, mismatch};
use crate::reduce::Reducer;
use crate::setup::Setup;

/// Where a bug is, and which findings are the same bug.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Diagnosis {
    pub blame: Blame,
    pub cause: Cause,
}

/// Blames a pass for a reduced failure, and gives its cause. It runs the compiler twice.
pub fn diagnose(setup: &Setup, reduced: &Failure) -> Diagnosis {
    diagnose_code(setup, reduced, None)
}

/// The same, where the function's `code` may be at hand.
pub(crate) fn diagnose_code(setup: &Setup, reduced: &Failure, code: Option<Code>) -> Diagnosis {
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
    let code = code.or_else(|| setup.compile_one(function).ok());
    let blame = blame::blame(setup, function, code.as_ref(), &replay.witness);
    let classified =
        |code| classify::by_majority(&code).unwrap_or_else(|| classify::of_input(&code, replay));
    let classified = code.map(classified);
    let kind = classified.as_ref().map_or(mismatch(replay), |it| it.kind);
    let mut cause = Cause::of_code(setup, &blame, function, kind);
    cause.needs_denormal = !setup.is_opt() && classified.is_some_and(|it| it.needs_denormal);
    Diagnosis { blame, cause }
}

/// A failure reduced for a person to read, with its diagnosis. Unlike [`reduce`](crate::reduce()), it keeps the
/// function's names and lines, and gives up a simplification that moves the blame to another pass.
pub fn investigate(setup: &Setup, failure: &Failure) -> (Failure, Diagnosis) {
    investigate_within(setup, failure, Duration::MAX)
}

/// The same, where each half of the reduction stops after `timeout`, with what it has by then.
pub(crate) fn investigate_within(
    setup: &Setup,
    failure: &Failure,
    timeout: Duration,
) -> (Failure, Diagnosis) {
    let diagnosed = |failure: Failure| {
        let diagnosis = diagnose(setup, &failure);
        (failure, diagnosis)
    };
    let Some(mut reducer) = Reducer::new(setup, failure) else {
        return diagnosed(failure.clone());
    };
    let limit = Limit::time(timeout);
    reducer.isolate();
    drop(limit);
    let isolated = diagnosed(reducer.failure());
    let limit = Limit::time(timeout);
    reducer.normalise();
    drop(limit);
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
