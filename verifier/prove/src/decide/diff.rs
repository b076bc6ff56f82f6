//! Do two compilations of one function give the same bits?
//!
//! The first one's code stands in place of the IR, and the check is then like any other. Inputs on
//! which the IR is undefined, and results that it makes poison, do not count.

use negzero_semantics::{Exemptions, Launch, Launched, Lowered, Output, Side, Stop, Subject};

use super::decision::Verdict;
use super::launch::{Run, describe, further_runs, prove};
use super::settings::Settings;
use super::waves::decide_beyond;
use crate::witness::{Replay, Scalar};

/// Where two compilations differ.
#[derive(Clone, Debug)]
pub enum Divergence {
    /// `expected` is the first one's result, and `actual` the second one's.
    Input(Box<Replay>),
    /// The first element of a launch that differs, with its two values, and how many do.
    Element {
        output: Output,
        values: [Scalar; 2],
        count: usize,
        contents: Vec<Vec<u8>>,
    },
}

/// The answer for two compilations.
#[derive(Clone, Debug)]
pub enum Diff {
    Same,
    /// Where both give a NaN, its bits may differ. All else is the same.
    SameButForNans(Option<Divergence>),
    Different(Divergence),
    Undecided(String),
}

/// `ask` gets whether two NaNs count as the same. A difference in a number is the one to show.
fn numbers_first(ask: impl Fn(bool) -> Result<(), Result<Divergence, String>>) -> Diff {
    match ask(true) {
        Err(Ok(divergence)) => Diff::Different(divergence),
        numbers => match (numbers, ask(false)) {
            (_, Ok(())) => Diff::Same,
            (Ok(()), Err(bits)) => Diff::SameButForNans(bits.ok()),
            (_, Err(Ok(divergence))) => Diff::Different(divergence),
            (_, Err(Err(reason))) => Diff::Undecided(reason),
        },
    }
}

/// Compares the code of `first` with `second`, on all inputs.
pub fn diff(first: &Subject, second: Lowered, settings: &Settings) -> Diff {
    let settings = &settings.within(settings.timeout / 2);
    numbers_first(|ignores_nan_bits| {
        let mut exemptions = Exemptions::default();
        exemptions.rival = Some((first.lowered, ignores_nan_bits));
        let decided = decide_beyond(
            &Subject {
                lowered: second,
                ..*first
            },
            &exemptions,
            settings,
        );
        match (decided.verdict, decided.counterexample) {
            (Verdict::Proved, _) => Ok(()),
            (_, Some(replay)) => Err(Ok(Divergence::Input(replay.into()))),
            _ => Err(Err(decided.reason.unwrap_or_default())),
        }
    })
}

fn divergence(
    launch: &Launch,
    first: &Run,
    second: &Launched,
    ignores_nan_bits: bool,
) -> Option<Divergence> {
    let theirs = second.emulate(&first.contents, &Side::BOTH).ok()?;
    let ours =
        Some(&first.emulation).filter(|it| !first.has_fault(Side::Ir) && it.doubt.is_none())?;
    let elements = launch
        .buffers
        .iter()
        .enumerate()
        .flat_map(|(buffer, it)| (0..it.count).map(move |index| Output { buffer, index }));
    let values = |output: Output| {
        let element = launch.buffers[output.buffer].element;
        [ours, &theirs].map(|it| Scalar {
            bits: element.get(
                &it.buffers[Side::Code as usize][output.buffer],
                output.index,
            ),
            width: element.width(),
            format: element.format(),
            poison: ours.poison[output.buffer]
                .iter()
                .skip(output.index * element.size())
                .take(element.size())
                .any(|&it| it),
        })
    };
    let is_nan = |it: Scalar| it.format.is_some_and(|format| format.is_nan(it.bits));
    let mut differing = elements.filter(|&it| {
        let [a, b] = values(it);
        a != b && !a.poison && !(ignores_nan_bits && is_nan(a) && is_nan(b))
    });
    let output = differing.next()?;
    Some(Divergence::Element {
        output,
        values: values(output),
        count: 1 + differing.count(),
        contents: first.contents.clone(),
    })
}

/// The same for a launch, on any contents of the buffers that have none. A difference is shown with
/// approximate instructions rounded correctly.
pub fn diff_launch(first: &Subject, second: Lowered, launch: &Launch, settings: &Settings) -> Diff {
    let settings = &settings.within(settings.timeout / 2);
    numbers_first(|ignores_nan_bits| {
        let deadline = settings.deadline();
        let stopped = |stop: Stop| Err(describe(&stop, settings));
        let launched = |lowered| {
            Launched::new(Subject { lowered, ..*first }, launch, Some(deadline))
                .map_err(|it| stopped(it.into()))
        };
        let (ours, theirs) = (launched(first.lowered)?, launched(second)?);
        let run = Run::of_fill(&ours, 0).map_err(stopped)?;
        let differs = |run: &Run| divergence(launch, run, &theirs, ignores_nan_bits);
        if let Some(found) = differs(&run) {
            return Err(Ok(found));
        }
        let emulation = theirs
            .emulate(&run.contents, &Side::BOTH)
            .map_err(stopped)?;
        let both = [(&ours, &run.emulation), (&theirs, &emulation)];
        let Err(unproved) = prove(&both, ignores_nan_bits, settings, deadline) else {
            return Ok(());
        };
        let found = further_runs(&ours, &run, &unproved).find_map(|run| differs(&run));
        Err(found.ok_or(unproved.reason.clone()))
    })
}
