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
    /// The [`crate::work`] of a run on so many lanes.
    pub(crate) fn work(&self, lanes: u64) -> u64 {
        const COST_IN_A_UNIT: u64 = 16;
        const CALL_WORK: u64 = 15;
        self.cost().saturating_mul(lanes) / COST_IN_A_UNIT + self.calls.len() as u64 * CALL_WORK
    }

    /// The bytes that one lane takes.
    pub(crate) fn lane_bytes(&self) -> usize {
        2 * self.units
    }

    /// The work in one lane, counted in vectorised 16-bit operations.
    pub fn cost(&self) -> u64 {
        self.calls.iter().map(KernelCall::cost).sum()
    }
}
