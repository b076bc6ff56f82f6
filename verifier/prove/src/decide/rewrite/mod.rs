//! What the prover knows of float arithmetic without asking a solver.
//!
//! The normal form takes a float apart into whether it is a NaN, its sign and its magnitude. Signs
//! and NaNs are then plain logic, so `(-a) * b` and `-(a * b)` share the one multiplier
//! `|a| * |b|`. Axioms and circuits say what an operation does when the normal form is not enough.
//! Each step is a lemma with a machine-checked proof, and is used only at the formats that
//! [`proved`] lists for it.

pub(super) mod axioms;
mod bfloat;
pub(super) mod circuits;
mod magnitudes;
mod normaliser;
mod parts;
pub(super) mod proved;
mod signs;

pub(super) use normaliser::{Normaliser, normalise};
