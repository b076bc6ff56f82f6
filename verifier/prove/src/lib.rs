//! The refinement check of negzero.

pub mod sat;
pub mod solver;
#[cfg(test)]
mod testing;
