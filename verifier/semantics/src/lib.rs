//! What LLVM IR and AMDGPU instructions mean, as terms.
//!
//! [`Subject::refinement`] runs an IR function and its machine code symbolically, on the same
//! unknown inputs, and gives a [`Refinement`] for the prover to decide. All of this crate is
//! trusted: a mistake here can make a wrong proof.
//!
//! There are three layers, and each imports only from those below it. On top, `subject`, `boundary`,
//! `pairing` and `observe` join the two sides. In the middle, `ir` interprets LLVM IR and `amdgpu` emulates
//! machine code, and neither imports the other. Below lies what they share: the `wave`, memory, caveats, the
//! IR's nondeterminism, the `hardware` functions that intrinsics and instructions both compute, and
//! the `formulas` by which AMD's hardware may approximate an IR operation.

mod address;
mod amdgpu;
mod boundary;
mod caveat;
mod compat;
mod denormal;
mod dialect;
mod envelope;
mod event;
mod excerpt;
mod execute;
mod exempt;
mod fact;
mod formulas;
mod freedom;
mod hardware;
mod implied;
mod inputs;
mod ir;
mod kernel;
mod launch;
mod memory;
mod observe;
mod obstacles;
mod pairing;
mod races;
mod refinement;
mod role;
mod schedule;
mod settle;
mod subject;
mod surroundings;
mod symbols;
mod trace;
mod types;
mod unsupported;
mod wave;

pub use address::AddressSpace;
pub use amdgpu::{Accuracy, Modelled, listing};
pub use caveat::{Caveat, CaveatKind};
pub use compat::{GLOBAL, ID_PREFIX, PRIVATE, Problem};
pub use envelope::{Envelope, Radius};
pub use excerpt::{Cut, Excerpt, Excerpts, Names, Shape};
pub use execute::{
    Emulation, Fault, FaultKind, Launched, Observed, Output, Proving, Stop, Touch, Unfolded,
};
pub use exempt::Exemptions;
pub use fact::{Assumed, Fact};
pub use formulas::expansions;
pub use freedom::{Bound, Choice, Rule};
pub use inputs::Argument;
pub use inputs::required_group_size;
pub use inputs::{largest_group, smallest_group};
pub use ir::needs_whole_wave;
pub use launch::{Buffer, Element, Given, Launch, Side};
pub use refinement::{Observation, Place, Refinement};
pub use role::Role;
pub use subject::{Lowered, Subject};
/// The earlier name of [`TraceEntry`].
pub use trace::TraceEntry as Step;
pub use trace::{TraceEntry, Traced};
pub use types::{format_of, scalar_types};
pub use unsupported::Unsupported;
pub use wave::{LANE, Lanes};
