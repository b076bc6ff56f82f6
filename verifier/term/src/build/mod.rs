//! The simplifying constructors of [`Graph`](crate::Graph).
//!
//! Each constructor folds constants and applies local identities before it makes a node. Two sides
//! that compute a value in slightly different ways then often end as the same term, and their
//! comparison folds to true. Every identity must hold for all values, since proofs rest on it.

mod arithmetic;
mod dispatch;
mod float;
mod logic;
mod slices;
