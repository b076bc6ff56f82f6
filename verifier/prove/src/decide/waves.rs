//! From a check to its verdict on every wave.
//!
//! The ladder is first climbed for any lane among any neighbours, and only that gives a proof. For
//! most code no other lane is left in the terms, and a counterexample is then real too. Otherwise it
//! is only a hint, and a few given waves are searched, the plainest first.

use std::cell::Cell;

use negzero_ir::{CallingConv, Intrinsic};
use negzero_semantics::{
    Exemptions, LANE, Lanes, Lowered, Refinement, Subject, Unsupported, largest_group,
    needs_whole_wave,
};

use negzero_term::work::{self, Limit};

use super::budget::{
    Budget, CONCRETE_RUN_WORK, CONCRETE_RUNS_WORK, FAILED_PARTS_WORK, HINTED_WAVES_WORK, LIFT_WORK,
    LIFT_WORK_OF_AN_INSTRUCTION, MOST_TERMS_OF_A_WAVE, Turn, WAVE_WORK, WAVES_WORK,
};
use super::caveats::{bound, open_caveat};
use super::decision::{Decision, Method, Verdict};
use super::ladder::{climb, climb_with, decision};
use super::parts::Parts;
use super::replay::{replay_beyond, replay_pinned};
use super::search::Search;
use super::settings::{Prover, Settings};
use crate::choices::{Refined, refined, small_inputs};
use crate::witness::{Allowed, Replay, Witness};

const UNSETTLED: &str = "the result depends on other lanes, or on LDS that nothing wrote, in a way \
                         that no proof covers, and no wave that was tried shows a difference";

/// Decides whether the IR allows all that the other side of `subject` computes.
pub fn decide(subject: &Subject, settings: &Settings) -> Decision {
    decide_beyond(subject, &Exemptions::default(), settings)
}

pub(super) fn decide_beyond(
    subject: &Subject,
    exemptions: &Exemptions,
    settings: &Settings,
) -> Decision {
    let _limit = Limit::time(settings.timeout);
    Question::new(subject, exemptions, settings).decide()
}

/// What a search for a failure that is not exempt comes to.
#[derive(Clone, Debug)]
pub enum Beyond {
    /// The replay shows the exempt scalars as poison.
    Found(Box<Replay>),
    /// The search ran to its end, and found none.
    Nothing,
    /// It ran out of time, or could not follow the code. That excuses no failure.
    CutShort,
}

impl Beyond {
    pub fn found(self) -> Option<Replay> {
        match self {
            Beyond::Found(replay) => Some(*replay),
            Beyond::Nothing | Beyond::CutShort => None,
        }
    }
}

/// Searches for an input on which `subject` is wrong although the `exemptions` do not cover it.
pub fn search_beyond(subject: &Subject, exemptions: &Exemptions, settings: &Settings) -> Beyond {
    let _limit = Limit::time(settings.timeout);
    let question = Question::new(subject, exemptions, settings);
    let decided = question.decide();
    let is_cut_short = work::is_late() || question.has_lost_a_wave.get();
    match (decided.counterexample, decided.verdict) {
        (Some(replay), _) => Beyond::Found(replay.into()),
        (None, Verdict::Unsupported) => Beyond::CutShort,
        (None, Verdict::Tested) if is_cut_short => Beyond::CutShort,
        (None, _) => Beyond::Nothing,
    }
}

/// The input that [`search_beyond`] finds, if it finds one.
pub fn counterexample_beyond(
    subject: &Subject,
    exemptions: &Exemptions,
    settings: &Settings,
) -> Option<Replay> {
    search_beyond(subject, exemptions, settings).found()
}

struct Question<'a> {
    subject: &'a Subject<'a>,
    exemptions: &'a Exemptions<'a>,
    settings: &'a Settings,
    /// Whether a wave of one or two lanes was too much work to be searched.
    has_lost_a_wave: Cell<bool>,
}

impl<'a> Question<'a> {
    fn new(subject: &'a Subject, exemptions: &'a Exemptions, settings: &'a Settings) -> Self {
        Question {
            subject,
            exemptions,
            settings,
            has_lost_a_wave: Cell::new(false),
        }
    }

