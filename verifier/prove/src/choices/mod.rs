//! Guesses: inputs that tend to show bugs, and values for the IR's choices.
//!
//! Nothing here is trusted. A proof needs only some choice that matches, and checks the one that it
//! is handed on every input. A counterexample has every choice ruled out without asking here. So a
//! bad guess costs time, and cannot change a verdict into a false one.

mod contents;
mod counterparts;
mod follow;
mod ordinary;
mod partners;
mod propagate;
mod random;
mod readings;
mod sample;
mod small;

pub(crate) use contents::{FILLS, Integers, contents};
pub(crate) use ordinary::suspects;
pub(crate) use partners::{Partners, Refined, refined, results};
pub(crate) use propagate::{guess, guessing_off};
pub(crate) use random::SplitMix;
pub(crate) use readings::Readings;
pub use sample::FIRST_ORDINARY_SAMPLE;
pub(crate) use sample::Sampler;
pub(crate) use small::small_inputs;
