//! How much work each step of the ladder may do, and which steps each [`Prover`] takes.
//!
//! Budgets count work and not time, so a verdict does not depend on the machine. Those in
//! milliseconds are for the default timeout, and grow with a longer one. No number here bears on
//! soundness: a step that runs out answers "unknown".

use negzero_term::batch::LANES;
use negzero_term::work::MILLISECOND;

use super::settings::{Prover, Settings};

/// Following both sides: for any function, and more for each instruction.
pub(super) const LIFT_WORK: u64 = 150 * MILLISECOND;
pub(super) const LIFT_WORK_OF_AN_INSTRUCTION: u64 = MILLISECOND / 5;
/// One goal with the quick steps, and with all of them.
pub(super) const QUICK_WORK: u64 = 30 * MILLISECOND;
pub(super) const FULL_WORK: u64 = 300 * MILLISECOND;
/// The same for a goal like a division of integers: it has one, or multiplies integers and floats,
/// or many integers. A goal with a transcendental function gets as little.
pub(super) const MIXED_GOAL_WORK: u64 = 50 * MILLISECOND;
pub(super) const MANY_MULTIPLIERS: usize = 6;
/// The same for a goal of at most [`FEW_TERMS`] and no multiplier, which often yields in the end.
pub(super) const SMALL_GOAL_WORK: u64 = 900 * MILLISECOND;
pub(super) const FEW_TERMS: usize = 500;
/// The most input bits that a goal is split on.
pub(super) const MOST_SPLIT_BITS: u32 = 8;
/// Circuits for arithmetic where the goal has a sum of doubles, which seldom yields.
pub(super) const DOUBLE_SUM_WORK: u64 = 60 * MILLISECOND;
/// A sweep is sure to end with an answer, so it may take longer than any search.
pub(super) const LONG_SWEEP_WORK: u64 = 4_000 * MILLISECOND;
/// A larger goal would spend its budget on being read, and is not started. These grow with the
/// timeout too.
pub(super) const MOST_TERMS_OF_A_QUICK_GOAL: u64 = 15_000;
pub(super) const MOST_TERMS_OF_A_GOAL: u64 = 40_000;
/// The rounds of one obligation that end in a new reading, and not in a proof.
pub(super) const ROUNDS_WORK: u64 = 150 * MILLISECOND;
/// The judging of one input begins no further goal after so much.
pub(super) const JUDGING_WORK: u64 = 100 * MILLISECOND;
/// The first sampling of an obligation, and each later stage of sampling for all of them.
const FIRST_SAMPLING_WORK: u64 = 60 * MILLISECOND;
const LATER_SAMPLING_WORK: u64 = 10 * MILLISECOND;
pub(super) const LEAST_SAMPLING_WORK: u64 = MILLISECOND;
/// The parts of a function that are not proved, since the last sequence was matched.
pub(super) const FAILED_PARTS_WORK: u64 = 450 * MILLISECOND;
/// Runs of a loop to its end: one, and all.
pub(super) const CONCRETE_RUN_WORK: u64 = 20 * MILLISECOND;
pub(super) const CONCRETE_RUNS_WORK: u64 = 80 * MILLISECOND;
/// The search of one further wave. No more are begun after so much in all, with a hint of a
/// difference and without one.
pub(super) const WAVE_WORK: u64 = 30 * MILLISECOND;
pub(super) const HINTED_WAVES_WORK: u64 = 250 * MILLISECOND;
pub(super) const WAVES_WORK: u64 = 60 * MILLISECOND;
/// The launches that are worked out for a kernel which a proof for all launches should suit.
pub const SMALL_LAUNCHES_WORK: u64 = 150 * MILLISECOND;
/// A stage of proving, once it can only find a counterexample.
pub(super) const HUNTING_WORK: u64 = 30 * MILLISECOND;
/// After so many obligations that the quick steps leave open, the others wait for the costly ones.
pub(super) const MOST_QUICK_FAILURES: usize = 2;
/// Lanes sampled before any proof is tried, when the quick steps fail, and before the costly steps.
const FIRST_SAMPLES: u64 = LANES as u64;
pub(super) const MORE_SAMPLES: u64 = 4 * LANES as u64;
const DEEP_SAMPLES: u64 = 128 * LANES as u64;
/// After a failed proof, a few operations get the hundreds of thousands of inputs that a double
/// rounding may take to show.
const LAST_SAMPLES: u64 = 1 << 19;
/// How many inputs of one obligation may call for a new reading, or be left open.
pub(super) const MOST_ROUNDS: u32 = 40;
/// A sweep of so few bits comes before any circuit, whatever one lane costs.
pub(super) const FEW_BITS: u32 = 20;
/// The most vectorised operations of a sweep that is cheaper than a circuit.
pub(super) const SHORT_SWEEP: u64 = 1 << 27;
/// SAT conflicts without circuits, and with those of conversions.
pub(super) const ABSTRACT_CONFLICTS: u64 = 1_500;
pub(super) const QUICK_CONFLICTS: u64 = 8_000;
/// All that [`Effort::Minimal`] spends on one goal, and the most float operations that it takes.
pub(super) const MINIMAL_SWEEP: u64 = 1 << 17;
pub(super) const MINIMAL_CONFLICTS: u64 = 100;
pub(super) const MINIMAL_OPERATIONS: usize = 8;
/// About as many terms as the semantics writes out for one wave before it gives up.
pub(super) const MOST_TERMS_OF_A_WAVE: usize = 500_000;
/// For a proof by parts: the most terms of one part, and how many readings and partners are tried
/// for one float.
pub(super) const MOST_PART_TERMS: usize = 1_500;
pub(super) const MOST_READINGS_OF_A_PART: usize = 32;
pub(super) const MOST_PARTNERS: usize = 3;
/// The most terms of a launch's outputs that the whole ladder is climbed for.
pub(super) const MOST_TERMS_OF_A_CLIMB: usize = 6_000;
/// The most float operations of such outputs that the costly steps are tried on.
pub(super) const MOST_OPERATIONS_FOR_A_SOLVER: usize = 6;
/// After so many shapes of outputs without a proof, a launch's other outputs are not tried.
pub(super) const MOST_FAILED_SHAPES: usize = 3;
/// Of the outputs that differ in one run, how many are enclosed, and how many a solver judges.
pub(super) const MOST_ENCLOSED_OUTPUTS: usize = 256;
pub(super) const MOST_JUDGED_OUTPUTS: usize = 3;
/// After one fill of each kind: how many more are run, on how many work-items in all, and how many
/// of those runs are judged.
pub(super) const MORE_FILLS: u64 = 256;
pub(super) const MORE_ITEMS: u64 = 1 << 16;
pub(super) const MOST_JUDGED_RUNS: usize = 12;
/// For an enclosure by cases: the most values of one float, and how many terms are enclosed in all.
pub(super) const MOST_CASES_OF_A_FLOAT: usize = 64;
pub(super) const MOST_STEPS_BY_CASES: usize = 400_000;
/// What one step of Z3's own count is worth, and the fewest that it is started for.
pub(super) const SOLVER_STEP_WORK: u64 = 1_000;
pub(super) const FEWEST_SOLVER_STEPS: u64 = 100_000;
/// The partial products above which bit-blasting is not worth starting: two f32 multipliers.
pub(super) const MOST_PARTIAL_PRODUCTS: u32 = 1_200;

