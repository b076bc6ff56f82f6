//! Runs an instruction that computes values from registers and constants.
//!
//! The operands and modifiers are decoded first, then the sources are read, and then the row's
//! meaning is applied. Every row goes through these same steps, so a row states only its own
//! arithmetic.

mod compute;
mod decode;
mod dot;
mod sources;
