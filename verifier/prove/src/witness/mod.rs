//! One input in the form that users see: its bits, and what both sides do with it.

mod bits;
mod input;
mod replay;
mod stored;

pub use bits::{Bits, NotBits};
pub use input::{ReplayError, Witness};
pub use replay::{Allowed, Difference, Mismatch, Named, Replay, Scalar, emulate};
pub(crate) use replay::{Judgement, all_terms};
