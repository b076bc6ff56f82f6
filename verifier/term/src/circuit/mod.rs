//! Float operations as small circuits of plain bit-vector operations, for a SAT solver.
//!
//! An arithmetic circuit unpacks its operands, computes enough bits of the result to round it, and
//! packs it again. It must give exactly what [`crate::scalar`] does, since a proof about the
//! circuit is taken as a proof about the operation.

mod arithmetic;
mod bits;
mod convert;
mod expand;
mod fields;
mod number;

pub use expand::expand;
