//! What the prover is asked to do.

use std::ops::Range;
use std::time::Duration;

use super::solver::Solver;

/// How hard to try, and with what.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    pub prover: Prover,
    /// A backstop for one check. The ladder's own budgets do not depend on time.
    pub timeout: Duration,
    /// What the last step hands its queries to.
    pub solver: Solver,
    /// The numbers of the sampled inputs that [`Prover::Sample`] and [`Prover::Screen`] try. The
    /// other provers start at 0.
    pub samples: Range<u64>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            prover: Prover::Auto,
            timeout: Duration::from_secs(10),
            solver: Solver::default(),
            samples: 0..1024,
        }
    }
}

/// Which steps of the ladder are used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Prover {
    /// All of them.
    #[default]
    Auto,
    /// The plain encoding, straight to the solver: the baseline, and a second opinion.
    Z3,
    /// Emulation on sampled inputs. It finds miscompiles, and all else is `tested`.
    Sample,
    /// The same for a fuzzer: it gives up on an input that takes long to judge, and so may miss
    /// a miscompile that `Sample` finds.
    Screen,
    /// Everything but long sweeps and the solver, for fuzzing.
    Quick,
}
