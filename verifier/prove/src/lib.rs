//! The refinement check of negzero.
