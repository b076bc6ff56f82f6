//! The instructions of a [`Program`](super::Program).

use super::float::FloatKernel;
use super::integer::IntegerKernel;
use crate::{Node, Op, UnknownId};

/// The size of a column's lanes. A value fills the low bits of its lane, and the rest are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Size {
    #[default]
    U16,
    U32,
    U64,
}

impl Size {
    pub fn holding(width: u32) -> Size {
        match width {
            ..=16 => Size::U16,
            17..=32 => Size::U32,
            _ => Size::U64,
        }
    }

    /// How many 16-bit columns take the same room.
    pub fn units(self) -> usize {
        1 << self as usize
    }
}

/// Evaluates `$body` with `$lane` naming the integer type of a [`Size`].
macro_rules! with_lane {
    ($size:expr, $lane:ident => $body:expr) => {
        match $size {
            $crate::batch::step::Size::U16 => {
                type $lane = u16;
                $body
            }
            $crate::batch::step::Size::U32 => {
                type $lane = u32;
                $body
            }
            $crate::batch::step::Size::U64 => {
                type $lane = u64;
                $body
            }
        }
    };
}
pub(super) use with_lane;

/// A column. Lowering numbers each one; allocation makes `place` an offset in 16-bit columns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Slot {
    pub place: u32,
    pub size: Size,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Kernel {
    Integer(IntegerKernel),
    Float(FloatKernel),
    Unknown {
        id: UnknownId,
        width: u32,
    },
    /// [`crate::scalar::apply`], lane by lane.
    Scalar {
        op: Op,
        width: u32,
        first_width: u32,
    },
}

/// A kernel with its columns. The result never shares a column with an operand.
#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub kernel: Kernel,
    pub result: Slot,
    operands: [Slot; Node::MAX_OPERANDS],
    arity: u8,
}

impl Step {
    pub fn new(kernel: Kernel, result: Slot, given: &[Slot]) -> Step {
        Step {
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
