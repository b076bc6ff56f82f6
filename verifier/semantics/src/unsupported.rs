//! The error for a construct that is not modelled.
//!
//! Whatever has no meaning here is refused with its line. Nothing is skipped, because a proof about
//! the rest would say nothing about the whole.

/// A construct that has no meaning here.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{construct} (line {line})")]
pub struct Unsupported {
    pub construct: String,
    pub line: u32,
}

pub(crate) const TOO_MANY_LANES: &str = "this much work across lanes";

impl Unsupported {
    /// Whether each construct is modelled, and a wave of fewer lanes may be checked.
    pub fn is_too_many_lanes(&self) -> bool {
        self.construct == TOO_MANY_LANES
    }

    pub fn new(construct: impl Into<String>, line: u32) -> Unsupported {
        Unsupported {
            construct: construct.into(),
            line,
        }
    }
}
