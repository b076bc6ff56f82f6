//! A launch of a kernel, and what both sides need to know of it while they are lifted.
//!
//! In a launch the arguments are constants, and neither side reads shared memory itself. Each access
//! is written on a [`Tape`], and `execute` later runs the tape for every work-item.

mod description;
mod plan;
mod tape;

pub use description::{Buffer, Element, Given, Launch, Side};
pub(crate) use plan::{DISPATCH, KERNARG, Plan};
pub(crate) use tape::{Action, Operation, Order, Reach, Recorder, Tape};
