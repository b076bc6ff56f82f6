//! The few instructions that involve inactive lanes.
//!
//! The compiler spills SGPRs into lanes of a VGPR, and may then move that VGPR to an AGPR or to the
//! stack. The methods here keep the table of spill slots in step with those moves, and forget any
//! lane that may have been overwritten.

use negzero_isa::{Instruction, Operand};
use negzero_term::{Graph, Term, signed};

use super::interface::{Access, Location};
use super::machine::{Machine, Outcome};
use super::row::B32;
use super::state::Holder;

fn stack_dword(g: &Graph, access: &Access, at: u32) -> Holder {
    Holder::Stack(g.offset(access.address, (4 * at).into()))
}

impl Machine<'_> {
    /// Whether EXEC enables any lane but lane 0.
    pub(super) fn other_lanes_active(&self) -> Term {
        let others = self.g.extract(self.exec(), 1, self.target.wave_size() - 1);
        self.g.not(self.g.equals(others, 0))
    }

    /// Forgets the lanes of `holder` that a vector instruction may overwrite.
    pub(super) fn forget_active_lanes(&mut self, holder: Holder) {
        for (lane, _) in self.state.spills.of(holder) {
            if self.g.value(self.g.bit(self.exec(), lane)) != Some(0) {
                self.state.spills.slots.remove(&(holder, lane));
            }
        }
    }

    /// Gives `holder` those of `lanes` that EXEC surely enables.
    pub(super) fn copy_active_lanes(&mut self, holder: Holder, lanes: Vec<(u32, Term)>) {
        self.forget_active_lanes(holder);
        for (lane, value) in lanes {
            if self.g.value(self.g.bit(self.exec(), lane)) == Some(1) {
                self.state.spills.slots.insert((holder, lane), value);
            }
        }
    }

    /// Follows a store of `registers` to the stack.
    pub(super) fn store_lanes(&mut self, access: &Access, registers: &[Location]) {
        let (g, exec) = (self.g, self.exec());
        let (base, start) = g.base_and_offset(access.address);
        self.state.spills.slots.retain(|&(holder, lane), _| {
            let Holder::Stack(address) = holder else {
                return true;
            };
            let (slot_base, slot_start) = g.base_and_offset(address);
            let gap = signed(slot_start.wrapping_sub(start), 32);
            let apart = slot_base == base && !(-3..access.size.into()).contains(&gap);
            apart || g.value(g.bit(exec, lane)) == Some(0)
        });
        for (&register, at) in registers.iter().zip(0..access.size / 4) {
            let lanes = self.state.spills.of(Holder::Register(register));
            self.copy_active_lanes(stack_dword(g, access, at), lanes);
        }
    }

    /// Follows a load of `registers` from the stack.
    pub(super) fn load_lanes(&mut self, access: &Access, registers: &[Location]) {
        for (&register, at) in registers.iter().zip(0..access.size / 4) {
            let lanes = self.state.spills.of(stack_dword(self.g, access, at));
            self.copy_active_lanes(Holder::Register(register), lanes);
        }
    }

    pub(super) fn read_first_lane(&mut self, instruction: &Instruction) -> Outcome<()> {
        let [destination, source] = self.operands(instruction)?;
        let location = self.vector_locations(source, 1)?[0];
        let skipped = self
            .g
            .and(self.g.not(self.active()), self.other_lanes_active());
        self.block_proof(skipped, || "another lane is the first active one".into());
        let value = self.read(location, u32::MAX);
        self.write_scalar(destination, value)
    }

    pub(super) fn read_lane(&mut self, instruction: &Instruction) -> Outcome<()> {
        let [destination, source, lane] = self.operands(instruction)?;
        let (location, lane) = (self.vector_locations(source, 1)?[0], self.lane(lane)?);
        let own = self.read(location, u32::MAX);
        let slot = (Holder::Register(location), lane);
        match (lane, self.state.spills.slots.get(&slot)) {
            (_, Some(&spilled)) => self.write_scalar(destination, spilled),
            (0, None) => self.write_scalar(destination, own),
            _ => self.refuse("a read of another lane that is not a spill slot"),
        }
    }

    pub(super) fn write_lane(&mut self, instruction: &Instruction) -> Outcome<()> {
        let [destination, source, lane] = self.operands(instruction)?;
        let (location, lane) = (self.vector_locations(destination, 1)?[0], self.lane(lane)?);
        let value = self.read_scalar(source, B32)?;
        self.check_overwrite(location, u32::MAX);
        if lane == 0 {
            self.state.registers.insert(location, value);
        }
        let slot = (Holder::Register(location), lane);
        self.state.spills.slots.insert(slot, value);
        self.record(format!("lane {lane} of {location}"), value, None);
        Ok(())
    }

    fn lane(&mut self, operand: &Operand) -> Outcome<u32> {
        let lane = self.read_scalar(operand, B32)?;
        match self.g.value(lane) {
            Some(lane) => Ok(lane as u32 % self.target.wave_size()),
            None => self.refuse("a lane that is not constant"),
        }
    }
}
