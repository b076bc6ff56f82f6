//! What LLVM IR and AMDGPU instructions mean, as terms.

mod address;
mod approximate;
mod boundary;
mod caveat;
mod compat;
mod freedom;
mod hardware;
mod implied;
mod inputs;
mod ir;
mod kernel;
mod machine;
mod memory;
mod observe;
mod refinement;
mod role;
mod subject;
mod trace;
mod unsupported;

pub use address::AddressSpace;
pub use caveat::{Caveat, CaveatKind};
pub use compat::{GLOBAL, ID_PREFIX, PRIVATE, Problem};
pub use freedom::{Bound, Choice, Rule};
pub use ir::format_of;
pub use machine::{Accuracy, Modelled, listing};
pub use refinement::{Argument, Observation, Place, Refinement};
pub use role::Role;
pub use subject::{Lowered, Subject};
/// The earlier name of [`TraceEntry`].
pub use trace::TraceEntry as Step;
pub use trace::{TraceEntry, Traced};
pub use unsupported::Unsupported;
