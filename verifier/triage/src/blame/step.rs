//! Finds the step of the DAG combiner, or the rule of one of GlobalISel's combiners, that makes
//! the code wrong. A release build knows both only by number.

use std::fmt;

use negzero_check::Flags;
use serde::Serialize;

use super::trial::{Outcome, Trial};

/// No combiner has more rules, and no function that is worth bisecting has more steps.
const MOST_RULES: u32 = 1 << 10;
const MOST_STEPS: u32 = 1 << 16;

/// The most instructions that are shown of what a step changes.
const MOST_SHOWN: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum StepKind {
    /// One visit of a node by the DAG combiner, counted from 0.
    Combine,
    /// A rule's number in this build.
    Rule,
}

/// A part of a pass, without which the code is right.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Step {
    pub kind: StepKind,
    pub number: u32,
    /// The argument of `llc` that stops before the step, or switches off the rule.
    pub argument: String,
    /// The instructions that the code has only without it.
    pub without: Vec<String>,
    /// Those that it has only with it.
    pub with: Vec<String>,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            StepKind::Combine => write!(f, "DAG combine {}", self.number),
            StepKind::Rule => write!(f, "rule {}", self.number),
        }
    }
}

/// A step, and the right code.
type Found = (Step, Vec<String>);

/// The code is wrong with no step of the DAG combiner at all.
pub(super) struct OutsideCombiner;

fn found(kind: StepKind, number: u32, argument: String, outcomes: [Outcome; 2]) -> Option<Found> {
    let [Outcome::Right(right), Outcome::Wrong(wrong)] = outcomes else {
        return None;
    };
    let only = |own: &[String], other: &[String]| {
        own.iter()
            .filter(|it| !other.contains(it))
            .take(MOST_SHOWN)
            .cloned()
            .collect()
    };
    let (without, with) = (only(&right, &wrong), only(&wrong, &right));
    Some((
        Step {
            kind,
            number,
            argument,
            without,
            with,
        },
        right,
    ))
}

/// A number at which `holds` starts to, given that it does not at `low` and does at `high`.
fn first(mut low: u32, mut high: u32, holds: impl Fn(u32) -> bool) -> u32 {
    while high - low > 1 {
        let middle = low.midpoint(high);
        *if holds(middle) { &mut high } else { &mut low } = middle;
    }
    high
}

pub(super) fn combine(trial: &Trial, flags: &Flags) -> Result<Option<Found>, OutsideCombiner> {
    let counter = |steps: u32| match steps {
        0 => format!("dagcombine={}", i32::MAX),
        1 => "dagcombine=0".to_owned(),
        _ => format!("dagcombine=0-{}", steps - 1),
    };
    let run = |steps| trial.run(&flags.clone().with("debug-counter", &counter(steps)));
    let is_wrong = |steps| matches!(run(steps), Outcome::Wrong(_));
    if is_wrong(0) {
        return Err(OutsideCombiner);
    }
    let Some(enough) = [MOST_STEPS >> 10, MOST_STEPS >> 6, MOST_STEPS]
        .into_iter()
        .find(|&it| is_wrong(it))
    else {
        return Ok(None);
    };
    let number = first(0, enough, is_wrong) - 1;
    let argument = format!("-debug-counter={}", counter(number));
    Ok(found(
        StepKind::Combine,
        number,
        argument,
        [run(number), run(number + 1)],
    ))
}

/// The code is right with `option` set to all rules.
pub(super) fn rule(trial: &Trial, flags: &Flags, option: &str) -> Option<Found> {
    let run = |rules: String| trial.run(&flags.clone().with(option, &rules));
    let is_mended = |count: u32| {
        let rules = if count == 1 {
            "0".to_owned()
        } else {
            format!("0-{}", count - 1)
        };
        matches!(run(rules), Outcome::Right(_))
    };
    let number = first(0, MOST_RULES, is_mended) - 1;
    found(
        StepKind::Rule,
        number,
        format!("-{option}={number}"),
        [run(number.to_string()), trial.run(flags)],
    )
}
