//! The values that are parked in other lanes of a VGPR or of the stack.
//!
//! Only lane 0 has real registers here. The compiler spills SGPRs into other lanes with
//! `v_writelane`, so those values are kept in a side table. A lane that is not in the table is
//! unknown.

use std::collections::BTreeMap;

use negzero_term::{Graph, Term};

use super::scalar::select_scalar;
use crate::amdgpu::interface::Location;

/// Something that has 32 bits for each lane.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::amdgpu) enum Holder {
    Register(Location),
    /// The stack, at this address.
    Stack(Term),
}

/// The values that `v_writelane` has put in lanes. Those of lane 0 are in its register or in memory
/// as well, but only here does a lane mask come back from the stack as the term that it was.
#[derive(Clone, Default)]
pub(in crate::amdgpu) struct SpillSlots {
    pub slots: BTreeMap<(Holder, u32), Term>,
}

impl SpillSlots {
    /// The lanes of `holder` that are known.
    pub fn of(&self, holder: Holder) -> Vec<(u32, Term)> {
        let slots = self.slots.range((holder, 0)..(holder, 64));
        slots.map(|(&(_, lane), &value)| (lane, value)).collect()
    }

    /// Keeps the slots that both paths know.
    pub fn join(&mut self, g: &Graph, on_other: Term, other: &SpillSlots) {
        self.slots.retain(|slot, value| {
            let theirs = other.slots.get(slot);
            theirs
                .inspect(|&&theirs| *value = select_scalar(g, on_other, theirs, *value))
                .is_some()
        });
    }
}
