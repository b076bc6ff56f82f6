//! Runs a launch on the contents that a user gives, and judges what the code, or a GPU, leaves.

use negzero_semantics::{Launch, Launched, Output, Side, Stop, Subject};

use super::question::{Question, Run};
use super::verdict::LaunchDecision;
use super::wrong::{Differences, WrongOutput, first_wrong};
use crate::decide::decision::Verdict;
use crate::decide::settings::Settings;

/// How the outputs that were seen on a GPU compare.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Observations {
    /// How many elements differ from the emulator's.
    pub unlike_code: usize,
    /// The first of those, with the GPU's bits and the emulator's.
    pub first_unlike: Option<(Output, u64, u64)>,
    /// The first element that no reading of the IR allows.
    pub wrong: Option<WrongOutput>,
}

/// One run of a launch.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LaunchRun {
    /// What the code leaves in each buffer that it writes.
    pub outputs: Vec<Option<Vec<u8>>>,
    /// The verdict on these contents alone.
    pub decided: LaunchDecision,
    pub observations: Option<Observations>,
}

fn observations(question: &Question, run: &Run, observed: &[Option<Vec<u8>>]) -> Observations {
    let (buffers, emulated) = (
        &question.launched.launch.buffers,
        &run.emulation.buffers[Side::Code as usize],
    );
    let given = observed
        .iter()
        .enumerate()
        .filter_map(|(buffer, it)| Some((buffer, it.as_ref()?)));
    let pairs = given.flat_map(|(buffer, bytes)| {
        let (element, ours) = (buffers[buffer].element, &emulated[buffer]);
        (0..buffers[buffer].count).map(move |index| {
            (
                Output { buffer, index },
                element.get(bytes, index),
                element.get(ours, index),
            )
        })
    });
    let mut unlike = pairs.filter(|it| it.1 != it.2);
    let first_unlike = unlike.next();
    let is_judged = !run.has_fault(Side::Ir) && run.emulation.doubt.is_none();
    Observations {
        unlike_code: first_unlike.iter().count() + unlike.count(),
        first_unlike,
        wrong: is_judged
            .then(|| first_wrong(question, run, Some(observed)))
            .flatten()
            .map(|it| it.0),
    }
}

/// Runs both sides once. A buffer without contents holds ordinary numbers. `observed` has, for
/// each buffer, what a GPU left there, if that is known.
pub fn run_launch(
    subject: &Subject,
    launch: &Launch,
    observed: &[Option<Vec<u8>>],
    settings: &Settings,
) -> Result<LaunchRun, Stop> {
    let run = Run::of_fill(
        &Launched::new(*subject, launch, Some(settings.deadline()))?,
        0,
    )?;
    let fixed = launch.with_contents(run.contents.clone());
    let deadline = settings.deadline();
    let launched = &Launched::new(*subject, &fixed, Some(deadline))?;
    let question = Question {
        launched,
        settings,
        deadline,
    };
    let observations = observed
        .iter()
        .any(Option::is_some)
        .then(|| observations(&question, &run, observed));
    let decided =
        match run.emulation.faults.is_empty() && Differences::of(launched, &run, None).is_empty() {
            true => LaunchDecision::new(Verdict::Proved, None),
            false => question.decide(&run),
        };
    let ([_, buffers], [_, is_written]) = (run.emulation.buffers, run.emulation.is_written);
    Ok(LaunchRun {
        outputs: buffers
            .into_iter()
            .zip(is_written)
            .map(|(bytes, is_written)| is_written.then_some(bytes))
            .collect(),
        decided,
        observations,
    })
}
