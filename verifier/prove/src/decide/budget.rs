//! How much of the ladder each prover climbs.

use negzero_term::batch::LANES;

use crate::search::Effort;
use crate::{Prover, Settings};

/// Lanes sampled before any proof is tried, when the quick steps fail, and before the costly steps.
const FIRST_SAMPLES: u64 = LANES as u64;
pub(super) const MORE_SAMPLES: u64 = 4 * LANES as u64;
const DEEP_SAMPLES: u64 = 128 * LANES as u64;
/// How many inputs of one group may call for a new reading, or be left open.
pub(super) const MOST_ROUNDS: u32 = 40;

pub(super) struct Budget {
    /// The lanes to have sampled, and the effort at a proof after that.
    pub stages: Vec<(u64, Option<Effort>)>,
    /// Without it no solver is asked for a reading, or to show that a function is vacuous.
    pub is_thorough: bool,
    /// The rounds that an input counts for if no reading so far allows it.
    pub mending_rounds: u32,
    /// The further rounds if no nearby reading does, since it then costs calls of a solver.
    pub judging_rounds: u32,
}

impl Budget {
    pub fn of(settings: &Settings) -> Budget {
        let thorough = |stages: &[(u64, Option<Effort>)]| Budget {
            stages: stages.to_vec(),
            is_thorough: true,
            mending_rounds: 1,
            judging_rounds: 2,
        };
        let only_samples = [(
            settings.samples.end.saturating_sub(settings.samples.start),
            None,
        )];
        let quick = (0, Some(Effort::Quick));
        match settings.prover {
            Prover::Auto => thorough(&[
                (FIRST_SAMPLES, None),
                quick,
                (DEEP_SAMPLES, None),
                (0, Some(Effort::Full)),
            ]),
            Prover::Z3 => thorough(&[(0, Some(Effort::Full))]),
            Prover::Quick => thorough(&[(FIRST_SAMPLES, None), quick, (MORE_SAMPLES, None)]),
            Prover::Sample => thorough(&only_samples),
            Prover::Screen => Budget {
                stages: only_samples.to_vec(),
                is_thorough: false,
                mending_rounds: MOST_ROUNDS / 8,
                judging_rounds: MOST_ROUNDS / 2,
            },
        }
    }
}