    /// How many times the work of one compilation a lift gets. A second one may be longer.
    fn sides(&self) -> u64 {
        match self.exemptions.rival.is_some() || self.exemptions.baseline.is_some() {
            true => 4,
            false => 1,
        }
    }

    /// The work that following the function gets for its length.
    fn allowance(&self) -> u64 {
        let code = match self.subject.lowered {
            Lowered::Code { program, .. } => program.items.len(),
            Lowered::Ir { function, .. } => function.instructions().count(),
        };
        let functions = self.subject.function.with_callees();
        let source: usize = functions.iter().map(|it| it.instructions().count()).sum();
        (source + code) as u64 * LIFT_WORK_OF_AN_INSTRUCTION
    }

    fn lift(&self, lanes: Lanes) -> Result<Refinement, Unsupported> {
        let _limit = self
            .settings
            .limit(self.sides() * (LIFT_WORK + self.allowance()));
        (self.subject).refinement_beyond(self.exemptions, lanes, None)
    }

    fn decide(&self) -> Decision {
        let lift = |lanes| self.lift(lanes);
        let problem = match lift(Lanes::Any) {
            Ok(problem) => problem,
            Err(unsupported) if unsupported.is_too_much_work() && work::is_late() => {
                return Decision {
                    reason: Some(format!("{}; no input was tried", self.settings.lateness())),
                    method: None,
                    ..decision(Verdict::Unsupported, Method::Lift)
                };
            }
            Err(unsupported) => {
                let refused = Decision {
                    reason: Some(unsupported.to_string()),
                    method: None,
                    ..decision(Verdict::Unsupported, Method::Lift)
                };
                // What is too much work for all waves at once can still be tested on a few.
                let is_too_much = unsupported.is_too_many_lanes() || unsupported.is_too_much_work();
                let lone = is_too_much.then(|| lift(Lanes::Lone));
                let Some(Ok(lone)) = lone else {
                    // Small inputs take one path, which may be short enough.
                    let wrong = is_too_much.then(|| self.beyond_unrolling()).flatten();
                    return wrong.map_or(refused, |wrong| Decision {
                        counterexample: Some(wrong),
                        ..decision(Verdict::Miscompile, Method::Sample)
                    });
                };
                let waves = waves_to_try(self.subject, &lone, &Witness::default());
                let general = Decision {
                    reason: Some(format!("no proof can do {unsupported}")),
                    assumptions: lone.assumptions,
                    ..refused
                };
                return self.search(&waves, general);
            }
        };
        if problem.graph.value(problem.unroll_limit()) != Some(0)
            && let Some(wrong) = self.beyond_unrolling()
        {
            return Decision {
                counterexample: Some(wrong),
                assumptions: problem.assumptions.clone(),
                ..decision(Verdict::Miscompile, Method::Sample)
            };
        }
        // Two compilations differ in few places, so matching their parts comes first.
        let is_of_ir = self.exemptions.rival.is_none();
        if !is_of_ir && let Some(proved) = self.by_parts(&problem, Turn::First) {
            return proved;
        }
        let by_parts = |turn| is_of_ir.then(|| self.by_parts(&problem, turn))?;
        let mut decided = climb_with(&problem, Search::new(&problem, self.settings), &by_parts);
        let hint = decided
            .counterexample
            .as_ref()
            .or(decided.unjudged.as_ref());
        if let Some(hint) = hint.filter(|_| problem.involves_others) {
            let waves = waves_to_try(self.subject, &problem, &hint.witness);
            let mut faults = problem.proof_obligations();
            let certain = faults.find(|it| problem.graph.value(it.condition) == Some(1));
            decided.reason = certain.map(|it| it.reason.clone()).or(decided.reason);
            decided = self.search(&waves, decided);
        } else if problem.involves_others && decided.verdict == Verdict::Tested {
            let pair = [0, 1].map(|lane| Lanes::Given { lane, exec: 3 });
            let waves = [Lanes::Lone]
                .into_iter()
                .chain(pair)
                .chain(groups(self.subject, &problem))
                .chain(quads(self.subject, &problem));
            decided = self.search(&Vec::from_iter(waves), decided);
        }
        decided
    }

