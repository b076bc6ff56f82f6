//! The machine's state on one path through the program.
//!
//! Besides registers, it tracks MODE and the loads that have not been waited for. Each part knows how to merge with the same part of another path.

mod loads;
mod mode;
mod path;

pub(super) use loads::{Counter, Outstanding, Owned, PendingCopy, Ticket};
pub(super) use mode::Mode;
pub(super) use path::State;
