//! The instructions of a [`Program`](super::Program).

use super::kernel::Kernel;
use super::slot::{Size, Slot};
use crate::Node;

/// A kernel with its columns. The result never shares a column with an operand.
#[derive(Clone, Copy, Debug)]
pub(super) struct KernelCall {
    pub kernel: Kernel,
    pub result: Slot,
    operands: [Slot; Node::MAX_OPERANDS],
    arity: u8,
}

impl KernelCall {
    pub fn new(kernel: Kernel, result: Slot, given: &[Slot]) -> KernelCall {
        KernelCall {
            kernel,
            result,
            operands: std::array::from_fn(|at| given.get(at).copied().unwrap_or_default()),
            arity: given.len() as u8,
        }
    }

    pub fn operands(&self) -> &[Slot] {
        &self.operands[..self.arity.into()]
    }

    pub fn operands_mut(&mut self) -> &mut [Slot] {
        &mut self.operands[..self.arity.into()]
    }

    /// Roughly the time for one lane, where a 16-bit `and` takes 1.
    pub fn cost(&self) -> u64 {
        let sizes = self.operands().iter().map(|slot| slot.size);
        let units = sizes.fold(self.result.size, Size::max).units() as u64;
        match self.kernel {
            Kernel::Integer(kernel) => units * kernel.cost(),
            Kernel::Float(kernel) => units * kernel.cost(),
            Kernel::Unknown { .. } => 16,
            Kernel::Scalar { .. } => 600,
        }
    }
}
