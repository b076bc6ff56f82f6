//! Serves the emulator's loads and stores: from the kernel's arguments, a source or a sink, the
//! global offset table, or memory.

use crate::hardware::texel::ImageForm;
use crate::surroundings::Surroundings;
use crate::wave::Wave;
use negzero_ir::Global;
use negzero_isa::Feature;
use negzero_term::{Graph, Kind, Term};

use super::compare::Boundary;
use super::stack::Stack;
use crate::Unsupported;
use crate::address::{Address, AddressSpace, Apertures, Byte};
use crate::amdgpu::{Access, CallSite, Environment, Location, Meeting, RegisterAccess, Returned};
use crate::caveat::Caveat;
use crate::event::{Orders, Touch};
use crate::launch::{Action, Order, Reach, Recorder, Side};

impl Boundary<'_> {
    pub(super) fn stack(&self) -> Stack<'_> {
        Stack {
            g: self.g,
            target: self.code.target,
            layout: self.code.layout,
            entry: &self.entry,
            resources: self.resources.as_ref(),
        }
    }

    /// An access as a lane makes it that is active on entry. Only the stack may be touched by others.
    fn of_own_lane(&self, access: &Access) -> Access {
        let guard = self.wave.own(access.guard);
        Access { guard, ..*access }
    }

    /// Where the memory of this lane changes.
    fn guard_in_memory(&self, access: &Access) -> Term {
        match access.space.is_shared() {
            true => self.wave.own(access.guard),
            false => access.guard,
        }
    }

    /// Holds an access to real memory to the rules of the machine.
    fn check_access(&mut self, access: &Access, stores: bool) -> Result<(), Unsupported> {
        let (g, is_split) = (self.g, self.surroundings.apertures.is_some());
        if !is_split && self.rules.has_generic() && access.space != AddressSpace::Global {
            let is_expected = self.rules.reaches(access.space) || g.value(access.address).is_some();
            if !is_expected {
                return Err(Unsupported::new(
                    "a test of a flat address before gfx9",
                    access.line,
                ));
            }
        }
        self.entry.note_use(access);
        let mut faults =
            (access.stack_base).map_or(Vec::new(), |base| self.stack().faults(access, base));
        // A launch watches the scalar cache itself.
        faults.extend(
            self.rules
                .faults(access, stores && self.surroundings.tape.is_none()),
        );
        let reason = "a flat pointer is taken to point to global memory";
        faults.push((g.bool(!is_split && self.rules.narrows_flat(access)), reason));
        for (condition, reason) in faults {
            self.add_fault((access.guard, access.line), condition, reason);
        }
        Ok(())
    }

    pub(super) fn add_fault(&mut self, (guard, line): (Term, u32), condition: Term, reason: &str) {
        let (g, condition) = (self.g, self.g.and(guard, condition));
        let is_new = |known: &Caveat| known.condition != condition;
        if g.value(condition) != Some(0) && self.faults.iter().all(is_new) {
            self.faults.push(Caveat::blocks_proof(
                condition,
                format!("{reason} (line {line})"),
            ));
        }
    }

    /// Blocks a proof if a lane that is inactive on entry meets `condition`.
    pub(super) fn forbid_idle_lanes(&mut self, condition: Term, act: &str, line: u32) {
        let (g, wave) = (self.g, self.wave);
        let stray = wave.in_some_lane(g.and(g.not(wave.entered), condition));
        let reason = format!("a lane that is inactive on entry may {act}");
        self.add_fault((g.bool(true), line), stray, &reason);
    }

    fn write(&mut self, access: &Access, bytes: &[Term]) -> Result<(), Unsupported> {
        self.check_write(access)?;
        let bytes = Vec::from_iter(bytes.iter().map(|&bits| Byte::defined(self.g, bits)));
        match recorder(self.surroundings, (self.g, self.wave), access) {
            Some((recorder, reach)) => recorder.store(reach, &bytes),
            None => {
                let guard = self.guard_in_memory(access);
                (self.entry.memory).store(self.g, access.start(), bytes, guard);
            }
        }
        Ok(())
    }

    fn check_write(&mut self, access: &Access) -> Result<(), Unsupported> {
        let g = self.g;
        // An idle lane has a stack frame of its own, and nothing else to write to.
        let is_own = g.and(
            g.bool(!access.space.is_shared()),
            self.owns(g.zext(access.address, 32)),
        );
        self.forbid_idle_lanes(g.and(access.guard, g.not(is_own)), "store", access.line);
        (self.entry.kernel).refuse_store(g, access.address, access.line)?;
        self.check_access(&self.of_own_lane(access), true)
    }
}

