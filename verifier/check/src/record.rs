//! The result of a check, as it is printed and stored.

use std::fmt;

use negzero_prove::{Bits, Decision, Method, Mismatch, Replay, Witness};
use serde::{Deserialize, Deserializer, Serialize};

use crate::Launch;
use crate::launch::LaunchReport;

/// The version of the JSON records. It changes only if a field changes its meaning.
const SCHEMA: u32 = 1;

/// The answer to a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// For every input, the result is one that the IR allows.
    Proved,
    /// The same within a stated bound, where the hardware only approximates.
    Bounded,
    /// For some input, no reading of the IR allows the result.
    Miscompile,
    /// No failing input was found, and no proof.
    Tested,
    /// The function holds something that is not modelled.
    Unsupported,
    /// The compiler crashed, timed out or refused the function.
    Error,
}

impl Verdict {
    /// Whether it is `Proved` or `Bounded`.
    pub fn is_right(self) -> bool {
        matches!(self, Verdict::Proved | Verdict::Bounded)
    }

    /// Whether it is `Miscompile` or `Error`.
    pub fn is_wrong(self) -> bool {
        matches!(self, Verdict::Miscompile | Verdict::Error)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// What a patch did to a check's verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    /// It is a miscompile or an error, and was neither.
    NewlyWrong,
    /// It is tested or unsupported, and was decided.
    NoLongerDecided,
    /// It is wrong, as it was before.
    StillWrong,
    /// It was wrong, and is proved or bounded.
    Fixed,
    /// The check is new or its code changed, and it is proved or bounded.
    Harmless,
}

/// The `change` of a record that is neither right nor wrong after a patch. Programs match on
/// [`Change`] in full, so it cannot be a variant of that.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Unchecked {
    #[serde(skip_deserializing)]
    change: NotChecked,
    /// What is read back, since the record's own `change` takes the other key.
    checked: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum NotChecked {
    #[default]
    NotChecked,
}

fn checked_change<'de, D: Deserializer<'de>>(json: D) -> Result<Option<Change>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged)]
    enum Any {
        Checked(Option<Change>),
        Unchecked(NotChecked),
    }
    Ok(match Any::deserialize(json)? {
        Any::Checked(change) => change,
        Any::Unchecked(NotChecked::NotChecked) => None,
    })
}

/// What a patch did to one recorded body.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Edit {
    /// The first CHECK line that differs, in the patched file.
    pub line: u32,
    /// The lines of a unified diff of the code.
    pub diff: Vec<String>,
}

/// What a check is about.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Origin {
    /// The name of the input.
    pub file: String,
    /// The function's name, without `@`.
    pub function: String,
    /// The processor as it was named; empty for a refinement that names none.
    pub cpu: String,
    /// Where the code came from: `built-in`, `llc 22.1.8`, `recorded`, or a file's name.
    pub compiler: String,
    /// The arguments of `llc`.
    pub flags: Vec<String>,
    /// The line of a test's RUN line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run_line: Option<u32>,
    /// The line of the function's definition.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

/// An input on which the code is wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Counterexample {
    /// The arguments, and the memory and registers that matter.
    #[serde(flatten)]
    pub witness: Witness,
    /// A result that the IR allows.
    pub expected: Bits,
    /// The result of the code.
    pub actual: Bits,
    /// How they differ.
    pub kind: Mismatch,
}

impl Counterexample {
    pub(crate) fn of(replay: &Replay) -> Self {
        let first = replay.differences.first();
        Counterexample {
            witness: replay.witness.clone(),
            expected: replay.expected.clone(),
            actual: replay.actual.clone(),
            kind: first.map_or(Mismatch::Value, |first| first.kind),
        }
    }
}

/// What a check comes to if some disputed facts are settled.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Candidate {
    /// The values of `--assume` that settle them.
    pub assume: Vec<String>,
    /// The verdict with those.
    pub verdict: Verdict,
}

