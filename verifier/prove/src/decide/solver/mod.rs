//! Asks an SMT solver whether a one-bit term can be set.
//!
//! Whatever goes wrong on the way, from a parse error to a crash, is [`Answer::Unknown`].

mod answer;
mod backend;
mod dump;
mod external;
mod linked;
mod process;
#[cfg(test)]
mod tests;
pub(crate) mod theory;
mod worker;

use answer::Reply;
pub use answer::{Answer, Budget, Reason};
pub use backend::Solver;
pub(crate) use dump::Dump;
pub use worker::serve;
