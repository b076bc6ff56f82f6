//! What a memory instruction still owns or holds up, because it has not been waited for.
//!
//! Each operation joins one or two counters. Where operations leave a counter in order, waiting for
//! a count of `n` completes all but the last `n` of them. One that may leave out of order, such as
//! a scalar load, is completed only by a count of zero, and tells nothing about earlier ones.

use negzero_term::{Graph, Term};

use crate::address::AddressSpace;
use crate::amdgpu::interface::{Access, Location};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::amdgpu) enum Counter {
    /// `vmcnt`, or gfx12's `loadcnt`.
    Vector,
    /// The scalar loads in `lgkmcnt`, or gfx12's `kmcnt`.
    Scalar,
    /// The LDS and flat accesses in `lgkmcnt`, or gfx12's `dscnt`.
    Shared,
    /// `expcnt`: the stores of gfx6 that have yet to read their data.
    Export,
    /// From gfx10, the accesses that return nothing: `vscnt`, or gfx12's `storecnt`.
    Store,
    /// gfx1250's `asynccnt`: the loads into LDS.
    Async,
    /// gfx12's `samplecnt`.
    Sample,
}

/// An operation's place on a counter.
#[derive(Clone, Copy)]
pub(in crate::amdgpu) struct Ticket {
    pub counter: Counter,
    pub in_order: bool,
}

/// What depends on an operation until it is complete.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::amdgpu) enum Owned {
    /// The bits of a register that it fills or reads.
    Register(Location, u32),
    /// A release of the accesses to this space.
    Access(AddressSpace),
    /// The accesses to this space that follow an acquire.
    Acquire(AddressSpace),
    /// The [`PendingCopy`] with this number.
    Copy(u32),
}

/// The store with which a load into LDS ends.
#[derive(Clone)]
pub(in crate::amdgpu) struct PendingCopy {
    pub number: u32,
    pub access: Access,
    pub bytes: Vec<Term>,
}

#[derive(Clone, Copy)]
struct Claim {
    owned: Owned,
    counter: Counter,
    /// How many operations have joined the counter in order since; `None` if that does not help.
    followers: Option<u32>,
}

#[derive(Clone, Default)]
pub(in crate::amdgpu) struct Outstanding {
    claims: Vec<Claim>,
    copies: Vec<PendingCopy>,
}

impl Outstanding {
    /// Counts an operation that joins a counter.
    pub fn issue(&mut self, ticket: Ticket) {
        let claims = self.claims.iter_mut();
        let earlier = claims.filter(|claim| ticket.in_order && claim.counter == ticket.counter);
        (earlier.flat_map(|claim| &mut claim.followers)).for_each(|followers| *followers += 1);
    }

    /// Gives these bits to the operation that was issued last.
    pub fn claim(&mut self, location: Location, bits: u32, ticket: Ticket) {
        self.own(Owned::Register(location, bits), ticket);
    }

    pub fn own(&mut self, owned: Owned, ticket: Ticket) {
        self.insert(Claim {
            owned,
            counter: ticket.counter,
            followers: ticket.in_order.then_some(0),
        });
    }

    fn insert(&mut self, new: Claim) {
        let key = |claim: &Claim| (claim.owned, claim.counter);
        match self.claims.iter_mut().find(|claim| key(claim) == key(&new)) {
            Some(claim) => claim.followers = claim.followers.min(new.followers),
            None => self.claims.push(new),
        }
    }

    /// The counter of each operation that owns any of these bits.
    pub fn owners(&self, location: Location, bits: u32) -> impl Iterator<Item = Counter> {
        let owns = move |claim: &&Claim| matches!(claim.owned, Owned::Register(at, own) if at == location && own & bits != 0);
        self.claims.iter().filter(owns).map(|claim| claim.counter)
    }

    /// Some register that is still owned.
    pub fn any(&self) -> Option<(Location, Counter)> {
        self.claims.iter().find_map(|claim| match claim.owned {
            Owned::Register(location, _) => Some((location, claim.counter)),
            _ => None,
        })
    }

    pub fn holds(&self, owned: Owned) -> bool {
        self.claims.iter().any(|claim| claim.owned == owned)
    }

    pub fn has_scalar_load(&self) -> bool {
        (self.claims.iter()).any(|claim| claim.counter == Counter::Scalar)
    }

    pub fn start_copy(&mut self, copy: PendingCopy, ticket: Ticket) {
        self.own(Owned::Copy(copy.number), ticket);
        self.copies.push(copy);
    }

    pub fn has_copies(&self) -> bool {
        !self.copies.is_empty()
    }

    /// Takes those that have been waited for.
    pub fn finished_copies(&mut self) -> Vec<PendingCopy> {
        let (pending, finished) = std::mem::take(&mut self.copies)
            .into_iter()
            .partition(|it| self.holds(Owned::Copy(it.number)));
        self.copies = pending;
        finished
    }

    /// Takes in another path's, which is the one taken where `is_other` holds.
    pub fn join(&mut self, g: &Graph, is_other: Term, other: Outstanding) {
        let on_each = |copies: &[PendingCopy], number| {
            copies
                .iter()
                .find(|it| it.number == number)
                .map_or(g.bool(false), |it| it.access.guard)
        };
        let ours = std::mem::take(&mut self.copies);
        for copy in ours.iter().chain(&other.copies) {
            if self.copies.iter().all(|it| it.number != copy.number) {
                let guard = g.ite(
                    is_other,
                    on_each(&other.copies, copy.number),
                    on_each(&ours, copy.number),
                );
                self.copies.push(PendingCopy {
                    access: Access {
                        guard,
                        ..copy.access
                    },
                    ..copy.clone()
                });
            }
        }
        (other.claims.into_iter()).for_each(|claim| self.insert(claim));
    }

    pub fn wait(&mut self, counter: Counter, count: u32) {
        (self.claims)
            .retain(|claim| claim.counter != counter || claim.followers.unwrap_or(0) < count);
    }
}
