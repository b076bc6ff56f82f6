//! Finds the first output of a run that no reading of the IR allows.
//!
//! Emulation shows where the code differs from the IR's plain reading. Those elements are then
//! unfolded with the buffers' numbers in place, so that only choices and errors are left to judge.

use negzero_semantics::{Launched, Observed, Output, Side, Touch, Unfolded};
use negzero_term::{Format, scalar};

use super::question::{Question, Run};
use super::suspect::suspect_line;
use crate::assignment::Assignment;
use crate::decide::budget::{MOST_ENCLOSED_OUTPUTS, MOST_JUDGED_OUTPUTS, MOST_TERMS_OF_A_CLIMB};
use crate::decide::enclosure::{enclose, enclose_by_cases};
use crate::decide::judge::{judge, unless_caveat};
use crate::decide::search::Search;
use crate::decide::settings::Prover;
use crate::witness::{Judgement, Mismatch, Replay, Scalar};

/// An element that no reading of the IR allows.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WrongOutput {
    pub output: Output,
    /// Its last store in the IR, and in the code.
    pub stores: [Option<Touch>; 2],
    pub expected: Scalar,
    pub actual: Scalar,
    /// The first line of the code on the way to it that gives a value which the IR does not have.
    pub suspect: Option<u32>,
    /// How many elements differ from the IR's plain reading, rightly or not.
    pub differing: usize,
}

/// The elements that differ from the IR's plain reading, in order, each with how far.
pub(super) struct Differences(Vec<(Output, f64)>);

/// From 0 to 1. From [`GROSS`], hardly any rounding explains it.
fn distance(format: Option<Format>, expected: u64, actual: u64) -> f64 {
    let Some(format) = format else {
        return 1.0;
    };
    match [expected, actual].map(|bits| scalar::rank(format, bits)) {
        [Some(a), Some(b)] if a == b => GROSS / 2.0,
        [Some(a), Some(b)] => (a.abs_diff(b) as f64 / format.smallest_normal() as f64).min(0.9),
        [None, None] => 0.0,
        _ => 0.8,
    }
}

const GROSS: f64 = 1.0 / 32.0;

