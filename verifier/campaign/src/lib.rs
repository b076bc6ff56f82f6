//! Fuzzing campaigns for negzero.

mod configurations;
pub mod corpus;
mod feedback;
pub mod generate;
pub mod harness;
mod pipelines;
pub mod run;
pub mod store;

/// Re-exports from [`negzero_triage`], for programs that use these paths.
pub mod triage {
    pub use negzero_triage::{
        Answer, Blame, Cause, ConfirmError, Confirmation, Diagnosis, Dump, Explanation, Failure,
        Link, NotAValue, Setup, Symptom, Trace, confirm, diagnose, explain, investigate, known,
        parse_arguments, reduce, size, slices, value_text,
    };
}