/// How hard one goal is tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Effort {
    /// Only what takes a fraction of a millisecond.
    Minimal,
    /// Only what takes milliseconds.
    Quick,
    Full,
}

/// When a proof by parts is tried.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Turn {
    /// For a long sequence around an approximate instruction, which nothing else proves.
    First,
    BeforeSolvers,
    /// For 16-bit floats, where a sweep may prove what parts would only bound.
    Last,
}

/// One pass over the obligations that are still open.
#[derive(Clone, Copy)]
pub(super) enum Stage {
    /// Samples until so many lanes have been tried, with so much work for each obligation.
    Sample(u64, u64),
    /// The same, where the obligations share the work.
    SampleMore(u64, u64),
    /// Tries a proof by parts, if this is the turn that suits the check. The first turn comes
    /// before any stage.
    Parts(Turn),
    /// Tries ordinary inputs, unless a difference has called for that already.
    Ordinary,
    Prove(Effort),
}

/// What one [`Prover`] does.
pub(super) struct Budget {
    pub stages: Vec<Stage>,
    /// The number of the first input that is sampled.
    pub first_sample: u64,
    /// The cap on the effort for any goal.
    pub most_effort: Effort,
    /// Whether goals go straight to the solver, as they are.
    pub solver_only: bool,
    /// Without it no solver is asked for a reading, or to show that a function is vacuous.
    pub is_thorough: bool,
    /// How many of the ordinary inputs on which the results differ most are enclosed.
    pub enclosures: usize,
    /// The rounds that an input counts for if no reading so far allows it.
    pub reading_rounds: u32,
    /// The further rounds if no nearby reading does, since it then costs calls of a solver.
    pub judging_rounds: u32,
    /// On how many small inputs loops are run to their ends, where they outrun the proof.
    pub concrete_runs: u64,
    /// How many terms the waves of several lanes that are searched may have in all.
    pub wave_terms: usize,
    /// Whether it goes on looking for a counterexample once there can be no proof.
    pub hunts: bool,
    /// Whether a proof by parts is tried where the ladder finds none.
    pub matches_parts: bool,
}