    /// A proof that matches the two sides' floats one by one.
    fn by_parts(&self, problem: &Refinement, turn: Turn) -> Option<Decision> {
        Budget::of(self.settings).matches_parts.then_some(())?;
        let deadline = self.settings.within(self.settings.timeout / 4).deadline();
        let mut parts = Parts::new(self.settings, deadline, self.exemptions.rival.is_none());
        // Only a sequence has parts that are worth the costly steps.
        match turn == Turn::First || refined(problem) != Refined::None {
            true => parts.limit(Prover::Auto, FAILED_PARTS_WORK),
            false => parts.limit(Prover::Quick, FAILED_PARTS_WORK / 4),
        }
        let settings = parts.settings(Prover::Auto, 1);
        let mut proof = parts.prove_all(problem)?;
        if open_caveat(problem, &Search::new(problem, &settings)).is_some() {
            return None;
        }
        proof.bounds.extend(bound(problem, &[], &[]));
        Some(Decision {
            assumptions: problem.assumptions.clone(),
            ..proof.decision()
        })
    }

    /// A counterexample among a few small inputs, on which loops are run to their ends.
    fn beyond_unrolling(&self) -> Option<Replay> {
        let runs = Budget::of(self.settings).concrete_runs;
        let inputs = small_inputs(self.subject.function, runs);
        let _limit = self
            .settings
            .limit(self.sides() * (CONCRETE_RUNS_WORK + self.allowance()));
        let mut inputs = inputs.iter().take_while(|_| !work::is_over());
        inputs.find_map(|witness| {
            let _limit = self
                .settings
                .limit(self.sides() * (CONCRETE_RUN_WORK + self.allowance() / 4));
            let replay = replay_pinned(self.subject, self.exemptions, witness, self.settings);
            replay.ok().filter(|it| it.allowed == Allowed::No)
        })
    }

    fn wrong_at(&self, witness: &Witness) -> Option<Replay> {
        let replay = replay_beyond(self.subject, self.exemptions, witness, self.settings);
        replay.ok().filter(|it| it.allowed == Allowed::No)
    }

    /// A counterexample in one of the `waves`, or else `general` as the `tested` that it is.
    fn search(&self, waves: &[Lanes], general: Decision) -> Decision {
        let has_hint = general.counterexample.is_some() || general.unjudged.is_some();
        let mut unjudged = None;
        // Code that reads the first active lane in place of its own is wrong only in the other one.
        let first_pairs = [true, false].map(|leads| {
            waves.iter().position(|it| {
                matches!(*it, Lanes::Given { lane, exec }
                    if it.count() == 2 && (lane == exec.trailing_zeros()) == leads)
            })
        });
        let (mut terms_left, mut lone_terms) = (Budget::of(self.settings).wave_terms, 0);
        let budget = if has_hint {
            HINTED_WAVES_WORK
        } else {
            WAVES_WORK
        };
        let mut end = u64::MAX;
        for (at, &lanes) in waves.iter().enumerate() {
            if at == 1 {
                end = work::done().saturating_add(self.settings.scaled(budget));
            }
            if work::done() >= end || work::is_over() {
                break;
            }
            // At worst, each lane has a copy of every term.
            let most_terms = (lone_terms * lanes.count() as usize).min(MOST_TERMS_OF_A_WAVE);
            if most_terms > terms_left {
                continue;
            }
            let problem = self.lift(lanes);
            let terms = (problem.as_ref()).map_or(most_terms, |it| it.graph.size());
            match at {
                0 => lone_terms = terms,
                _ => terms_left = terms_left.saturating_sub(terms),
            }
            let problem = match problem {
                Ok(problem) => problem,
                // The waves after it have no fewer lanes.
                Err(it) if it.is_too_much_work() => {
                    self.has_lost_a_wave.set(lanes.count() <= 2);
                    break;
                }
                Err(_) => continue,
            };
            // Most bugs need no second lane, so after a hint the lone one gets every step.
            let settings = match at {
                0 if has_hint => self.settings.clone(),
                _ => Budget::for_further_waves(
                    self.settings,
                    at == 0 || has_hint && first_pairs.contains(&Some(at)),
                ),
            };
            let limit = (at > 0).then(|| self.settings.limit(WAVE_WORK));
            let mut decided = climb(&problem, &settings);
            drop(limit);
            if let Some(wrong) = decided.counterexample.take() {
                return Decision {
                    counterexample: Some(self.with_fewest_lanes(wrong)),
                    ..decided
                };
            }
            unjudged = unjudged.or(decided.unjudged.zip(decided.reason));
        }
        let (unjudged, reason) = unjudged.unzip();
        Decision {
            unjudged,
            reason: reason.or(general.reason).or(Some(UNSETTLED.to_owned())),
            assumptions: general.assumptions,
            ..decision(Verdict::Tested, Method::Sample)
        }
    }

