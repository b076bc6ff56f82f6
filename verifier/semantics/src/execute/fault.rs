//! What can be wrong with a side's accesses, whatever it computes.

use crate::launch::Side;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    LoadOutside,
    StoreOutside,
    Race,
    /// Some wave of the group does not reach a barrier.
    Barrier,
    /// Memory is written that the IR calls constant.
    ConstantWritten,
    /// A scalar load reads what the launch has stored, which its cache may not show.
    StaleScalarLoad,
    /// Any other undefined behaviour of the IR.
    Undefined,
}

/// One work-item at one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Touch {
    /// Its number within the launch.
    pub item: u32,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    pub kind: FaultKind,
    pub side: Side,
    pub touch: Touch,
    /// The earlier access of a race, or a work-item that misses the barrier.
    pub other: Option<Touch>,
    /// Such as `y[200]` or `byte 264 of LDS`. It is empty if no memory is involved.
    pub place: String,
}
