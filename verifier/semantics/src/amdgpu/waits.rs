//! The counters that each memory instruction joins, and the instructions that wait on them.
//!
//! The emulator gives a load its value at once, and remembers that it is outstanding. A wait only
//! updates that record. Using the register before then blocks a proof. The rules are those of
//! LLVM's `SIInsertWaitcnts`.

use negzero_isa::{Generation, Instruction, ModifierValue, OperandKind, SpecialRegister};

use super::interface::{Access, Ending, Location, Route};
use super::machine::{Machine, Outcome};
use super::modifiers::Modifiers;
use super::row::Wait;
use super::state::{Counter, Ticket};
use crate::address::AddressSpace;
use crate::event::Touch;

impl Machine<'_> {
    /// Counts an instruction, and gives its place on each counter that it joins.
    pub(super) fn issue(&mut self, access: &Access, touch: Touch, returns: bool) -> Vec<Ticket> {
        let generation = self.target.generation();
        let is_local = access.space == AddressSpace::Local && access.route != Route::Flat;
        let is_vector = !access.is_scalar() && !is_local;
        // Before gfx10, a flat access that goes to LDS leaves the other counter early.
        let in_order = !access.is_scalar() && (!access.generic || generation >= Generation::Gfx10);
        // From gfx10, stores have a counter of their own.
        let is_store = !returns && generation >= Generation::Gfx10;
        let counters = [
            (Counter::Scalar, access.is_scalar()),
            (Counter::Vector, is_vector && !is_store),
            (Counter::Store, is_vector && is_store),
            (Counter::Shared, access.generic || is_local),
            (
                Counter::Export,
                is_vector && touch != Touch::Load && generation == Generation::Gfx6,
            ),
        ];
        let joined = counters.into_iter().filter(|&(_, joins)| joins);
        let tickets = joined.map(|(counter, _)| Ticket { counter, in_order });
        tickets
            .inspect(|&ticket| self.state.outstanding.issue(ticket))
            .collect()
    }

    /// Counts an operation of the LDS unit, which owns this register until it is waited for.
    pub(super) fn await_from_lds(&mut self, location: Location) {
        let ticket = Ticket {
            counter: Counter::Shared,
            in_order: true,
        };
        self.state.outstanding.issue(ticket);
        self.state.outstanding.claim(location, u32::MAX, ticket);
    }

    /// Blocks a proof if a load has yet to fill these bits.
    pub(super) fn check_read(&self, location: Location, bits: u32) {
        let mut owners = self.state.outstanding.owners(location, bits);
        if owners.any(|owner| owner != Counter::Export) {
            let reason = || format!("{location} is read before the wait for its load");
            self.block_proof(self.g.bool(true), reason);
        }
    }

    /// Blocks a proof if a memory instruction could later overwrite these bits, or read them.
    pub(super) fn check_overwrite(&self, location: Location, bits: u32) {
        // Before gfx12, a write to one half depends on the whole register (`d16-write-vgpr32`).
        let bits = match self.target.generation() {
            Generation::Gfx12 => bits,
            _ => u32::MAX,
        };
        self.report_overwrite(
            location,
            self.state.outstanding.owners(location, bits).next(),
        );
    }

    /// [`Self::check_overwrite`] for a load. Before gfx12, plain vector loads write their
    /// registers in order, so one may overwrite another. So may a load from LDS one of its own kind.
    pub(super) fn check_reload(&self, location: Location, bits: u32, access: &Access) {
        // Samples write theirs in an order of their own.
        let in_order =
            !access.generic && !self.has_sampled && self.target.generation() < Generation::Gfx12;
        let own = match (access.space, access.route) {
            (_, Route::Scalar) => None,
            (AddressSpace::Local, Route::Segment) => Some(Counter::Shared),
            _ => in_order.then_some(Counter::Vector),
        };
        let mut owners = self.state.outstanding.owners(location, bits);
        let rival = owners.find(|&owner| Some(owner) != own);
        self.report_overwrite(location, rival);
    }

    fn report_overwrite(&self, location: Location, owner: Option<Counter>) {
        if let Some(owner) = owner.map(operation) {
            let reason = || format!("{location} is written before the wait for its {owner}");
            self.block_proof(self.g.bool(true), reason);
        }
    }

    /// The code that runs after a return may use any register at once.
    pub(super) fn check_waits_at(&self, ending: Ending) {
        let is_copying = self.state.outstanding.has_copies() && ending != Ending::EndProgram;
        self.block_proof(self.g.bool(is_copying), || {
            "the code returns before the wait for its load into LDS".into()
        });
        if let Some((location, owner)) = self.state.outstanding.any()
            && ending != Ending::EndProgram
        {
            let owner = operation(owner);
            let reason =
                || format!("the code returns before the wait for its {owner} of {location}");
            self.block_proof(self.g.bool(true), reason);
        }
    }

    pub(super) fn wait(
        &mut self,
        wait: Wait,
        instruction: &Instruction,
        modifiers: &mut Modifiers,
    ) -> Outcome<()> {
        let null = OperandKind::Special(SpecialRegister::Null);
        let code = match (wait, &instruction.operands[..]) {
            (Wait::Each | Wait::Idle, []) => None,
            (_, [code]) => Some(self.immediate(code)? as u32),
            (_, [register, code]) if register.kind == null => Some(self.immediate(code)? as u32),
            _ => return self.refuse("this form of wait"),
        };
        let generation = self.target.generation();
        let store = match wait {
            Wait::Idle => Some(0),
            Wait::Store => code,
            Wait::StoreAndShared => code.map(|code| code >> 8),
            _ => None,
        };
        let [vector, scalar, shared, export] = match (wait, code) {
            (Wait::Store | Wait::Async | Wait::Sample, _) => [None; 4],
            (Wait::Idle, _) => [Some(0); 4],
            (Wait::Vector, _) => [code, None, None, None],
            (Wait::Scalar, _) => [None, code, None, None],
            (Wait::ScalarAndShared, _) => [None, code, code, None],
            (Wait::Shared | Wait::StoreAndShared, _) => {
                [None, None, code.map(|code| code & 63), None]
            }
            (Wait::VectorAndShared, _) => [
                code.map(|code| code >> 8),
                None,
                code.map(|code| code & 63),
                None,
            ],
            (Wait::Each, Some(code)) => {
                let [vector, lgkm, export] = unpack_counts(generation, code);
                [vector, lgkm, lgkm, export].map(Some)
            }
            (Wait::Each, None) => {
                let [vector, lgkm, export] = ["vmcnt", "lgkmcnt", "expcnt"].map(|name| {
                    modifiers.take(name, |value| match value {
                        ModifierValue::Call(count) => count.parse().ok(),
                        _ => None,
                    })
                });
                [vector, lgkm, lgkm, export]
            }
        };
        let alone = |own| {
            code.filter(|_| wait == own)
                .or((wait == Wait::Idle).then_some(0))
        };
        for (counter, count) in [
            (Counter::Vector, vector),
            (Counter::Scalar, scalar),
            (Counter::Shared, shared),
            (Counter::Export, export),
            (Counter::Store, store),
            (Counter::Async, alone(Wait::Async)),
            (Counter::Sample, alone(Wait::Sample)),
        ] {
            if let Some(count) = count {
                self.state.outstanding.wait(counter, count);
            }
        }
        self.finish_copies()
    }
}

fn operation(counter: Counter) -> &'static str {
    match counter {
        Counter::Export => "store",
        _ => "load",
    }
}

/// `vmcnt`, `lgkmcnt` and `expcnt` in the numeric operand of `s_waitcnt`.
fn unpack_counts(generation: Generation, code: u32) -> [u32; 3] {
    let (split, export) = (code & 15 | (code >> 14 & 3) << 4, code >> 4 & 7);
    match generation {
        Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => {
            [code & 15, code >> 8 & 15, export]
        }
        Generation::Gfx9 => [split, code >> 8 & 15, export],
        Generation::Gfx10 => [split, code >> 8 & 63, export],
        Generation::Gfx11 | Generation::Gfx12 => [code >> 10 & 63, code >> 4 & 63, code & 7],
    }
}
