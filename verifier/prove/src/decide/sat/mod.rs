//! A bit-blaster for the small queries that cost less to solve than Z3 costs to start.
//!
//! Plain bit-vector operations, float classes and float comparisons become gates. Every other
//! node is *opaque*: its bits are free and its operands are not visited. `Unsat` therefore holds
//! for the real operations too, while a model may be spurious until the caller has asserted
//! enough about the opaque nodes.

mod clauses;
mod dimacs;
mod gates;
mod incremental;
mod merge;
pub(crate) mod miter;
pub(crate) mod patterns;
#[cfg(test)]
mod tests;
mod words;

pub use clauses::Outcome;
pub use incremental::Sat;
