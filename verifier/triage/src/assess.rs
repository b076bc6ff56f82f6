//! All that a maintainer asks about a reduced bug.

use negzero_check::{Compiler, Settings};
use negzero_prove::{Mismatch, Replay};
use negzero_term::work::Limit;

use crate::blame::{self, Attribution};
use crate::convince::most_convincing;
use crate::failure::{Failure, Symptom};
use crate::harm::{Effect, Harm};
use crate::langref::{self, BrokenRule};
use crate::search::Bug;
use crate::severity::Severity;

/// A bug on the input that shows it best, with its pass, its rule and its severity.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Assessment {
    pub failure: Failure,
    /// One line that says what happens on that input.
    pub title: String,
    pub attribution: Attribution,
    /// None where the compiler fails.
    pub rules: Vec<BrokenRule>,
    pub severity: Severity,
}

impl Assessment {
    /// `compilers` are those to compare. If it `keeps_input`, no better one is looked for.
    pub fn of(
        bug: &Bug,
        compilers: &[Compiler],
        settings: &Settings,
        keeps_input: bool,
    ) -> Assessment {
        let (setup, mut failure, mut blamed) =
            (&bug.setup, bug.reduced.clone(), bug.diagnosis.blame.clone());
        if let Some(start) = bug.reduced.replay().filter(|_| !keeps_input)
            && let Ok(code) = setup.compile_one(&failure.function)
            && let Some(start) = code.wrong_like(&start.witness)
        {
            let limit = Limit::time(settings.timeout);
            let best = most_convincing(&code, &start);
            drop(limit);
            let there = blame::blame(setup, &failure.function, Some(&code), &best.witness);
            // Another input may show another bug.
            if blamed.covers(&there) {
                if there.passes().len() <= blamed.passes().len() || blamed.passes().is_empty() {
                    blamed = there;
                }
                failure.symptom = Symptom::Wrong(best.into());
            }
            let _limit = Limit::time(settings.timeout);
            if let Some(earlier) = blame::wrong_earlier(setup, &code, &start, &blamed) {
                blamed = blame::blame(setup, &failure.function, Some(&code), &earlier.witness);
                failure.symptom = Symptom::Wrong(earlier.into());
            }
        }
        let limit = Limit::time(settings.timeout);
        let attribution = Attribution::of(setup, &failure, blamed);
        drop(limit);
        Assessment {
            title: failure
                .replay()
                .map_or_else(|| bug.diagnosis.cause.to_string(), |it| title(bug, it)),
            attribution,
            rules: failure
                .replay()
                .map_or(Vec::new(), |it| langref::broken(&failure.function, it)),
            severity: Severity::of(setup, &failure, compilers, settings),
            failure,
        }
    }
}

fn title(bug: &Bug, wrong: &Replay) -> String {
    let operations =
        Vec::from_iter(bug.diagnosis.cause.operations.iter().map(String::as_str)).join(", ");
    let Some(first) = wrong.differences.first() else {
        return bug.diagnosis.cause.to_string();
    };
    let what = match first.kind {
        Mismatch::Memory => "a wrong store".to_owned(),
        _ if Harm::of(wrong).effect == Effect::NanBits => format!(
            "the NaN {:#x} instead of {:#x}",
            first.actual.bits, first.expected.bits
        ),
        _ => format!(
            "{} instead of {}",
            first.actual.number(),
            first.expected.number()
        ),
    };
    match operations.as_str() {
        "" => what,
        _ => format!("{what} from {operations}"),
    }
}
