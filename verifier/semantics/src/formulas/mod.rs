//! The formulas and error bounds that are accepted for operations that AMD's hardware only
//! approximates.
//!
//! The plain reading of such an operation is its correctly rounded result. Each accepted formula
//! and each tolerance is a further choice of the IR. A proof that needs one ends as `bounded`, and
//! a counterexample must escape them all.
//!
//! The IR side sees only [`Formulas`]. It passes in the operands, and gets back a term that ranges
//! over the accepted results. It then applies its own rules for poison, NaNs and flushing.

mod context;
mod division;
mod elementary;
mod expansion;
mod power;
mod sequences;

pub(crate) use context::Formulas;
pub use expansion::expansions;
