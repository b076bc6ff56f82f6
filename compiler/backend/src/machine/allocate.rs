//! Gives each virtual register a physical one, in one pass over the code. It never spills.

use negzero_isa::convention::Layout;
use negzero_isa::{Feature, Register, RegisterFile};

use super::{Code, Inst, Kind, Place};
use crate::context::Context;
use crate::{Fault, Refusal};

const FILE_SIZE: usize = 256;
/// The SGPRs that every processor has, whatever else is switched on.
const SGPRS: u16 = 88;
/// A position past the end of any function.
const NEVER: usize = usize::MAX / 2;

/// What is known of one physical register.
#[derive(Clone, Copy, Default)]
struct Occupancy {
    /// The position of the first instruction that may overwrite it.
    free_from: usize,
    /// The position at which a part of the result would like to be written to it.
    wanted_from: Option<usize>,
}

pub(crate) fn run(context: &Context, layout: &Layout, code: &mut Code) -> Result<(), Refusal> {
    let insts = code.insts.iter().enumerate();
    let mut destinations = vec![None; code.slots.len()];
    for (position, inst) in insts {
        for (from, to) in moves(inst) {
            destinations[from] = Some((to, position));
        }
    }
    let mut allocator = Allocator {
        context,
        last_uses: code.last_uses(),
        destinations,
        files: empty_files(context, layout),
        code,
    };
    allocator.reserve();
    for position in 0..allocator.code.insts.len() {
        for index in 0..allocator.code.insts[position].dsts.len() {
            allocator.assign(position, allocator.code.insts[position].dsts[index])?;
        }
    }
    Ok(())
}

/// The VGPRs and the SGPRs, with those that the function may not overwrite taken for ever.
fn empty_files(context: &Context, layout: &Layout) -> [[Occupancy; FILE_SIZE]; 2] {
    let mut files = [[Occupancy::default(); FILE_SIZE]; 2];
    // 16-bit operands of the short encodings cannot name the upper half of the VGPRs.
    let vgprs = if context.has(Feature::True16) {
        128
    } else {
        256
    };
    let beyond = [(RegisterFile::Vector, vgprs), (RegisterFile::Scalar, SGPRS)]
        .map(|(file, first)| Register::new(file, first, FILE_SIZE as u16 - first));
    let kept = layout.callee_saved.iter().chain(&layout.scratch_resource);
    for register in kept.chain(&beyond).flat_map(|run| run.dwords()) {
        if let Some(file) = file_index(register.file) {
            files[file][usize::from(register.index)].free_from = NEVER;
        }
    }
    files
}

fn file_index(file: RegisterFile) -> Option<usize> {
    [RegisterFile::Vector, RegisterFile::Scalar]
        .iter()
        .position(|&known| known == file)
}

/// The pairs of slots that cost a move unless they get the same register.
fn moves(inst: &Inst) -> impl Iterator<Item = (usize, usize)> {
    let copied = inst.srcs.iter().filter(|_| matches!(inst.kind, Kind::Copy));
    let sources = copied.map(|src| src.place).chain(inst.merge);
    let pairs = sources.zip(inst.written_slots());
    pairs.filter_map(|(from, to)| Some((from.slots().next()?, to)))
}

struct Allocator<'a> {
    context: &'a Context<'a>,
    code: &'a mut Code,
    last_uses: Vec<Option<usize>>,
    /// For each slot, the slot that it is last moved to, and the position of that move.
    destinations: Vec<Option<(usize, usize)>>,
    files: [[Occupancy; FILE_SIZE]; 2],
}

