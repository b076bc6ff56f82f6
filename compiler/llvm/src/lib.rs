//! LLVM as negzero meets it: its tools as processes, and its tests as text.

mod flags;
mod message;
mod narrow;
pub mod recorded;
mod run_line;
mod toolchain;

pub use flags::{Flags, FlagsError};
pub use message::{error_signature, is_hang, is_same_error};
pub use narrow::Compiled;
pub use negzero_process::ProcessGroup;
pub use run_line::{Pipeline, RunKind, RunLine, Stage, run_lines};
pub use toolchain::{Tool, ToolError, Toolchain};
