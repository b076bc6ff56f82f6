//! What LLVM IR and AMDGPU instructions mean, as terms.

mod approximate;
mod boundary;
mod excuse;
mod freedom;
mod hardware;
mod inputs;
mod ir;
mod kernel;
mod machine;
mod memory;
mod observe;
mod problem;
mod subject;

pub use freedom::{Bound, Choice, Rule};
pub use inputs::ID_PREFIX;
pub use ir::format_of;
pub use machine::{Accuracy, Modelled, listing};
pub use memory::{GLOBAL, PRIVATE};
pub use problem::{Argument, Observation, Place, Problem, Step, Traced};
pub use subject::{Lowered, Subject};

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
