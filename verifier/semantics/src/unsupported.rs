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

impl Unsupported {
    pub fn new(construct: impl Into<String>, line: u32) -> Unsupported {
        Unsupported {
            construct: construct.into(),
            line,
        }
    }
}
