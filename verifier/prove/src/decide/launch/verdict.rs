//! From a kernel and its launch to a verdict on any contents of its buffers.
//!
//! The launch is first run on ordinary numbers, which shows the way that each group takes, and most
//! wrong code. Then comes the `proof`. If that fails, other contents are searched for a `wrong` output.

use negzero_semantics::{Fault, FaultKind, Launch, Launched, Side, Stop, Subject};

use super::proof::{Unproved, prove};
use super::question::{Question, Run, describe};
use super::wrong::{self, Differences, WrongOutput};
use crate::choices::FILLS;
use crate::decide::budget::{MORE_FILLS, MORE_ITEMS, MOST_JUDGED_RUNS};
use crate::decide::decision::{Decision, Method, Verdict};
use crate::decide::enclosure::ASSUMED_BOUND;
use crate::decide::ladder::decision;
use crate::decide::settings::Settings;

const PLACED: &str =
    "the buffers are disjoint, aligned to 256 bytes, and at the addresses that negzero gave them";
const IR_FAULT: &str = "the IR itself is at fault in this launch";
const CODE_FAULT: &str = "the code's accesses break a rule that the IR's keep";

/// A verdict on a launch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LaunchDecision {
    /// A miscompile has a counterexample only if it has an `output`.
    pub decision: Decision,
    /// The first element that is wrong. A miscompile without one stores outside the buffers.
    pub output: Option<WrongOutput>,
    /// Those of both sides.
    pub faults: Vec<Fault>,
    /// What the buffers held at first, in the run that shows the miscompile or the faults.
    pub contents: Option<Vec<Vec<u8>>>,
    /// The bits of each parameter's scalars.
    pub arguments: Vec<Vec<u64>>,
}

impl LaunchDecision {
    pub(super) fn new(verdict: Verdict, reason: Option<String>) -> LaunchDecision {
        let method = (verdict != Verdict::Unsupported).then_some(Method::Sample);
        LaunchDecision {
            decision: Decision {
                reason,
                method,
                ..decision(verdict, Method::Sample)
            },
            output: None,
            faults: Vec::new(),
            contents: None,
            arguments: Vec::new(),
        }
    }

    fn tested(reason: impl Into<String>) -> LaunchDecision {
        LaunchDecision::new(Verdict::Tested, Some(reason.into()))
    }

    fn shown_by(self, run: &Run) -> LaunchDecision {
        LaunchDecision {
            faults: run.emulation.faults.clone(),
            contents: Some(run.contents.clone()),
            ..self
        }
    }
}

/// Decides whether the IR allows all that the code stores in this launch, whatever the buffers
/// without contents hold.
pub fn decide_launch(subject: &Subject, launch: &Launch, settings: &Settings) -> LaunchDecision {
    let deadline = settings.deadline();
    let decide = || -> Result<LaunchDecision, Stop> {
        let launched = &Launched::new(*subject, launch, Some(deadline))?;
        let first = Run::of_fill(launched, 0)?;
        Ok(Question {
            launched,
            settings,
            deadline,
        }
        .decide(&first))
    };
    decide().unwrap_or_else(|stop| {
        let verdict = match stop {
            Stop::Unsupported(_) => Verdict::Unsupported,
            _ => Verdict::Tested,
        };
        LaunchDecision::new(verdict, Some(describe(&stop, settings)))
    })
}

