//! Compiled terms: kernel calls in order, and the columns of their inputs and results.

use super::call::KernelCall;
use super::slot::Slot;

/// The calls that compute some terms. It does not borrow its graph, and threads can share it.
#[derive(Clone, Debug)]
pub struct Program {
    pub(super) calls: Vec<KernelCall>,
    pub(super) constants: Vec<(Slot, u64)>,
    pub(super) inputs: Vec<Slot>,
    pub(super) roots: Vec<Slot>,
    /// The size of all slots together, in 16-bit columns.
    pub(super) units: usize,
}

impl Program {
    /// The work in one lane, counted in vectorised 16-bit operations.
    pub fn cost(&self) -> u64 {
        self.calls.iter().map(KernelCall::cost).sum()
    }
}
