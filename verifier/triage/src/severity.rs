//! How much a bug matters, from what it takes to meet it.

use std::fmt;

use negzero_check::{Compiler, Flags, Settings, Verdict};
use negzero_ir::{Denormal, FloatKind, Function};
use negzero_isa::{Generation, Selector, Target};
use serde::Serialize;

use crate::code::SAMPLING;
use crate::failure::Failure;
use crate::harm::Harm;
use crate::setup::{Setup, default_cpus};

/// The fewest points of a high and of a medium severity. The most is 13.
const HIGH: i32 = 10;
const MEDIUM: i32 = 7;

/// A failure of the compiler is plain to see, and harms no result.
const CRASH_POINTS: i32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Level {
    Low,
    Medium,
    High,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// What the newest compiler that was given makes of a reproducer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// Its code is proved or bounded.
    Fixed,
    /// No failing input was found, and no proof.
    NotSeen,
    /// It does not take the processor or the flags, or its code is not modelled.
    NotChecked,
    /// It crashes where the code was wrong, or the reverse.
    FailsOtherwise,
    Live,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(
            [
                "fixed",
                "not seen",
                "not checked",
                "fails in another way",
                "live",
            ][*self as usize],
        )
    }
}

/// A severity, and the evidence for it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Severity {
    pub level: Level,
    /// Orders the bugs of one level.
    pub points: i32,
    /// The effect and the input, the mode, the targets, the selector and any other options.
    pub reasons: Vec<String>,
    /// The processors on which it fails, of its own and one for each generation.
    pub targets: Vec<String>,
    /// The name of the newest compiler.
    pub newest: String,
    pub status: Status,
}

fn verdict(setup: &Setup, failure: &Failure, settings: &Settings) -> Option<Verdict> {
    let mut failure = failure.clone();
    failure.function.attrs.strings.remove("target-cpu");
    Some(setup.retry(&failure, settings).ok()?.1.verdict)
}

fn mode(function: &Function) -> (i32, &'static str) {
    let modes = [FloatKind::Single, FloatKind::Double].map(|it| function.attrs.denormal_mode(it));
    let is_usual = |kind| matches!(kind, Denormal::Ieee | Denormal::PreserveSign);
    if modes
        .iter()
        .any(|it| it.input != it.output || !is_usual(it.input))
    {
        (-1, "in an unusual denormal mode")
    } else if modes.iter().any(|it| it.input != Denormal::Ieee) {
        (1, "where denormals are flushed")
    } else {
        (2, "in the default mode")
    }
}

impl Severity {
    /// Compiles the function for each generation, with the other selector, and with the newest of
    /// `compilers`.
    pub(crate) fn of(
        setup: &Setup,
        failure: &Failure,
        compilers: &[Compiler],
        settings: &Settings,
    ) -> Severity {
        let setup = &Setup {
            compiler: setup.compiler.without_baseline(),
            ..setup.clone()
        };
        let own = if failure.replay().is_some() {
            Verdict::Miscompile
        } else {
            Verdict::Error
        };
        let fails = |setup: &Setup| match own {
            Verdict::Error => setup.fails_again(failure),
            _ => verdict(setup, failure, &SAMPLING) == Some(own),
        };
        let is_hang =
            matches!(&failure.symptom, crate::Symptom::Error(it) if negzero_llvm::is_hang(it));
        let mut targets = Vec::from_iter(default_cpus().map(str::to_owned));
        targets.extend((!targets.contains(&setup.cpu)).then(|| setup.cpu.clone()));
        targets.retain(|cpu| {
            *cpu == setup.cpu || !is_hang && fails(&setup.on(cpu, &Flags::default()))
        });
        let is_current =
            |cpu: &String| Target::new(cpu).is_ok_and(|it| it.generation() >= Generation::Gfx9);
        let has_current = targets.iter().any(is_current);

        let mut evidence = vec![match failure.replay().map(Harm::of) {
            Some(Harm { values, effect, .. }) => (
                values.points() + effect.points(),
                format!("{} on {}", effect.words(), values.words()),
            ),
            None => (CRASH_POINTS, "the compiler fails".to_owned()),
        }];
        let (points, words) = mode(&failure.function);
        evidence.push((points, words.to_owned()));
        evidence.push(match (has_current, targets.len()) {
            (false, _) => (
                -2,
                format!("only on old processors ({})", targets.join(", ")),
            ),
            (true, ..3) => (1, format!("on {}", targets.join(" and "))),
            (true, count) => (2, format!("on {count} processors")),
        });
        let by_default = || {
            let flags = setup.flags.clone().with("global-isel", "0");
            !is_hang
                && fails(&Setup {
                    flags,
                    ..setup.clone()
                })
        };
        evidence.push(match setup.flags.selector() {
            Selector::SelectionDag => (2, "with the default selector".to_owned()),
            _ if by_default() => (2, "with both selectors".to_owned()),
            _ => (0, "only with GlobalISel".to_owned()),
        });
        let is_option = |it: &&String| {
            !["global-isel", "mtriple", "mcpu", "-O2", "-O3"]
                .iter()
                .any(|name| it.contains(name))
        };
        let (options, usual): (Vec<_>, Vec<_>) =
            setup.flags.arguments().iter().partition(is_option);
        let without_options = || {
            Flags::new(&usual).is_ok_and(|flags| {
                !is_hang
                    && fails(&Setup {
                        flags,
                        ..setup.clone()
                    })
            })
        };
        if !options.is_empty() && !without_options() {
            let options = Vec::from_iter(options.into_iter().map(String::as_str));
            evidence.push((-2, format!("only with {}", options.join(" "))));
        }

        let newest = compilers
            .iter()
            .max_by_key(|it| it.llvm())
            .unwrap_or(&setup.compiler);
        let there = Setup {
            compiler: newest.without_baseline(),
            ..setup.clone()
        };
        let is_own = there.options() == setup.options();
        let status = match if is_own {
            Some(own)
        } else {
            verdict(&there, failure, settings)
        } {
            Some(verdict) if verdict == own => Status::Live,
            Some(verdict) if verdict.is_wrong() => Status::FailsOtherwise,
            Some(verdict) if verdict.is_right() => Status::Fixed,
            Some(Verdict::Tested) if own == Verdict::Error => Status::Fixed,
            Some(Verdict::Tested) => Status::NotSeen,
            _ => Status::NotChecked,
        };
        let (points, reasons): (Vec<i32>, _) = evidence.into_iter().unzip();
        let points = points.into_iter().sum();
        let level = match points {
            _ if status <= Status::NotSeen => Level::Low,
            HIGH.. => Level::High,
            MEDIUM.. => Level::Medium,
            _ => Level::Low,
        };
        Severity {
            level,
            points,
            reasons,
            targets,
            newest: newest.name(),
            status,
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}: {}; {} in {}",
            self.level,
            self.reasons.join(", "),
            self.status,
            self.newest
        )
    }
}