impl Question<'_> {
    pub(super) fn decide(&self, first: &Run) -> LaunchDecision {
        let mut decided = self.verdict(first);
        let assumptions = first.emulation.assumptions.iter().cloned();
        (decided.decision.assumptions).splice(..0, assumptions.chain([PLACED.to_owned()]));
        decided.arguments = self.launched.arguments().to_vec();
        decided
    }

    fn verdict(&self, first: &Run) -> LaunchDecision {
        let launched = self.launched;
        if first.has_fault(Side::Ir) {
            return LaunchDecision::tested(IR_FAULT).shown_by(first);
        }
        let is_suspect = first.has_fault(Side::Code)
            || Differences::of(launched, first, None).are_mostly_gross();
        if is_suspect && let Some(wrong) = self.miscompile(first) {
            return wrong;
        }
        let unproved = match first.has_fault(Side::Code) {
            true => Unproved {
                faults: first.emulation.faults.clone(),
                ..Unproved::because(CODE_FAULT)
            },
            false => match prove(
                &[(launched, &first.emulation)],
                false,
                self.settings,
                self.deadline,
            ) {
                Ok(proof) => {
                    return LaunchDecision {
                        decision: proof.decision(),
                        ..LaunchDecision::new(Verdict::Proved, None)
                    };
                }
                Err(unproved) => unproved,
            },
        };
        let wrong = (!is_suspect).then(|| self.miscompile(first)).flatten();
        wrong.unwrap_or_else(|| self.search(first, unproved))
    }

    /// Looks for contents other than the `first` on which the code is wrong.
    fn search(&self, first: &Run, unproved: Unproved) -> LaunchDecision {
        let launched = self.launched;
        let gross = |run: &Run| match run.has_fault(Side::Ir) {
            true => 0,
            false => Differences::of(launched, run, None).gross(),
        };
        let (mut tried, mut count) = (1, gross(first));
        for run in further_runs(launched, first, &unproved) {
            if let Some(wrong) = self.miscompile(&run) {
                return wrong;
            }
            (tried, count) = (tried + 1, count.max(gross(&run)));
        }
        // A reduction gives few numbers in a run, and a damaged sequence is right on most of them.
        // Running costs little beside judging, so only runs that are far off are judged from here on.
        let items = u64::from(launched.launch.groups()) * u64::from(launched.launch.items());
        let more = if tried > 1 {
            (MORE_ITEMS / items).min(MORE_FILLS)
        } else {
            0
        };
        let runs = (FILLS..FILLS + more).map_while(|fill| Run::of_fill(launched, fill).ok());
        let far_off = runs.inspect(|_| tried += 1).filter(|run| gross(run) > 0);
        for run in far_off.take(MOST_JUDGED_RUNS) {
            if let Some(wrong) = self.miscompile(&run) {
                return wrong;
            }
            count = count.max(gross(&run));
        }
        let mut reason = format!(
            "{}; the launch was run on {tried} contents",
            unproved.reason
        );
        if count > 0 {
            reason += &format!(
                "; on one, {count} of the elements were far from the IR's plain reading, and none was shown wrong"
            );
        }
        LaunchDecision {
            contents: (!unproved.faults.is_empty()).then(|| first.contents.clone()),
            faults: unproved.faults,
            ..LaunchDecision::tested(reason)
        }
    }

    fn miscompile(&self, run: &Run) -> Option<LaunchDecision> {
        if run.has_fault(Side::Ir) || run.emulation.doubt.is_some() {
            return None;
        }
        let mut decided = LaunchDecision::new(Verdict::Miscompile, None);
        match wrong::first_wrong(self, run, None) {
            Some((output, replay, assumes_bound)) => {
                (decided.decision.assumptions)
                    .extend(assumes_bound.then(|| ASSUMED_BOUND.to_owned()));
                (decided.output, decided.decision.counterexample) = (Some(output), Some(replay));
            }
            None => {
                let stray = run
                    .emulation
                    .faults
                    .iter()
                    .find(|it| it.kind == FaultKind::StoreOutside)?;
                self.launched
                    .surely_strays((&run.emulation, &run.contents), stray)
                    .then_some(())?;
            }
        }
        Some(decided.shown_by(run))
    }
}

/// The runs after the `first`: one for each hint of the proof, and one for each fill.
pub(in crate::decide) fn further_runs<'a>(
    launched: &'a Launched,
    first: &'a Run,
    unproved: &'a Unproved,
) -> impl Iterator<Item = Run> + 'a {
    let buffers = &launched.launch.buffers;
    let hinted = unproved.hints.iter().filter_map(move |hint| {
        let mut contents = first.contents.clone();
        for &(input, bits) in hint
            .iter()
            .filter(|it| buffers[it.0.buffer].contents.is_none())
        {
            (buffers[input.buffer].element).set(&mut contents[input.buffer], input.index, bits);
        }
        let emulation = (contents != first.contents)
            .then(|| launched.emulate(&contents, &Side::BOTH))?
            .ok()?;
        Some(Run {
            contents,
            emulation,
        })
    });
    let is_free = buffers
        .iter()
        .zip(&first.emulation.is_read)
        .any(|(it, &is_read)| is_read && it.contents.is_none());
    let fills = (1..FILLS)
        .filter(move |_| is_free)
        .map(|fill| Run::of_fill(launched, fill));
    hinted.chain(
        fills
            .take_while(|it| !matches!(it, Err(Stop::Late)))
            .flatten(),
    )
}
