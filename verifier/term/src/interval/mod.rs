//! Evaluates an operation on sets of values at once: interval arithmetic on bit patterns.
//!
//! A set is a short union of unsigned ranges. That suits floats as well as integers, because the
//! floats of one sign are ordered as their patterns are, and each zero, each infinity and the NaNs
//! are ranges of their own. Every result is an *enclosure*: it holds all that the operation gives
//! on members of the operands, and may hold more.

mod float;
mod operation;
mod set;

pub use operation::apply;
pub use set::ValueSet;
