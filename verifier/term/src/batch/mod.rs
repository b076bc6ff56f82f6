//! Evaluates terms on many inputs at once: one operation at a time, over a whole batch of lanes.
//!
//! Terms are compiled to a straight-line [`Program`] of kernel calls, each a simple loop over
//! columns of values. Results are bit for bit those of [`crate::scalar`]. Host arithmetic is used
//! only in the default float environment, which Rust guarantees and [`Evaluator`] checks; nothing
//! here changes it.

mod allocate;
mod call;
mod compile;
mod evaluator;
mod float;
mod frame;
mod half;
mod integer;
mod kernel;
mod lower;
mod lower_float;
mod program;
mod slot;

pub use evaluator::{Evaluator, LANES, Oracle};
pub use program::Program;
