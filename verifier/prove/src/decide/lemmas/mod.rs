//! The proofs of what the prover takes for granted about float arithmetic.
//!
//! They are not run during a check. `cargo test` runs the quick ones, and `negzero lemmas --all`
//! the rest.

mod cases;
mod catalogue;
mod circuits;
mod claims;
mod enumerate;
mod proof;
mod structure;
#[cfg(test)]
mod tests;

pub use catalogue::*;
pub use proof::{Failure, Lemma, Method};
