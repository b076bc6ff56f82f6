//! Gives each slot its place in memory, reusing columns so that they stay in the cache.

use super::lower::Lowered;
use super::program::Program;
use super::slot::Slot;

#[derive(Default)]
struct Allocator {
    /// The place of each slot that is live.
    places: Vec<Option<u32>>,
    /// The places not in use, for each size.
    free: [Vec<u32>; 3],
    units: usize,
}

impl Allocator {
    fn place(&mut self, slot: &mut Slot) {
        let size = slot.size;
        slot.place = *self.places[slot.place as usize].get_or_insert_with(|| {
            self.free[size as usize].pop().unwrap_or_else(|| {
                self.units += size.units();
                (self.units - size.units()) as u32
            })
        });
    }
}

/// Works from the last call to the first: a column is taken at its last use, and is free before
/// the call that writes it. Constants and inputs have no such call, and so outlast a run.
pub(super) fn allocate(lowered: Lowered) -> Program {
    let Lowered {
        mut calls,
        mut constants,
        mut inputs,
        mut roots,
        slots,
    } = lowered;
    let mut allocator = Allocator {
        places: vec![None; slots as usize],
        ..Allocator::default()
    };
    let constant_slots = constants.iter_mut().map(|(slot, _)| slot);
    for slot in constant_slots.chain(&mut inputs).chain(&mut roots) {
        allocator.place(slot);
    }
    for call in calls.iter_mut().rev() {
        allocator.place(&mut call.result);
        for operand in call.operands_mut() {
            allocator.place(operand);
        }
        allocator.free[call.result.size as usize].push(call.result.place);
    }
    Program {
        calls,
        constants,
        inputs,
        roots,
        units: allocator.units,
    }
}