impl Budget {
    /// The settings for a wave that is only searched for a counterexample, as one of many. Only the
    /// `plainest` are worth a solver.
    pub fn for_further_waves(settings: &Settings, plainest: bool) -> Settings {
        let (prover, samples) = match settings.prover {
            Prover::Screen => (Prover::Screen, FIRST_SAMPLES),
            Prover::Auto if plainest => (Prover::Quick, MORE_SAMPLES),
            _ => (Prover::Sample, MORE_SAMPLES),
        };
        let mut further = settings.clone().with_prover(prover);
        further.samples.end = further.samples.start + samples;
        further
    }

    /// The same, for a claim that is of use only if it is proved.
    pub fn for_proof_alone(mut self) -> Budget {
        let is_hunt = |it: &Stage| !matches!(it, Stage::Prove(_) | Stage::Sample(FIRST_SAMPLES, _));
        self.stages.retain(|it| !is_hunt(it));
        Budget {
            hunts: false,
            enclosures: 0,
            ..self
        }
    }

    /// The table of budgets. No other code asks which prover was chosen.
    pub fn of(settings: &Settings) -> Budget {
        use Effort::{Full, Minimal, Quick};
        use Stage::{Ordinary, Parts, Prove, Sample, SampleMore};

        let auto = Budget {
            stages: vec![
                Sample(FIRST_SAMPLES, FIRST_SAMPLING_WORK),
                Prove(Quick),
                Ordinary,
                SampleMore(DEEP_SAMPLES, LATER_SAMPLING_WORK),
                Parts(Turn::BeforeSolvers),
                Prove(Full),
                Parts(Turn::Last),
                SampleMore(LAST_SAMPLES, LATER_SAMPLING_WORK),
            ],
            first_sample: 0,
            most_effort: Full,
            solver_only: false,
            is_thorough: true,
            enclosures: 12,
            reading_rounds: 1,
            judging_rounds: 2,
            concrete_runs: 12,
            wave_terms: 4_000_000,
            hunts: true,
            matches_parts: settings.prover == Prover::Auto,
        };
        let samples = &settings.samples;
        let sample = Budget {
            stages: vec![Sample(samples.end.saturating_sub(samples.start), u64::MAX)],
            first_sample: samples.start,
            most_effort: Quick,
            ..auto
        };
        match settings.prover {
            Prover::Auto => auto,
            Prover::Z3 => Budget {
                stages: vec![Prove(Full)],
                solver_only: true,
                enclosures: 0,
                ..auto
            },
            Prover::Quick => Budget {
                stages: vec![
                    Sample(FIRST_SAMPLES, FIRST_SAMPLING_WORK),
                    Prove(Quick),
                    Ordinary,
                    Sample(MORE_SAMPLES, FIRST_SAMPLING_WORK),
                ],
                most_effort: Quick,
                ..auto
            },
            Prover::Sample => sample,
            Prover::Screen => Budget {
                most_effort: Minimal,
                is_thorough: false,
                enclosures: 2,
                reading_rounds: MOST_ROUNDS / 8,
                judging_rounds: MOST_ROUNDS / 2,
                concrete_runs: 3,
                wave_terms: 60_000,
                ..sample
            },
        }
    }
}
