//! Holds each way of computing a term against another, and the first of them against LLVM's.

mod apfloat;
mod cases;
mod constructors;
mod intervals;
mod numbers;
mod operations;
mod sweeps;
mod trees;
