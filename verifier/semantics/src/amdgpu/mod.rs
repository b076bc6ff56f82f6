//! A symbolic emulator for an AMDGPU wave, in the terms of one arbitrary lane.
//!
//! Each instruction's meaning is written once, as terms, in the rows of `table`. Constructors fold
//! constants, so with constant inputs this is a concrete emulator too. `docs/machine-model.md` says
//! what is modelled and what is not.

mod addressing;
mod alu;
mod atomic;
mod banks;
mod blocks;
mod calls;
mod constant;
mod convert;
mod copy;
mod dpp;
mod errata;
mod flow;
mod hazards;
mod interface;
mod lanes;
mod machine;
mod matrix;
mod memory;
mod mode;
mod modifiers;
mod operand;
mod operation;
mod ordering;
mod registers;
mod relative;
mod result;
mod roles;
mod row;
mod state;
mod step;
mod table;
#[cfg(test)]
mod tests;
mod texel;
mod waits;

pub(crate) use flow::emulate;
pub(crate) use interface::{
    Access, CallSite, Ending, Environment, Executed, Exit, Location, Meeting, RegisterAccess,
    Returned, Route, StackBase,
};
pub(crate) use operand::reads_apertures;
pub(crate) use table::has_instruction;
pub use table::{Accuracy, Modelled, listing};