    /// The same counterexample, with as many other lanes switched off as it can do without.
    fn with_fewest_lanes(&self, mut wrong: Replay) -> Replay {
        for run in [64u32, 32, 16, 8, 4, 2, 1] {
            for first in (0..64).step_by(run as usize).rev() {
                let Lanes::Given { lane, exec } = wrong.witness.lanes() else {
                    return wrong;
                };
                let fewer = legal(
                    self.subject,
                    lane,
                    exec & !(negzero_term::mask(run) << first),
                );
                if fewer != wrong.witness.lanes() {
                    let mut witness = wrong.witness.clone();
                    witness.set_lanes(fewer);
                    wrong = self.wrong_at(&witness).unwrap_or(wrong);
                }
            }
        }
        wrong
    }
}

/// A wave with this lane and those of `exec`. A kernel starts with all lower lanes too.
fn legal(subject: &Subject, lane: u32, exec: u64) -> Lanes {
    let exec = exec | 1 << lane;
    let is_kernel = subject.function.calling_conv == CallingConv::Kernel;
    Lanes::Given {
        lane,
        exec: if is_kernel {
            negzero_term::mask(exec.ilog2() + 1)
        } else {
            exec
        },
    }
}

/// Waves in which a difference may show that was seen on `hint`, among unknown neighbours.
fn waves_to_try(subject: &Subject, problem: &Refinement, hint: &Witness) -> Vec<Lanes> {
    /// Every quad and every row of this has active and inactive lanes, in no regular order.
    const RAGGED: u64 = 0x6d3a_b592_c6e9_5b7c;
    let size = problem.wave_size;
    let all = negzero_term::mask(size);
    let numbers = [LANE, "workitem.x"].map(|name| hint.workitem.get(name)?.split([64]));
    let hinted = numbers.into_iter().flatten().map(|it| it[0] as u32);
    let mut waves = vec![legal(subject, 0, 0)];
    if needs_whole_wave(subject.function) {
        waves.extend(
            hinted
                .chain([0, 1, 54])
                .map(|lane| legal(subject, lane % size, all)),
        );
        waves.dedup();
        return waves;
    }
    for lane in hinted.chain([0, 1, 54]).map(|lane| lane % size) {
        for exec in [0, 1 << (lane ^ 1), all, RAGGED & all, !RAGGED & all] {
            let wave = legal(subject, lane, exec);
            waves.extend((!waves.contains(&wave)).then_some(wave));
        }
    }
    waves.extend(quads(subject, problem));
    let early = waves.len().min(3);
    waves.splice(early..early, groups(subject, problem));
    waves
}

/// A lane of each quad of the full wave, since the masks of a permutation may single out one.
fn quads(subject: &Subject, problem: &Refinement) -> Vec<Lanes> {
    let size = problem.wave_size;
    let permutes = subject.function.calls_intrinsic(Intrinsic::involves_lanes);
    let lanes = (0..size / 4).map(|quad| 4 * quad + (quad + quad / 4 + 2) % 4);
    let wave = |lane| legal(subject, lane, negzero_term::mask(size));
    lanes.filter(|_| permutes).map(wave).collect()
}

/// For a function with a barrier, some work-items of a group of one wave and of a larger one.
fn groups(subject: &Subject, problem: &Refinement) -> Vec<Lanes> {
    /// The usual size of a group.
    const ITEMS: u32 = 256;
    use Intrinsic::{Barrier, BarrierWait};
    let has_barrier = subject
        .function
        .calls_intrinsic(|it| matches!(it, Barrier | BarrierWait));
    let largest = largest_group(subject.function);
    let mut sizes = vec![problem.wave_size.min(largest), ITEMS.min(largest)];
    sizes.dedup();
    let with = |items: u32| [0, items * 2 / 3].map(|item| Lanes::Group { item, items });
    sizes
        .into_iter()
        .filter(|_| has_barrier)
        .flat_map(with)
        .collect()
}
