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

const TOO_MUCH_WORK: &str = "so long a run without a longer --timeout";

impl Unsupported {
    /// Fails once this thread's work or time has run out. What was built since then means nothing.
    pub(crate) fn if_out_of_work(line: u32) -> Result<(), Unsupported> {
        match negzero_term::work::is_over() {
            true => Err(Unsupported::new(TOO_MUCH_WORK, line)),
            false => Ok(()),
        }
    }

    /// Whether each construct so far was modelled, and only the work or the time ran out.
    pub fn is_too_much_work(&self) -> bool {
        self.construct == TOO_MUCH_WORK
    }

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
