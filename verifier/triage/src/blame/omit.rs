//! Tests a blame by compiling without the pass.

use negzero_check::{Compiler, Flags};
use serde::Serialize;

use super::range::Blame;
use super::step::{self, Step};
use super::trial::{Outcome, Trial};
use crate::failure::Failure;
use crate::setup::Setup;

/// GlobalISel's combiners, and the options that switch off their rules.
const COMBINERS: [(&str, &str); 3] = [
    (
        "amdgpu-prelegalizer-combiner",
        "amdgpuprelegalizercombiner-disable-rule",
    ),
    (
        "amdgpu-postlegalizer-combiner",
        "amdgpupostlegalizercombiner-disable-rule",
    ),
    (
        "amdgpu-regbank-combiner",
        "amdgpuregbankcombiner-disable-rule",
    ),
];

/// Given to `-opt-disable`, this pass still runs, but as it does at `-O0`.
const DAG_SELECTOR: &str = "amdgpu-isel";

/// How many later passes may repeat the fault, and be left out too.
const MOST_REPEATS: usize = 3;

/// What comes of compiling without a pass.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case", tag = "result")]
#[non_exhaustive]
pub enum Omission {
    /// The code is right with these arguments. They also leave out any `later` passes that have the
    /// same fault.
    Right {
        arguments: Vec<String>,
        later: Vec<String>,
    },
    /// The code is right up to this later pass, which cannot be left out.
    WrongLater { pass: String },
    /// The code is wrong as before, so the blame is in doubt.
    StillWrong,
    /// The compiler needs the pass, or has no way to leave it out.
    Impossible,
}

/// A blame, tested and taken below the pass.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Attribution {
    pub blame: Blame,
    /// For a single pass.
    pub omission: Omission,
    /// The step or the rule within it.
    pub step: Option<Step>,
    /// For SelectionDAG: whether the code is wrong even without the DAG combiner.
    pub is_outside_combiner: bool,
    /// Code that is right on the failing input, if any of these runs gave some.
    pub(crate) right_code: Option<Vec<String>>,
}

impl Trial<'_> {
    /// Leaves out `pass`, and then each later one that takes its place.
    fn omit(&self, pass: &str, mut wrong: Vec<String>) -> (Omission, Option<Vec<String>>) {
        let (mut flags, mut omitted) = (self.setup.flags.clone(), Vec::new());
        let mut next = pass.to_owned();
        while omitted.len() <= MOST_REPEATS && next != DAG_SELECTOR {
            flags = without(flags, &next);
            match self.run(&flags) {
                Outcome::Right(code) => {
                    omitted.push(next);
                    let added = flags
                        .arguments()
                        .iter()
                        .filter(|it| !self.setup.flags.arguments().contains(it));
                    let (arguments, later) = (added.cloned().collect(), omitted.split_off(1));
                    return (Omission::Right { arguments, later }, Some(code));
                }
                Outcome::Unknown => break,
                Outcome::Wrong(code) => match self.blame(&flags).passes() {
                    [other] if *other != next && !omitted.contains(other) => {
                        omitted.push(std::mem::replace(&mut next, other.clone()));
                        wrong = code;
                    }
                    // Such a pass pays no heed to the option.
                    _ if code == wrong => break,
                    _ => return (Omission::StillWrong, None),
                },
            }
        }
        match omitted.is_empty() {
            true => (Omission::Impossible, None),
            false => (Omission::WrongLater { pass: next }, None),
        }
    }
}

fn rule_option(pass: &str) -> Option<&'static str> {
    COMBINERS.iter().find(|it| it.0 == pass).map(|it| it.1)
}

fn without(flags: Flags, pass: &str) -> Flags {
    match (rule_option(pass), flags.value("opt-disable")) {
        (Some(option), _) => flags.with(option, "*"),
        (None, Some(others)) => {
            let all = format!("{others},{pass}");
            flags.with("opt-disable", &all)
        }
        (None, None) => flags.with("opt-disable", pass),
    }
}

impl Attribution {
    /// Runs the compiler about a dozen times.
    pub fn of(setup: &Setup, failure: &Failure, blame: Blame) -> Attribution {
        let mut attribution = Attribution {
            blame,
            omission: Omission::Impossible,
            step: None,
            is_outside_combiner: false,
            right_code: None,
        };
        let (Some(replay), Compiler::Llc(_), [pass]) = (
            failure.replay(),
            &setup.compiler,
            attribution.blame.passes(),
        ) else {
            return attribution;
        };
        let trial = Trial {
            setup,
            function: &failure.function,
            witness: &replay.witness,
        };
        let Outcome::Wrong(wrong) = trial.run(&setup.flags) else {
            return attribution;
        };
        (attribution.omission, attribution.right_code) = trial.omit(pass, wrong);
        let found = match (&attribution.omission, rule_option(pass)) {
            _ if pass == DAG_SELECTOR => {
                let found = step::combine(&trial, &setup.flags);
                attribution.is_outside_combiner = found.is_err();
                found.ok().flatten()
            }
            (Omission::Right { later, .. }, Some(option)) => {
                let flags = later
                    .iter()
                    .fold(setup.flags.clone(), |flags, it| without(flags, it));
                step::rule(&trial, &flags, option)
            }
            _ => None,
        };
        if let Some((step, right)) = found {
            (attribution.step, attribution.right_code) = (Some(step), Some(right));
        }
        attribution
    }

    /// The one pass whose input is right and whose output is wrong, unless leaving it out says
    /// otherwise.
    pub fn confirmed_pass(&self) -> Option<&str> {
        match (self.blame.passes(), &self.omission) {
            (_, Omission::StillWrong) => None,
            ([pass], _) => Some(pass),
            _ => None,
        }
    }
}
