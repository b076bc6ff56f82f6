//! Finds the pass that introduces a miscompile.
//!
//! The output of each pass is judged on the input that fails. It is wrong if it already gives the
//! wrong result, or leaves later passes free to give it. It is right if it gives a result that the
//! source allows, and forbids the wrong one. Anything else is not known, and widens the range.

mod dumps;
mod generic;
mod locate;
mod lowered;
mod omit;
mod range;
mod step;
mod trial;

pub(crate) use locate::{blame, wrong_earlier};
pub use omit::{Attribution, Omission};
pub use range::{Blame, Dump};
pub use step::{Step, StepKind};