impl Allocator<'_> {
    fn occupancy(&mut self, slot: usize, register: usize) -> Option<&mut Occupancy> {
        self.files[file_index(self.code.slots[slot].file)?].get_mut(register)
    }

    /// Notes where the arguments are, and where the result will go.
    fn reserve(&mut self) {
        for (slot, definition) in self.code.definitions().into_iter().enumerate() {
            match (self.code.slots[slot].physical, definition) {
                (Some(register), None) => self.occupy(slot, register.into(), 0),
                (None, Some(position)) => {
                    let register = self.wish(slot, 3);
                    if let Some(occupancy) = register.and_then(|r| self.occupancy(slot, r)) {
                        occupancy.wanted_from.get_or_insert(position);
                    }
                }
                _ => {}
            }
        }
    }

    fn occupy(&mut self, slot: usize, register: usize, at_least_until: usize) {
        let early = usize::from(self.context.injects(Fault::RegisterReusedEarly));
        let until = self.last_uses[slot].unwrap_or(0).saturating_sub(early);
        if let Some(occupancy) = self.occupancy(slot, register) {
            occupancy.free_from = occupancy.free_from.max(until).max(at_least_until);
        }
    }

    /// The register in which a slot would save the move that it ends in.
    fn wish(&self, slot: usize, depth: u32) -> Option<usize> {
        let (to, position) = self.destinations[slot]?;
        let slots = &self.code.slots;
        if slots[to].file != slots[slot].file {
            return None;
        }
        let beside_sibling = || {
            let mut siblings = moves(&self.code.insts[position]);
            siblings.find_map(|(from, next)| {
                let register = slots[from]
                    .physical
                    .filter(|_| slots[from].file == slots[to].file)?;
                (usize::from(register) + to).checked_sub(next)
            })
        };
        let onward = || self.wish(to, depth.checked_sub(1)?);
        slots[to]
            .physical
            .map(usize::from)
            .or_else(beside_sibling)
            .or_else(onward)
    }

    fn assign(&mut self, position: usize, place: Place) -> Result<(), Refusal> {
        let Place::Slots { first, count } = place else {
            return Ok(());
        };
        if self.code.slots[first].physical.is_some() {
            return Ok(());
        }
        let base = self.choose(position, first, count).ok_or_else(|| {
            Refusal::new("a function that needs more registers than it may use without spilling")
        })?;
        for (slot, register) in place.slots().zip(base..) {
            self.code.slots[slot].physical = Some(register as u16);
            self.occupy(slot, register, position + 1);
        }
        Ok(())
    }

    fn choose(&self, position: usize, first: usize, count: usize) -> Option<usize> {
        let (inst, slots) = (&self.code.insts[position], &self.code.slots);
        let file = slots[first].file;
        let registers = &self.files[file_index(file)?];
        let alignment = match file {
            RegisterFile::Vector if count > 1 && self.context.has(Feature::AlignedVgprs) => 2,
            RegisterFile::Vector => 1,
            _ => count.next_power_of_two(),
        };
        let in_place = moves(inst)
            .filter(|&(from, to)| slots[from].file == file && (first..first + count).contains(&to));
        let mut in_place = in_place
            .filter_map(|(from, to)| usize::from(slots[from].physical?).checked_sub(to - first));
        let in_place = in_place.next();
        let is_read = |register: usize| {
            inst.read_slots().any(|slot| {
                slots[slot].file == file && slots[slot].physical == Some(register as u16)
            })
        };
        let fits = |base: usize, spare_wanted: bool| {
            // A merge that is not in place starts with a move, before the sources are read.
            let early = inst.merge.is_some() && in_place != Some(base);
            let usable = |offset: usize| {
                registers.get(base + offset).is_some_and(|occupancy| {
                    let end = self.last_uses[first + offset].unwrap_or(position);
                    let wanted = occupancy
                        .wanted_from
                        .is_some_and(|at| position < at && at < end);
                    occupancy.free_from <= position
                        && !(early && is_read(base + offset))
                        && !(wanted && spare_wanted)
                })
            };
            base.is_multiple_of(alignment) && (0..count).all(usable)
        };
        let wished =
            (0..count).find_map(|offset| self.wish(first + offset, 3)?.checked_sub(offset));
        let preferred = in_place
            .into_iter()
            .chain(wished)
            .find(|&base| fits(base, false));
        // The first word of a group that is yet to be gathered leaves room for the others.
        let gathered = self.destinations[first]
            .filter(|_| count == 1)
            .map(|(to, _)| {
                let width = slots[to].width;
                (to % width.next_power_of_two(), width)
            });
        let (offset, width) = gathered.unwrap_or((0, 1));
        let roomy = |&base: &usize| (0..width).all(|word| fits(base + word, true));
        let lowest = || (0..FILE_SIZE).step_by(width.min(2)).find(roomy);
        preferred.or_else(|| Some(lowest()? + offset))
    }
}
