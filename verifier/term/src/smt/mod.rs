//! Terms as SMT-LIB 2.
//!
//! The encoding means exactly what [`crate::scalar`] computes, except for the operations that
//! [`is_exact`] rejects. Those are unknown functions, so `unsat` still holds for the real ones,
//! while a model has to be replayed.

mod float;
mod printer;
mod query;
mod sort;

pub use printer::{Dialect, is_exact};
pub use query::Query;
