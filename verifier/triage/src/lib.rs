//! Turns a function that a compiler gets wrong into a bug that can be filed.
//!
//! [`confirm()`] checks a reported input, [`reduce()`] makes the function small, [`explain()`]
//! finds the first wrong instruction, and [`diagnose()`] names the pass and the [`Cause`] by which
//! duplicates are grouped. [`Search`] reduces and diagnoses the failures of a whole file, [`known`]
//! matches them against a list of known bugs, an [`Assessment`] makes one ready to file, and
//! [`regression`] writes tests for them.

mod assess;
mod blame;
mod cause;
mod classify;
mod code;
mod confirm;
mod convince;
mod diagnose;
mod explain;
mod failure;
mod harm;
mod input;
mod input_class;
pub mod known;
mod langref;
mod lead;
mod number;
mod operations;
mod reduce;
pub mod regression;
mod relevance;
mod reproducer;
mod search;
mod setup;
mod severity;
mod slice;
pub mod text;
mod trace;
mod unravel;

pub use assess::Assessment;
pub use blame::{Attribution, Blame, Dump, Omission, Step, StepKind};
pub use cause::Cause;
pub use confirm::{Answer, ConfirmError, Confirmation, confirm};
pub use diagnose::{Diagnosis, diagnose, investigate};
pub use explain::{Explanation, Link, explain};
pub use failure::{Failure, Finding, Symptom};
pub use input_class::InputClass;
pub use langref::BrokenRule;
pub use lead::Lead;
pub use number::{NotAValue, parse_arguments};
pub use reduce::{reduce, size};
pub use reproducer::reproducer;
pub use search::{Bug, Search, Sliced, source_lines};
pub use setup::{REPRESENTATIVE_CPUS, Setup, default_cpus};
pub use severity::{Level, Severity, Status};
pub use slice::slices;
pub use text::value_text;
pub use trace::Trace;
pub use unravel::unravel;
