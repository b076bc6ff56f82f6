//! Loads into LDS, and transposing loads from it.

use negzero_isa::{Generation, Instruction};
use negzero_term::Kind;

use super::addressing::{Extent, Operands};
use super::interface::{Access, Location, Route};
use super::machine::{Machine, Outcome};
use super::modifiers::Modifiers;
use super::ordering::Policy;
use super::registers::Place;
use super::row::Transfer;
use super::state::{Counter, PendingCopy, Ticket};
use crate::address::AddressSpace;
use crate::event::Touch;
use crate::hardware::conversion::words;
use crate::hardware::{copy, matrix};
use crate::role;

impl Machine<'_> {
    pub(super) fn copy_to_local(
        &mut self,
        transfer: Transfer,
        instruction: &Instruction,
        modifiers: &mut Modifiers,
    ) -> Outcome<()> {
        let (g, is_async) = (self.g, instruction.mnemonic.contains("async"));
        let has_form = is_async
            || self.target.generation() < Generation::Gfx11 && !transfer.stores && !transfer.signed;
        let Some((own, address)) = instruction
            .operands
            .split_at_checked(is_async.into())
            .filter(|_| has_form)
        else {
            return self.refuse("this load into LDS");
        };
        instruction
            .operands
            .iter()
            .try_for_each(|it| self.require_plain(it))?;
        let (start, size) = match own {
            [own] => (self.read_vector(own, 1)?, transfer.size),
            _ => {
                let base = self.read(Location::M0, u32::MAX);
                (
                    copy::lane_address(g, self.wave, base, transfer.size),
                    copy::written_size(transfer.size),
                )
            }
        };
        let start = g.offset(
            start,
            Modifiers::of(instruction)
                .integer("offset", |_| true)
                .unwrap_or(0),
        );
        let is_made = g.not(copy::is_dropped(g, start));
        let (policy, operands) = (Policy::read(modifiers), Operands::of_address(address));
        let mut accesses = self.accesses(Extent::of(transfer), &operands, modifiers)?;
        accesses
            .iter_mut()
            .for_each(|it| it.1.guard = g.and(it.1.guard, is_made));
        let ticket = match is_async {
            true => Ticket {
                counter: Counter::Async,
                in_order: true,
            },
            false => self.begin_access(Touch::Load, true, &accesses, policy)[0],
        };
        if is_async {
            self.state.outstanding.issue(ticket);
        }
        let mut bytes = self.loaded_bytes(&accesses, transfer.size)?;
        bytes.resize(size as usize, g.constant(8, 0));
        let access = Access {
            space: AddressSpace::Local,
            address: start,
            size,
            guard: self.wave.unless_never(g.and(self.lane_guard(), is_made)),
            generic: false,
            route: Route::Segment,
            stack_base: None,
            line: self.line,
        };
        if g.value(access.guard) != Some(0) {
            let garbage = role::per_lane(
                g,
                g.fresh("LDS before the wait for a load into it", Kind::Input, 8),
            );
            self.environment
                .store(&access, &vec![garbage; size as usize])?;
            self.state.outstanding.start_copy(
                PendingCopy {
                    number: self.steps,
                    access,
                    bytes,
                },
                ticket,
            );
        }
        Ok(())
    }

    /// Stores the data of each load into LDS that has been waited for.
    pub(super) fn finish_copies(&mut self) -> Outcome<()> {
        for PendingCopy { access, bytes, .. } in self.state.outstanding.finished_copies() {
            let guard = self.g.and(access.guard, self.state.guard);
            self.environment
                .store(&Access { guard, ..access }, &bytes)?;
        }
        Ok(())
    }

    pub(super) fn load_transposed(
        &mut self,
        transfer: Transfer,
        lanes: u32,
        instruction: &Instruction,
        modifiers: &mut Modifiers,
    ) -> Outcome<()> {
        let g = self.g;
        self.require_whole_wave();
        self.transfer(transfer, instruction, modifiers)?;
        let locations = self.vector_locations(&instruction.operands[0], transfer.size / 4)?;
        let (wave, active) = (self.wave, self.active());
        let loaded = Vec::from_iter(
            locations
                .iter()
                .map(|&it| wave.assuming(active, self.peek(it))),
        );
        self.written.clear();
        for (location, word) in locations
            .into_iter()
            .zip(words(g, &matrix::transposed(g, self.wave, &loaded, lanes)))
        {
            self.put(&Place::whole(vec![location]), word);
            self.record(location.to_string(), word, None);
        }
        Ok(())
    }
}
