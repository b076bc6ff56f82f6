//! Loads and stores: where the bytes go.
//!
//! Scalar, flat, global, scratch, buffer and LDS instructions all become [`Access`]es, which the
//! environment serves.

use negzero_isa::{Feature, Instruction, Operand};
use negzero_term::Term;

use super::addressing::Extent;
use super::interface::{Access, Location};
use super::machine::{Machine, Outcome};
use super::modifiers::Modifiers;
use super::operand::Field;
use super::ordering::Policy;
use super::registers::{Place, Rest};
use super::row::{Lanes, Transfer};
use super::state::{Counter, Ticket};
use crate::address::Part;
use crate::event::Touch;
use crate::fact::Fact;

impl Machine<'_> {
    pub(super) fn transfer(
        &mut self,
        transfer: Transfer,
        instruction: &Instruction,
        modifiers: &mut Modifiers,
    ) -> Outcome<()> {
        let Transfer {
            family,
            stores,
            stride,
            ..
        } = transfer;
        let data = usize::from(stores) << usize::from(stride.is_some());
        let operands = self.memory_operands(instruction, family, !stores, data)?;
        let policy = Policy::read(modifiers);
        let accesses = self.accesses(Extent::of(transfer), &operands, modifiers)?;
        match operands.destination {
            Some(destination) => self.load(transfer, destination, &accesses, policy),
            None => self.store(transfer, &operands.data, &accesses, policy),
        }
    }

    /// The bytes that `data` supplies, `size` from each operand, and the registers that hold them.
    pub(super) fn read_data(
        &mut self,
        data: &[&Operand],
        size: u32,
        low: u32,
    ) -> Outcome<(Vec<Term>, Vec<Location>)> {
        let (g, mut bytes, mut locations) = (self.g, Vec::new(), Vec::new());
        for operand in data {
            locations.extend(self.vector_locations(operand, size.div_ceil(4))?);
        }
        for &location in &locations {
            let count = size.min(4);
            let dword = self.read(location, u32::MAX >> (32 - 8 * count) << low);
            bytes.extend((0..count).map(|byte| g.extract(dword, low + 8 * byte, 8)));
        }
        Ok((bytes, locations))
    }

    /// On gfx6, an instruction reads its data some time after it is issued.
    pub(super) fn lend(&mut self, data: &[Location], tickets: &[Ticket]) {
        for &ticket in tickets.iter().filter(|it| it.counter == Counter::Export) {
            for &location in data {
                self.state.outstanding.claim(location, u32::MAX, ticket);
            }
        }
    }

    /// Blocks a proof if a form with two addresses writes to one place twice.
    pub(super) fn check_distinct(&self, accesses: &[(Part, Access)]) {
        if let [(_, first), (_, second)] = accesses {
            let reason = || "which of two stores to one address wins is unconfirmed".into();
            self.block_proof(self.g.bool(first.start() == second.start()), reason);
        }
    }

    pub(super) fn store(
        &mut self,
        transfer: Transfer,
        data: &[&Operand],
        accesses: &[(Part, Access)],
        policy: Policy,
    ) -> Outcome<()> {
        let low = Field::half(transfer.lanes == Lanes::HighHalf).low;
        let (bytes, locations) = self.read_data(data, transfer.size, low)?;
        self.check_distinct(accesses);
        let tickets = self.begin_access(Touch::Store, false, accesses, policy);
        self.lend(&locations, &tickets);
        for (part, access) in accesses
            .iter()
            .filter(|it| self.g.value(it.1.guard) != Some(0))
        {
            self.environment.store(access, &bytes[part.range()])?;
        }
        Ok(())
    }

    /// What a d16 load does to the other half. With SRAM ECC, it has to write a whole register.
    fn beside_d16(&self) -> Rest {
        if self.target.has(Feature::SramEcc) {
            Rest::Zeroed
        } else if self.target.has(Feature::MayHaveSramEcc) {
            Rest::ZeroedIf(Fact::SramEcc.term(self.g))
        } else {
            Rest::Kept
        }
    }

    pub(super) fn loaded_bytes(
        &mut self,
        accesses: &[(Part, Access)],
        size: u32,
    ) -> Outcome<Vec<Term>> {
        let g = self.g;
        let mut bytes = vec![g.constant(8, 0); size as usize];
        for (part, access) in accesses.iter().filter(|it| g.value(it.1.guard) != Some(0)) {
            for (byte, new) in bytes[part.range()]
                .iter_mut()
                .zip(self.environment.load(access)?)
            {
                *byte = g.ite(part.is_taken, new, *byte);
            }
        }
        Ok(bytes)
    }

    fn load(
        &mut self,
        transfer: Transfer,
        data: &Operand,
        accesses: &[(Part, Access)],
        policy: Policy,
    ) -> Outcome<()> {
        let (g, first) = (self.g, accesses[0].1);
        let size = transfer.size << u32::from(transfer.stride.is_some());
        let locations = if first.is_scalar() {
            if let alignment @ 1.. = size.min(4).ilog2() {
                let misaligned = g.not(g.equals(g.extract(first.address, 0, alignment), 0));
                self.block_proof(misaligned, || "a scalar load may be misaligned".into());
            }
            self.spoil_vccz_by_load();
            self.scalar_locations(data, size.div_ceil(4))?
        } else {
            self.vector_locations(data, size.div_ceil(4))?
        };
        let tickets = self.begin_access(Touch::Load, true, accesses, policy);
        let bytes = self.loaded_bytes(accesses, size)?;
        let (width, rest) = match transfer.lanes {
            Lanes::Whole => (32, Rest::Zeroed),
            Lanes::LowHalf | Lanes::HighHalf => (16, self.beside_d16()),
        };
        let low = Field::half(transfer.lanes == Lanes::HighHalf).low;
        for (&location, bytes) in locations.iter().zip(bytes.chunks(4)) {
            let value = match g.join(bytes) {
                value if transfer.signed => g.sext(value, width),
                value => g.zext(value, width),
            };
            let locations = vec![location];
            self.receive(
                &Place {
                    locations,
                    low,
                    rest,
                },
                value,
                &first,
                &tickets,
            );
        }
        Ok(())
    }

    /// Writes what `access` has read to one register, which it owns until it is waited for.
    pub(super) fn receive(
        &mut self,
        place: &Place,
        value: Term,
        access: &Access,
        tickets: &[Ticket],
    ) {
        let (location, bits) = (place.locations[0], place.bits(self.g.width(value)));
        self.check_reload(location, bits, access);
        self.put(place, value);
        for &ticket in tickets.iter().filter(|it| it.counter != Counter::Export) {
            self.state.outstanding.claim(location, bits, ticket);
        }
        self.record(location.to_string(), value, None);
    }
}
