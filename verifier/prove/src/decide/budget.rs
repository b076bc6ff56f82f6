//! How much work each step of the ladder may do, and which steps each [`Prover`] takes.
//!
//! Budgets count work and not time, so a verdict does not depend on the machine. No number here
//! bears on soundness: a step that runs out answers "unknown".

use negzero_term::batch::LANES;

use super::settings::{Prover, Settings};

/// Lanes sampled before any proof is tried, when the quick steps fail, and before the costly steps.
const FIRST_SAMPLES: u64 = LANES as u64;
pub(super) const MORE_SAMPLES: u64 = 4 * LANES as u64;
const DEEP_SAMPLES: u64 = 128 * LANES as u64;
/// Lanes times terms, for the sampling that follows a failed proof. It gives a few operations the
/// hundreds of thousands of inputs that a double rounding may take to show.
const LAST_SAMPLING_WORK: u64 = 1 << 26;
/// How many inputs of one obligation may call for a new reading, or be left open.
pub(super) const MOST_ROUNDS: u32 = 40;
/// A sweep of so few bits comes before any circuit, whatever one lane costs.
pub(super) const FEW_BITS: u32 = 20;
/// Sweeps, in vectorised operations: one that is cheaper than a circuit, and the longest.
pub(super) const SHORT_SWEEP: u64 = 1 << 27;
pub(super) const LONG_SWEEP: u64 = 1 << 38;
/// SAT conflicts without circuits, with them at first, and with them in the end.
pub(super) const ABSTRACT_CONFLICTS: u64 = 1_500;
pub(super) const QUICK_CONFLICTS: u64 = 8_000;
pub(super) const FULL_CONFLICTS: u64 = 40_000;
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
/// Z3's work for one query.
pub(super) const SOLVER_WORK: u32 = 2_000_000;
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

/// One pass over the obligations that are still open.
#[derive(Clone, Copy)]
pub(super) enum Stage {
    /// Samples until so many lanes have been tried.
    Sample(u64),
    /// Samples until the lanes that were tried, times the terms of the check, come to so much.
    SampleWithin(u64),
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
        Settings {
            prover,
            samples: settings.samples.start..settings.samples.start + samples,
            ..settings.clone()
        }
    }

    /// The table of budgets. No other code asks which prover was chosen.
    pub fn of(settings: &Settings) -> Budget {
        use Effort::{Full, Minimal, Quick};
        use Stage::{Ordinary, Prove, Sample, SampleWithin};

        let auto = Budget {
            stages: vec![
                Sample(FIRST_SAMPLES),
                Prove(Quick),
                Ordinary,
                Sample(DEEP_SAMPLES),
                Prove(Full),
                SampleWithin(LAST_SAMPLING_WORK),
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
            matches_parts: settings.prover == Prover::Auto,
        };
        let samples = &settings.samples;
        let sample = Budget {
            stages: vec![Sample(samples.end.saturating_sub(samples.start))],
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
                    Sample(FIRST_SAMPLES),
                    Prove(Quick),
                    Ordinary,
                    Sample(MORE_SAMPLES),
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
