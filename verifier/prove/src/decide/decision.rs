//! What the prover answers.

use negzero_semantics::Bound;
use serde::{Deserialize, Serialize};

use crate::witness::Replay;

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
    /// For `Tested`: an input on which the results differ, and which could not be judged.
    pub unjudged: Option<Replay>,
}