/// What records an access, if a launch's tape serves it.
fn recorder<'a>(
    surroundings: &'a Surroundings,
    within: (&'a Graph, &'a Wave<'a>),
    access: &Access,
) -> Option<(Recorder<'a>, Reach)> {
    let tape = surroundings.tape_for(access.space)?;
    let reach = Reach {
        is_scalar: access.is_scalar(),
        ..Reach::plain(access.start(), access.size.into())
    };
    Some((
        tape.recorder(within, Side::Code, access.guard, access.line),
        reach,
    ))
}

impl Environment for Boundary<'_> {
    fn initial(&mut self, location: Location) -> Term {
        self.entry.register(location)
    }

    fn may_be_generic(&self, bits: Term) -> bool {
        self.rules
            .may_be_generic(Address::global(self.g.zext(bits, 64)))
    }

    fn is_scratch(&mut self, descriptor: [Term; 4]) -> bool {
        // The first two words are the base, which `Stack` checks for each access.
        let expected = self
            .code
            .layout
            .scratch_resource
            .into_iter()
            .flat_map(Location::of);
        (expected.skip(2).map(|word| self.entry.register(word))).eq(descriptor[2..].iter().copied())
    }

    fn image_forms(&self) -> &[ImageForm] {
        &self.image_forms
    }

    fn is_buffer(&self, descriptor: [Term; 4]) -> bool {
        // Where there are no instructions for global memory, LLVM makes descriptors of pointers.
        let is_made_up = !self.code.target.has(Feature::GlobalInsts)
            && descriptor[2..]
                .iter()
                .all(|&word| self.g.value(word).is_some())
            && self
                .descriptors
                .iter()
                .all(|known| known[2..] != descriptor[2..]);
        !self.descriptors.is_empty() && !is_made_up
    }

    fn apertures(&self) -> Option<Apertures> {
        self.surroundings.apertures
    }

    fn has_wait_states(&self) -> bool {
        !self.code.program.is_selected()
    }

    fn splits_groups(&self) -> bool {
        let stated = self.resources.as_ref().map(|it| it.splits_groups);
        stated.unwrap_or(self.code.target.has(Feature::SplitGroups))
    }

    fn symbol(&mut self, name: &str, is_slot: bool) -> Term {
        let (g, address) = (self.g, self.surroundings.symbols.address(self.g, name).bits);
        self.symbols.insert(address, name.to_owned());
        let is_named = |global: &&Global| global.name == name;
        let is_known = self.function.globals().iter().any(is_named)
            || self.meetings.calls(address)
            || self
                .function
                .with_callees()
                .iter()
                .any(|it| it.name == name);
        if !is_known {
            let reason = format!("the code refers to @{name}, and the IR does not");
            self.faults
                .push(Caveat::blocks_all_counterexamples(g, &reason));
        }
        if !is_slot {
            return address;
        }
        let slot = g.variable(&format!("slot of @{name} / 8"), Kind::Input, 61);
        let slot = g.concat(slot, g.constant(3, 0));
        self.slots.insert(slot, g.zext(address, 64));
        slot
    }

    fn meet(&mut self, meeting: Meeting) -> Option<Orders> {
        if let Meeting::Access(touch @ (Touch::Load | Touch::Store), access) = meeting
            && self.rules.is_plain(access, touch == Touch::Store)
        {
            return None;
        }
        if let (Meeting::Barrier(phase, guard, line), Some(tape)) =
            (meeting, &self.surroundings.tape)
        {
            let recorder = tape.recorder((self.g, self.wave), Side::Code, guard, line);
            recorder.push(Action::Barrier(phase));
        }
        self.surroundings.company.pairs_events().then_some(())?;
        self.meetings
            .meet(meeting, self.surroundings, &mut self.entry.memory)
    }

    fn callee(&self, address: Term) -> Option<String> {
        let indirect = || {
            self.meetings
                .calls(self.wave.own(address))
                .then(String::new)
        };
        self.symbols.get(&address).cloned().or_else(indirect)
    }

    fn call(&mut self, site: &CallSite) -> Result<Returned, Unsupported> {
        self.call_unknown(site)
    }

    fn update(&mut self, access: &Access, new: &dyn Fn(Term) -> Term) -> Result<Term, Unsupported> {
        let (g, place) = (self.g, (access.start(), access.size.into()));
        if let Some((recorder, reach)) = recorder(self.surroundings, (g, self.wave), access) {
            self.check_write(access)?;
            let mut found = access.guard;
            recorder.update(reach, Order::Matters, |old| {
                found = old;
                [new(old), g.bool(false)]
            });
            return Ok(found);
        }
        let found = (self.entry.memory).load_in_turn(g, self.guard_in_memory(access), place, 0);
        let old = g.join(&Vec::from_iter(found.iter().map(|it| it.bits)));
        let new = new(old);
        self.write(
            access,
            &Vec::from_iter((0..access.size).map(|at| g.extract(new, 8 * at, 8))),
        )?;
        self.entry.memory.check_limit(access.line).map(|()| old)
    }

    fn load(&mut self, access: &Access) -> Result<Vec<Term>, Unsupported> {
        let recorded = recorder(self.surroundings, (self.g, self.wave), access);
        let (guard, access) = (self.guard_in_memory(access), &self.of_own_lane(access));
        let (g, kernel, size) = (self.g, &self.entry.kernel, access.size.into());
        if let Some(offset) = kernel.offset_of(g, access.address, access.line)? {
            let bytes = kernel.bytes(g, offset, size);
            // Compilers round a load's size up, so only where it starts is held to the limit.
            let limit = self.resources.as_ref().and_then(|it| it.kernarg_bytes);
            let is_beyond = limit.is_some_and(|limit| offset >= limit.into());
            let reason = "the code reads past the arguments that its kernel descriptor asks for";
            self.add_fault((access.guard, access.line), g.bool(is_beyond), reason);
            return Ok(bytes);
        }
        if let Some(&address) = self.slots.get(&access.address).filter(|_| size <= 8) {
            return Ok((0..access.size)
                .map(|at| g.extract(address, 8 * at, 8))
                .collect());
        }
        if let Some(bytes) = self.ports.load(access)? {
            return Ok(bytes);
        }
        self.check_access(access, false)?;
        if let Some((recorder, reach)) = recorded {
            return Ok(recorder.load(reach).iter().map(|it| it.bits).collect());
        }
        // The lanes of the code run in step, so each sees at once what the others have stored.
        self.entry.memory.exchange();
        let bytes = self.entry.memory.load_under(g, guard, access.start(), size);
        let bytes = bytes.iter().map(|byte| byte.bits).collect();
        self.entry.memory.check_limit(access.line)?;
        if access.is_scalar() {
            return Ok(self.rules.with_stale_padding(access, bytes));
        }
        Ok(bytes)
    }

    fn store(&mut self, access: &Access, bytes: &[Term]) -> Result<(), Unsupported> {
        if self.ports.store(&self.of_own_lane(access), bytes)? {
            return Ok(());
        }
        self.write(access, bytes)
    }

    fn inline_asm(
        &mut self,
        text: &str,
        guard: Term,
        line: u32,
        registers: &mut dyn RegisterAccess,
    ) -> Result<(), Unsupported> {
        let initial = |location| self.entry.register(location);
        (self.ports).inline_asm(text, self.wave.own(guard), line, registers, &initial)
    }
}
