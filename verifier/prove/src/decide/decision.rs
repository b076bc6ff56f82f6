//! What the prover is asked to do, and what it answers.

use std::ops::Range;
use std::time::Duration;

use negzero_semantics::Bound;
use serde::{Deserialize, Serialize};

use crate::Replay;
use crate::solver::Solver;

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

impl Settings {
    /// The number of the first input that is sampled.
    pub(crate) fn first_sample(&self) -> u64 {
        match self.prover {
            Prover::Sample | Prover::Screen => self.samples.start,
            Prover::Auto | Prover::Z3 | Prover::Quick => 0,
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

/// The answer to a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Verdict {
    /// For every input, the result is one that the IR allows.
    Proved,
    /// The same, where the IR asks for something that is only approximated.
    Bounded,
    /// For some input, no reading of the IR allows the result.
    Miscompile,
    /// No failing input was found, and no proof.
    Tested,
    Unsupported,
}

/// The step of the ladder that decided, cheapest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    Lift,
    Sample,
    Rewrite,
    Abstract,
    Sweep,
    BitBlast,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Self::Lift => "lift",
            Self::Sample => "sample",
            Self::Rewrite => "rewrite",
            Self::Abstract => "abstract",
            Self::Sweep => "sweep",
            Self::BitBlast => "bit-blast",
        }
    }
}

/// A verdict with what stands behind it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Decision {
    pub verdict: Verdict,
    /// The costliest step that was needed. `Sample` for `Tested`, and none for `Unsupported`.
    pub method: Option<Method>,
    /// Why it is `Tested` or `Unsupported`.
    pub reason: Option<String>,
    pub assumptions: Vec<String>,
    /// For `Bounded`.
    pub bound: Option<Bound>,
    /// For `Miscompile`.
    pub counterexample: Option<Replay>,
}
