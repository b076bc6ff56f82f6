//! The refinement check of negzero.

pub mod sat;
#[cfg(test)]
mod testing;
