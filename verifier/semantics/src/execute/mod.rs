//! Runs both sides of a kernel for a whole launch.
//!
//! Both sides are lifted once, in the terms of one arbitrary work-item, along the way that one
//! work-group takes. The result is a `path`, and every group that takes the same way shares it.
//!
//! A path is then run in two ways. `emulate` gives the buffers numbers, and runs the lanes of a group
//! as one batch of the vector evaluator. `unfold` leaves the buffers unknown, and writes out a term
//! for each element that is stored. Control and addresses are concrete in both, so both can `watch`
//! for races and for accesses outside a buffer.
//!
//! Groups run one after another, and the waves of a group run in step. That is one of the orders that
//! the hardware may take, and without a race every other gives the same.

mod columns;
mod emulate;
mod fault;
mod group;
mod guide;
mod launched;
mod leaf;
mod path;
mod storage;
mod survey;
mod unfold;
mod watch;

pub use emulate::Emulation;
pub use fault::{Fault, FaultKind, Touch};
pub use launched::{Launched, Stop};
pub use unfold::{Observed, Output, Proving, Unfolded};
