//! The machine's state on one path through the program.
//!
//! Besides registers, it tracks MODE, the loads that have not been waited for, and the SGPRs that
//! are spilled into other lanes. Each part knows how to merge with the same part of another path.

mod loads;
mod mode;
mod path;
mod scalar;
mod spills;

pub(super) use loads::{Counter, Ticket};
pub(super) use mode::Mode;
pub(super) use path::State;
pub(super) use spills::Holder;
