//! Fuzzing campaigns for negzero.

pub mod generate;
