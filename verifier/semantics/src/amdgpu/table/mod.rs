//! Every modelled instruction, by family.
//!
//! A row gives a mnemonic, the chips that have it, its operand types and its meaning. An
//! instruction without a row is refused. Adding an instruction takes a row and a test.

mod atomic;
mod builder;
pub(super) mod chips;
mod compare;
mod control;
mod convert;
mod dot;
mod extremes;
mod float;
mod integer;
mod lanes;
mod logic;
mod lookup;
mod memory;
mod mix;
mod narrow;
mod scalar;
mod texel;

pub use builder::Accuracy;
pub(crate) use lookup::has_instruction;
pub use lookup::{Modelled, listing};
pub(super) use lookup::{action_of, find, is_known};
