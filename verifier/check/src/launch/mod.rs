//! Launches of kernels: their files, their verdicts, and those that are worked out from the IR.

mod arrays;
mod file;
mod infer;
mod report;
mod save;

pub use file::{Fitted, LaunchFile};
pub(crate) use infer::{is_intricate, launches_of};
pub(crate) use report::record_of;
pub use report::{Access, AccessFault, LaunchReport, WrongElement};
pub use save::{save_launch, save_outputs};
