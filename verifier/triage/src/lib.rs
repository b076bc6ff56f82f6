//! Turns a function that a compiler gets wrong into a bug that can be filed.
//!
//! [`confirm()`] checks a reported input, [`reduce()`] makes the function small, [`explain()`]
//! finds the first wrong instruction, and [`diagnose()`] names the pass and the [`Cause`] by which
//! duplicates are grouped. [`Search`] reduces and diagnoses the failures of a whole file, [`known`]
//! matches them against a list of known bugs, and [`regression`] writes tests for them.

mod blame;
mod bug_patterns;
mod cause;
mod classify;
mod confirm;
mod diagnose;
mod explain;
mod failure;
mod input;
pub mod known;
mod message;
mod number;
mod operations;
mod reduce;
pub mod regression;
mod reproducer;
mod search;
mod setup;
mod slice;
pub mod text;
mod trace;

pub use blame::{Blame, Dump};
pub use cause::Cause;
pub use confirm::{Answer, ConfirmError, Confirmation, confirm};
pub use diagnose::{Diagnosis, diagnose, investigate};
pub use explain::{Explanation, Link, explain};
pub use failure::{Failure, Finding, Symptom};
pub use number::{NotAValue, parse_arguments};
pub use reduce::{reduce, size};
pub use reproducer::reproducer;
pub use search::{Bug, Search, Sliced, source_lines};
pub use setup::Setup;
pub use slice::slices;
pub use text::value_text;
pub use trace::Trace;