impl Differences {
    /// `observed` stands in place of what the code leaves in some buffers.
    pub fn of(launched: &Launched, run: &Run, observed: Option<&[Option<Vec<u8>>]>) -> Differences {
        let (emulation, mut found) = (&run.emulation, Vec::new());
        for (buffer, own) in launched.launch.buffers.iter().enumerate() {
            let expected = &emulation.buffers[Side::Ir as usize][buffer];
            let actual = observed.map_or(
                Some(&emulation.buffers[Side::Code as usize][buffer]),
                |it| it[buffer].as_ref(),
            );
            let Some(actual) = actual.filter(|&it| it != expected) else {
                continue;
            };
            let (element, size) = (own.element, own.element.size());
            for index in 0..own.count {
                let is_wrong = |at: usize| {
                    expected[at] != actual[at] && emulation.poison[buffer].get(at) != Some(&true)
                };
                if (index * size..(index + 1) * size).any(is_wrong) {
                    let far = distance(
                        element.format(),
                        element.get(expected, index),
                        element.get(actual, index),
                    );
                    found.push((Output { buffer, index }, far));
                }
            }
        }
        Differences(found)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn gross(&self) -> usize {
        self.0.iter().filter(|it| it.1 >= GROSS).count()
    }

    pub fn are_mostly_gross(&self) -> bool {
        self.gross() * 4 > self.0.len()
    }

    /// The first ones, and then the farthest of the rest.
    fn candidates(&self) -> Vec<(Output, f64)> {
        let (first, rest) = self.0.split_at(self.0.len().min(MOST_ENCLOSED_OUTPUTS));
        let mut rest = rest.to_vec();
        rest.sort_by(|a, b| b.1.total_cmp(&a.1));
        rest.truncate(2 * MOST_JUDGED_OUTPUTS);
        rest.sort_by_key(|it| it.0);
        [first, &rest].concat()
    }
}

fn unfold(
    launched: &Launched,
    run: &Run,
    observed: Option<&[Option<Vec<u8>>]>,
    outputs: &[Output],
    is_traced: bool,
) -> Option<Unfolded> {
    let mut unfolded = launched
        .unfold((&run.emulation, &run.contents), outputs, is_traced)
        .ok()?;
    let problem = &mut unfolded.problem;
    for (seen, output) in problem.observations.iter_mut().zip(outputs) {
        if let Some(bytes) = observed.and_then(|it| it[output.buffer].as_ref()) {
            let element = launched.launch.buffers[output.buffer].element;
            seen.actual = problem
                .graph
                .constant(element.width(), element.get(bytes, output.index));
        }
    }
    Some(unfolded).filter(|it| it.obstacle.is_none())
}

/// The first of `candidates` that is shown wrong, and whether that assumes a bound.
fn culprit(
    question: &Question,
    unfolded: &Unfolded,
    candidates: &[(Output, f64)],
) -> Option<(usize, bool)> {
    let (problem, none) = (&unfolded.problem, &Assignment::default());
    let mut positions = Vec::from_iter(0..candidates.len());
    let mut enclosed = enclose(problem, &positions, none);
    positions.sort_by(|&a, &b| candidates[b].1.total_cmp(&candidates[a].1));
    if enclosed.culprit.is_none() {
        let farthest = &positions[..positions.len().min(2 * MOST_JUDGED_OUTPUTS)];
        enclosed = enclose_by_cases(problem, farthest, none);
    }
    let forbidden = |judgement| match judgement {
        Judgement::Forbidden {
            culprit,
            assumes_bound,
        } => Some((culprit, assumes_bound)),
        _ => None,
    };
    if let Some(culprit) = enclosed.culprit {
        return forbidden(unless_caveat(
            problem,
            none,
            culprit,
            enclosed.assumes_bound,
        ));
    }
    let left = (question.deadline).saturating_duration_since(std::time::Instant::now());
    let settings = (question.settings.within(left / 8)).with_prover(Prover::Quick);
    let search = Search::new(problem, &settings);
    let is_small = |&at: &usize| {
        let seen = &problem.observations[at];
        problem.graph.cone(&[seen.expected, seen.actual]).len() <= MOST_TERMS_OF_A_CLIMB / 8
    };
    // Differences in the last places are mostly the IR's own choices, and a solver is slow to say so.
    let is_gross = candidates[positions[0]].1 >= GROSS / 2.0;
    let judged = positions
        .into_iter()
        .take(if is_gross { MOST_JUDGED_OUTPUTS } else { 1 })
        .filter(is_small);
    judged
        .map(|at| judge(problem, &[at], none, &search))
        .find_map(forbidden)
}

/// The element, both sides in the work-item that stores it, and whether a bound is assumed.
pub(super) fn first_wrong(
    question: &Question,
    run: &Run,
    observed: Option<&[Option<Vec<u8>>]>,
) -> Option<(WrongOutput, Replay, bool)> {
    let launched = question.launched;
    let differences = Some(Differences::of(launched, run, observed)).filter(|it| !it.is_empty())?;
    let candidates = differences.candidates();
    let outputs = Vec::from_iter(candidates.iter().map(|it| it.0));
    let (at, assumes_bound) = culprit(
        question,
        &unfold(launched, run, observed, &outputs, false)?,
        &candidates,
    )?;
    let (output, traced) = (
        outputs[at],
        unfold(launched, run, observed, &outputs[at..=at], true)?,
    );
    let judgement = Judgement::Forbidden {
        culprit: 0,
        assumes_bound,
    };
    let mut replay = Replay::new(&traced.problem, &Assignment::default(), judgement);
    let Observed::Output(_, stores) = traced.observed[0] else {
        return None;
    };
    let difference = replay.differences.first_mut()?;
    difference.place = format!(
        "{}[{}]",
        launched.launch.buffers[output.buffer].name, output.index
    );
    if observed.is_none() && stores.contains(&None) {
        difference.kind = Mismatch::Memory;
    }
    let wrong = WrongOutput {
        output,
        stores,
        expected: difference.expected,
        actual: difference.actual,
        suspect: observed.is_none().then(|| suspect_line(&traced)).flatten(),
        differing: differences.0.len(),
    };
    Some((wrong, replay, assumes_bound))
}
