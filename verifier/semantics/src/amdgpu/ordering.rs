//! The waits and the cache operations by which code keeps the IR's memory orderings.
//!
//! The environment says what an event has to order. Before a release, earlier accesses must be
//! complete. After an acquire, later ones must wait for the event, and must not hit in a stale
//! cache. The rules are those that LLVM's AMDGPU guide gives for every version.

use negzero_isa::{Generation, Instruction, ModifierValue};

use super::interface::{Access, Meeting, Route};
use super::machine::{Machine, Outcome};
use super::modifiers::Modifiers;
use super::row::Cache;
use super::state::{Counter, Owned, Ticket};
use crate::address::{AddressSpace, Part};
use crate::event::{Level, Orders, Phase, Scope, Touch};

/// The modifiers that steer caches.
#[derive(Clone, Copy)]
pub(super) struct Policy {
    glc: bool,
    dlc: bool,
    /// The level that `scope`, or `sc0` and `sc1`, name.
    level: Level,
    /// For an atomic, whether it gives the old value.
    pub returns: bool,
}

impl Policy {
    pub fn read(modifiers: &mut Modifiers) -> Policy {
        let [glc, dlc, sc0, sc1] = ["glc", "dlc", "sc0", "sc1"].map(|name| modifiers.flag(name));
        let scopes = [
            ("SCOPE_CU", Level::Wave),
            ("SCOPE_SE", Level::Group),
            ("SCOPE_DEV", Level::Agent),
            ("SCOPE_SYS", Level::System),
        ];
        let by_bits = scopes[usize::from(sc0) + 2 * usize::from(sc1)].1;
        let hint = modifiers.take("th", |value| match value {
            ModifierValue::Identifier(name) => Some(name.ends_with("RETURN")),
            _ => None,
        });
        modifiers.ignore(&["slc", "nt", "scc", "nv"]);
        Policy {
            glc,
            dlc,
            level: modifiers.word("scope", &scopes).unwrap_or(by_bits),
            returns: glc || sc0 || hint == Some(true),
        }
    }
}

/// One bit for each level from `first` to `last`.
fn levels(first: Level, last: Level) -> u8 {
    ((2 << last as u8) - 1) & !((1 << first as u8) - 1)
}

