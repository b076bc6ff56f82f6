//! The rules for an access to real memory: alignment, and the scalar cache.
//!
//! They are checked here and not in the emulator, because they do not apply to sources, sinks and
//! kernel arguments, and because only the IR says what kind of pointer an address is.

use std::ops::Range;

use negzero_isa::{Feature, Generation, Target};
use negzero_term::{Graph, Kind, Term};

use crate::address::{Address, AddressSpace, overlaps};
use crate::amdgpu::{Access, Route};
use crate::fact::Fact;
use crate::ir::Effect;

/// What the IR says about one of its loads or stores.
struct Promise {
    address: Address,
    size: u64,
    guard: Term,
    align: u64,
    generic: bool,
    stores: bool,
    is_atomic: bool,
}

pub(super) struct AccessRules<'a> {
    g: &'a Graph,
    target: &'a Target,
    promises: Vec<Promise>,
    /// The code's stores to global memory so far.
    stores: Vec<Access>,
}

impl<'a> AccessRules<'a> {
    pub fn new(g: &'a Graph, target: &'a Target) -> Self {
        AccessRules {
            g,
            target,
            promises: Vec::new(),
            stores: Vec::new(),
        }
    }

    pub fn expect(&mut self, effects: &[Effect]) {
        self.promises.extend(effects.iter().filter_map(|effect| {
            Some(Promise {
                address: effect.address?,
                size: effect.size(),
                guard: effect.guard,
                align: effect.align,
                generic: effect.is_generic,
                stores: effect.is_store(),
                is_atomic: effect.commutes.is_some(),
            })
        }));
    }

    /// Whether this is plainly one of the IR's loads or stores that are not atomic.
    pub fn is_plain(&self, access: &Access, stores: bool) -> bool {
        let mut own = self.containing(access.start()).peekable();
        own.peek().is_some()
            && own.all(|(promise, _)| !promise.is_atomic || promise.stores != stores)
    }

    /// Whether the IR has an access to this space.
    pub fn reaches(&self, space: AddressSpace) -> bool {
        self.promises.iter().any(|it| it.address.space == space)
    }

    /// Whether the IR has an access through a flat pointer of no known space.
    pub fn has_generic(&self) -> bool {
        self.promises.iter().any(|it| it.generic)
    }

    /// Whether an instruction for global memory stands for accesses that may go elsewhere.
    pub fn narrows_flat(&self, access: &Access) -> bool {
        let mut own = self.containing(access.start()).peekable();
        access.route != Route::Flat
            && own.peek().is_some()
            && own.all(|(promise, _)| promise.generic)
    }

    /// The IR's accesses that plainly contain `address`, each with the offset into it.
    fn containing(&self, address: Address) -> impl Iterator<Item = (&Promise, u64)> {
        let (base, start) = self.g.base_and_offset(address.bits);
        self.promises.iter().filter_map(move |promise| {
            let (other_base, other_start) = self.g.base_and_offset(promise.address.bits);
            let gap = start.wrapping_sub(other_start);
            (promise.address.space == address.space && other_base == base && gap < promise.size)
                .then_some((promise, gap))
        })
    }

    /// Whether a flat instruction may be given an address in LDS or on the stack.
    pub fn may_be_generic(&self, address: Address) -> bool {
        // Later chips have other instructions for what is known to be global.
        if self.target.has(Feature::GlobalInsts) {
            return true;
        }
        let mut own = self.containing(address).peekable();
        match own.peek() {
            Some(_) => own.any(|(promise, _)| promise.generic),
            None => self.promises.iter().any(|promise| promise.generic),
        }
    }

    /// The conditions under which `access` may not do what the model says, each with its reason.
    pub fn faults(&mut self, access: &Access, stores: bool) -> Vec<(Term, &'static str)> {
        let mut faults = Vec::new();
        if access.is_scalar() {
            faults.push((
                self.was_stored_to(access, self.wanted(access)),
                "a scalar load may miss an earlier vector store, since its cache is not coherent",
            ));
        } else if access.route != Route::Buffer && !self.may_be_misaligned(access) {
            faults.push((
                self.misaligned(access),
                "an access may be misaligned, which this target does not support",
            ));
        }
        if stores && access.space == AddressSpace::Global {
            self.stores.push(*access);
        }
        faults
    }

