//! Bit-vector and float terms: the one language in which IR and machine code get their meaning.
//!
//! Every term is a bit-vector of 1 to 64 bits. A float is its bit pattern, and a truth value is
//! one bit. Float arithmetic is IEEE 754 with gradual underflow, and gives [`Format::nan`] for
//! every NaN result: flushing and NaN payloads are built around it, by whoever needs them.

pub mod batch;
mod build;
pub mod circuit;
mod format;
mod graph;
mod op;
pub mod scalar;
pub mod smt;
mod softfloat;
pub mod sweep;

pub use format::{Format, Rounding};
pub use graph::{Graph, Kind, Node, Term, Unknown, UnknownId};
pub use op::{Class, Elementary, FloatOp, Op};

/// The value whose low `width` bits are set.
pub const fn mask(width: u32) -> u64 {
    if width >= 64 {
        u64::MAX
    } else {
        (1 << width) - 1
    }
}

/// The low `width` bits of `value`, read as two's complement.
pub const fn signed(value: u64, width: u32) -> i64 {
    ((value << (64 - width)) as i64) >> (64 - width)
}
