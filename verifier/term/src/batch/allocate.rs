//! Gives each slot its place in memory, reusing columns so that they stay in the cache.

use super::Program;
use super::lower::Lowered;
use super::step::Slot;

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

/// Works from the last step to the first: a column is taken at its last use, and is free before
/// the step that writes it. Constants and inputs have no such step, and so outlast a run.
pub(super) fn allocate(lowered: Lowered) -> Program {
    let Lowered {
        mut steps,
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
    for step in steps.iter_mut().rev() {
        allocator.place(&mut step.result);
        for operand in step.operands_mut() {
            allocator.place(operand);
        }
        allocator.free[step.result.size as usize].push(step.result.place);
    }
    Program {
        steps,
        constants,
        inputs,
        roots,
        units: allocator.units,
    }
}
