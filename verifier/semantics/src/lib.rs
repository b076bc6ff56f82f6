//! What LLVM IR and AMDGPU instructions mean, as terms.

pub mod approximate;
pub mod hardware;
pub mod machine;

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