/// One decided check. It serialises as one line of `--format json`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// The version of the JSON form.
    pub schema: u32,
    /// What was checked.
    #[serde(flatten)]
    pub origin: Origin,
    /// The answer.
    pub verdict: Verdict,
    /// The prover's step that decided.
    pub method: Option<Method>,
    /// Why it is `Tested`, `Unsupported` or `Error`.
    pub reason: Option<String>,
    /// For `Unsupported`: each other operation or instruction of the function that is not modelled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub obstacles: Vec<String>,
    /// Premises about the calling convention, the environment and the model.
    pub assumptions: Vec<String>,
    /// The time to decide; 0 where an equal check's answer was used again.
    pub millis: u64,
    /// For `Miscompile`.
    pub counterexample: Option<Counterexample>,
    /// For `Tested`: an input on which the results differ, and which could not be judged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unjudged: Option<Counterexample>,
    /// For `Tested`, where that is for a disputed fact: the verdict under each candidate.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<Candidate>,
    /// For `Bounded`: the inputs on which `bound` holds. With a launch: what the verdict covers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub domain: Option<String>,
    /// For `Bounded`: the formula or the error bound that the code meets.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bound: Option<String>,
    /// In a review: the verdict before the patch, if the check existed. With a baseline, and where
    /// there is a `change`: the baseline's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_verdict: Option<Verdict>,
    /// In a review: what the patch did, unless that was not checked. With a baseline: whether a
    /// failure is new, old or fixed.
    #[serde(
        default,
        deserialize_with = "checked_change",
        skip_serializing_if = "Option::is_none"
    )]
    pub change: Option<Change>,
    #[serde(flatten)]
    pub(crate) unchecked: Option<Unchecked>,
    /// In a review: how the patch edited the recorded code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edit: Option<Edit>,
    /// The name of the listed bug that explains the failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known: Option<String>,
    /// For a kernel: the launch that the verdict is about, or that shows its failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub launch: Option<LaunchReport>,
    /// Every value behind the counterexample. It is not stored.
    #[serde(skip)]
    pub replay: Option<Replay>,
    /// The same for `unjudged`.
    #[serde(skip)]
    pub unjudged_replay: Option<Box<Replay>>,
}

impl Record {
    /// Whether a patch changed the check, and it is not known whether the code is right.
    pub fn is_unchecked(&self) -> bool {
        self.unchecked.is_some()
    }

    /// Whether it is a failure that is neither listed, nor as it was before the patch or in the
    /// baseline.
    pub fn is_new_failure(&self) -> bool {
        self.verdict.is_wrong() && self.known.is_none() && self.change != Some(Change::StillWrong)
    }

    /// Whether it is a miscompile that only a whole launch shows. Its counterexample is then that of
    /// one work-item, and is not enough to replay it.
    pub fn needs_launch(&self) -> bool {
        self.verdict == Verdict::Miscompile && self.launch.as_ref().is_some_and(|it| it.is_needed)
    }

    /// That launch, with its report.
    pub(crate) fn shown_launch(&self) -> Option<(&LaunchReport, &Launch)> {
        let report = self.launch.as_ref().filter(|_| self.needs_launch())?;
        Some((report, report.shown.as_deref()?))
    }

    pub(crate) fn new(origin: &Origin, verdict: Verdict, reason: Option<String>) -> Self {
        Record {
            schema: SCHEMA,
            origin: origin.clone(),
            verdict,
            method: None,
            reason,
            obstacles: Vec::new(),
            assumptions: Vec::new(),
            millis: 0,
            counterexample: None,
            unjudged: None,
            candidates: Vec::new(),
            domain: None,
            bound: None,
            base_verdict: None,
            change: None,
            unchecked: None,
            edit: None,
            known: None,
            launch: None,
            replay: None,
            unjudged_replay: None,
        }
    }

    pub(crate) fn of(origin: &Origin, decision: Decision) -> Self {
        let verdict = match decision.verdict {
            negzero_prove::Verdict::Proved => Verdict::Proved,
            negzero_prove::Verdict::Bounded => Verdict::Bounded,
            negzero_prove::Verdict::Miscompile => Verdict::Miscompile,
            negzero_prove::Verdict::Tested => Verdict::Tested,
            negzero_prove::Verdict::Unsupported => Verdict::Unsupported,
        };
        let counterexample = decision.counterexample.as_ref().map(Counterexample::of);
        let (domain, bound) = decision
            .bound
            .map(|bound| (bound.domain, bound.bound))
            .unzip();
        Record {
            method: decision.method,
            assumptions: decision.assumptions,
            counterexample,
            domain,
            bound,
            replay: decision.counterexample,
            unjudged: decision.unjudged.as_ref().map(Counterexample::of),
            unjudged_replay: decision.unjudged.map(Box::new),
            ..Record::new(origin, verdict, decision.reason)
        }
    }
}