    /// The bytes of a scalar load as the code may see them. LLVM widens such loads, so a store
    /// beside the bytes that the IR reads is no fault, but what is read there is unknown.
    pub fn with_stale_padding(&self, access: &Access, mut bytes: Vec<Term>) -> Vec<Term> {
        let (g, wanted) = (self.g, self.wanted(access));
        let touched = self.was_stored_to(access, 0..access.size);
        if g.value(touched) == Some(0) {
            return bytes;
        }
        let is_stale = g.and(touched, Fact::ScalarLoadIsStale.term(g));
        for (byte, at) in bytes.iter_mut().zip(0..) {
            if !wanted.contains(&at) {
                *byte = g.ite(is_stale, g.fresh("stale byte", Kind::Input, 8), *byte);
            }
        }
        bytes
    }

    /// The bytes of a load that the IR plainly reads too, or all of them if there are none.
    fn wanted(&self, access: &Access) -> Range<u32> {
        let mut read = (0..access.size).filter(|&at| {
            let mut own = self.containing(access.start().offset(self.g, at.into()));
            own.any(|(promise, _)| !promise.stores)
        });
        match read.next() {
            Some(first) => first..read.next_back().unwrap_or(first) + 1,
            None => 0..access.size,
        }
    }

    /// Whether the code has already stored to any of these bytes of `access`.
    fn was_stored_to(&self, access: &Access, bytes: Range<u32>) -> Term {
        let g = self.g;
        let part = (
            access.start().offset(g, bytes.start.into()),
            bytes.len() as u64,
        );
        g.any(self.stores.iter().map(|store| {
            g.and(
                store.guard,
                overlaps(g, (store.start(), store.size.into()), part),
            )
        }))
    }

    fn may_be_misaligned(&self, access: &Access) -> bool {
        let has = |feature| self.target.has(feature);
        let since = |generation| self.target.generation() >= generation;
        let on_stack = has(Feature::UnalignedScratch)
            || since(Generation::Gfx9) && has(Feature::UnalignedAccessMode);
        let in_global = since(Generation::Gfx7) && has(Feature::UnalignedAccessMode);
        match access.space {
            // Through LLVM 19, `scratch_*` is taken to need no alignment in any mode.
            AddressSpace::Private => on_stack || has(Feature::FlatScratch),
            AddressSpace::Global => in_global && (on_stack || !access.generic),
            // `lds-misaligned-bug`
            AddressSpace::Local
                if matches!(self.target.version(), (10, 1, _)) && access.size > 4 =>
            {
                has(Feature::UnalignedAccessMode) && !has(Feature::SplitGroups)
            }
            AddressSpace::Local => since(Generation::Gfx9) && has(Feature::UnalignedAccessMode),
        }
    }

    /// Whether the address is not a multiple of the size. Only `ds_*` ever needs more than four.
    fn misaligned(&self, access: &Access) -> Term {
        let is_local = access.space == AddressSpace::Local && access.route == Route::Segment;
        let needed = if is_local {
            access.size.next_power_of_two()
        } else {
            access.size.min(4)
        };
        let (g, needed) = (self.g, u64::from(needed));
        if needed == 1 {
            return g.bool(false);
        }
        // Where the IR makes this access with that alignment, there is nothing to ask a solver.
        let promised = (self.containing(access.start()))
            .filter(|(promise, gap)| promise.align >= needed && gap % needed == 0)
            .map(|(promise, _)| g.or(g.bool(promise.guard == access.guard), promise.guard));
        let is_aligned = g.equals(g.extract(access.address, 0, needed.ilog2()), 0);
        g.not(g.or(g.any(promised), is_aligned))
    }
}
