//! Writes a group out as terms, with one for each element that it stores.
//!
//! A path's terms describe one arbitrary work-item. Here each lane gets a copy, in which the ids are
//! constants, a load is whatever was stored there, and the IR's choices are the lane's own. What is
//! left is a [`Refinement`](crate::Refinement) over the buffers' elements.

mod compare;
mod lanes;
mod memory;
mod tape;
mod traces;
mod world;

pub use compare::{Observed, Output, Proving, Unfolded};
