//! Test-case reduction that stays on the same bug.
//!
//! Every edit is first checked on the input that failed: a value that is cut out becomes an
//! argument with the value that it had. That keeps rare counterexamples, and keeps out bugs that
//! need other inputs. A new input is searched for only when nothing more can be removed, and it
//! must give the same kind of mismatch. All the candidates of a round are compiled in one module.

mod edit;
mod flow;
mod propose;
mod reducer;
mod retype;
mod test_case;

pub(crate) use reducer::Reducer;
pub use reducer::reduce;
pub use test_case::size;
