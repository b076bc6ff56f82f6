//! Bit-vector and float terms: the one language in which IR and machine code get their meaning.
//!
//! Every term is a bit-vector of 1 to 64 bits. A float is its bit pattern, and a truth value is
//! one bit. Float arithmetic is IEEE 754 with gradual underflow, and gives [`Format::nan`] for
//! every NaN result: flushing and NaN payloads are built around it, by whoever needs them.

mod apply;
pub mod batch;
mod build;
pub mod circuit;
mod dot;
mod format;
mod graph;
pub mod interval;
mod narrow;
mod node;
mod op;
mod predicate;
pub mod scalar;
pub mod smt;
mod softfloat;
pub mod sweep;
mod word;
pub mod work;

pub use dot::{Dot, Factor, Step};
pub use format::{Format, Rounding};
pub use graph::{Graph, Kind, Unknown};
pub use narrow::{NarrowFormat, Specials};
pub use node::{Node, Term};
pub use op::{Class, Elementary, FloatOp, Op, UnknownId};
pub use predicate::Predicate;
pub use word::{mask, signed};
