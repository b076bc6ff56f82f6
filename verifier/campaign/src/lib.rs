//! Fuzzing campaigns for negzero.

mod configurations;
pub mod generate;
pub mod harness;
mod reproducer;
pub mod run;
pub mod store;
pub mod triage;