impl Machine<'_> {
    fn is_cdna3(&self) -> bool {
        matches!(self.target.version(), (9, 4 | 5, _))
    }

    /// Whether the threads of this level may have different vector caches.
    fn spans_caches(&self, level: Level) -> bool {
        level > Level::Group || level == Level::Group && self.environment.splits_groups()
    }

    /// Whether the threads of this level see a store only once L2 is written back.
    fn needs_write_back(&self, level: Level) -> bool {
        match self.target.version() {
            (9, 0, 10) | (12, 0, _) => level == Level::System,
            (12.., ..) => level >= Level::Agent,
            _ => self.is_cdna3() && level >= Level::Agent,
        }
    }

    fn require(&self, holds: bool, fault: &str) {
        self.block_proof(self.g.bool(!holds), || fault.to_owned());
    }

    /// Checks what comes before an event. One that is an access has a `space`.
    pub(super) fn release(&self, scope: Scope, space: Option<AddressSpace>) {
        let is_done = |space| !self.state.outstanding.holds(Owned::Access(space));
        let is_local = space == Some(AddressSpace::Local);
        if scope.level >= Level::Group && scope.crosses_spaces && !is_local {
            self.require(
                is_done(AddressSpace::Local),
                "a release does not wait for the accesses to LDS before it",
            );
        }
        if self.spans_caches(scope.global) && (scope.crosses_spaces || !is_local) {
            self.require(
                is_done(AddressSpace::Global),
                "a release does not wait for the global accesses before it",
            );
        }
        let is_visible =
            !self.needs_write_back(scope.global) || self.state.written_back >= scope.global;
        self.require(is_visible, "a release does not write the cache back");
    }

    /// Notes what has to come after an event, which has these `tickets` if it is an access.
    pub(super) fn acquire(&mut self, scope: Scope, tickets: &[Ticket]) {
        let spans = self.spans_caches(scope.global);
        let is_local =
            !tickets.is_empty() && tickets.iter().all(|it| it.counter == Counter::Shared);
        for &ticket in tickets {
            let mut hold_up = |space| self.state.outstanding.own(Owned::Acquire(space), ticket);
            match ticket.counter {
                Counter::Shared if scope.level >= Level::Group && scope.crosses_spaces => {
                    hold_up(AddressSpace::Global)
                }
                Counter::Vector | Counter::Store if spans => {
                    hold_up(AddressSpace::Global);
                    if scope.crosses_spaces {
                        hold_up(AddressSpace::Local);
                    }
                }
                _ => {}
            }
        }
        if spans && (scope.crosses_spaces || !is_local) {
            self.state.stale_levels |= levels(Level::Group, scope.global);
        }
    }

    pub(super) fn check_acquired(&self, space: AddressSpace, loads: bool) {
        let is_done = !self.state.outstanding.holds(Owned::Acquire(space));
        self.require(is_done, "the code goes on before the wait for an acquire");
        let is_fresh = self.state.stale_levels == 0 || !loads || space != AddressSpace::Global;
        self.require(
            is_fresh,
            "the code goes on after an acquire without invalidating the cache",
        );
    }

    /// Whether an atomic with this policy is one for all threads of `level`.
    fn reaches(&self, policy: Policy, touch: Touch, level: Level) -> bool {
        match (self.target.generation(), touch) {
            _ if !self.spans_caches(level) => true,
            (Generation::Gfx12, _) => policy.level >= level,
            (_, Touch::Load | Touch::Store) if self.is_cdna3() => policy.level >= level,
            // Here `sc0` asks for the old value, and `sc1` alone for the whole system.
            _ if self.is_cdna3() => level < Level::System || policy.level >= Level::Agent,
            (Generation::Gfx10, Touch::Load) if level > Level::Group => policy.glc && policy.dlc,
            (_, Touch::Load) => policy.glc,
            _ => true,
        }
    }

    /// Holds an instruction's accesses to the orderings, and counts it. Gives its place on each
    /// counter that it joins.
    pub(super) fn begin_access(
        &mut self,
        touch: Touch,
        returns: bool,
        accesses: &[(Part, Access)],
        policy: Policy,
    ) -> Vec<Ticket> {
        let mut acquired = Scope::default();
        let is_made = |it: &&Access| it.space.is_shared() && self.g.value(it.guard) != Some(0);
        let shared = Vec::from_iter(accesses.iter().map(|it| &it.1).filter(is_made));
        for access in shared.iter().filter(|it| !it.is_scalar()) {
            self.check_acquired(access.space, touch == Touch::Load);
            let Some(mut orders) = self.environment.meet(Meeting::Access(touch, access)) else {
                continue;
            };
            if access.space == AddressSpace::Local {
                // Nothing beyond the work-group can see LDS.
                for level in [
                    &mut orders.atomic,
                    &mut orders.release.level,
                    &mut orders.acquire.level,
                    &mut orders.release.global,
                    &mut orders.acquire.global,
                ] {
                    *level = Level::Group.min(*level);
                }
            } else {
                self.require(
                    self.reaches(policy, touch, orders.atomic),
                    "an atomic's cache policy does not reach its scope",
                );
            }
            self.release(orders.release, Some(access.space));
            acquired = acquired.with(orders.acquire);
        }
        let first = &accesses[0].1;
        let tickets = self.issue(first, touch, returns);
        for &ticket in tickets.iter().filter(|_| !shared.is_empty()) {
            let space = match ticket.counter {
                Counter::Shared => AddressSpace::Local,
                Counter::Vector | Counter::Store | Counter::Sample => AddressSpace::Global,
                Counter::Scalar | Counter::Export | Counter::Async => continue,
            };
            if first.route != Route::Flat || shared.iter().any(|it| it.space == space) {
                self.state.outstanding.own(Owned::Access(space), ticket);
            }
        }
        // A compare-and-swap that is tried again needs no second write-back.
        if touch == Touch::Store && shared.iter().any(|it| it.space == AddressSpace::Global) {
            self.state.written_back = Level::Thread;
        }
        self.acquire(acquired, &tickets);
        tickets
    }

    pub(super) fn barrier(&mut self, phases: &[Phase], instruction: &Instruction) -> Outcome<()> {
        // The barrier of the work-group has the number -1.
        match &instruction.operands[..] {
            [] if phases.len() == 2 => {}
            [number] if matches!(self.immediate(number)?, -1 | 0xffff) => {}
            _ => return self.refuse("a named barrier"),
        }
        for &phase in phases {
            let meeting = Meeting::Barrier(phase, self.state.guard, self.line);
            let orders = self.environment.meet(meeting).unwrap_or_default();
            self.release(orders.release, None);
            self.acquire(orders.acquire, &[]);
        }
        Ok(())
    }

    pub(super) fn maintain(&mut self, cache: Cache, modifiers: &mut Modifiers) {
        let policy = Policy::read(modifiers);
        let has_scope = self.is_cdna3() || self.target.generation() >= Generation::Gfx12;
        let (first, last) = match cache {
            Cache::WriteBack => {
                let level = if has_scope {
                    policy.level
                } else {
                    Level::System
                };
                self.state.written_back = self.state.written_back.max(level);
                return;
            }
            Cache::Invalidate(first, last) => (first, last),
            Cache::InvalidateByScope => (Level::Thread, policy.level),
        };
        // The cache could fill again with what the acquire has yet to see replaced.
        if !self
            .state
            .outstanding
            .holds(Owned::Acquire(AddressSpace::Global))
        {
            self.state.stale_levels &= !levels(first, last);
        }
    }

    /// Checks the fences that come after the function's last event, and what the caller may do next.
    pub(super) fn check_orders_at_return(&mut self) {
        let orders: Orders = self.environment.meet(Meeting::Exit).unwrap_or_default();
        self.release(orders.release, None);
        self.check_acquired(AddressSpace::Local, false);
        self.check_acquired(AddressSpace::Global, true);
    }
}
