//! The result of interpreting an IR function.
//!
//! It holds all that a caller could see: the result, the final memory and the ordered effects.
//! Beside them are the condition for undefined behaviour, and the choices that the terms depend on.

use std::collections::BTreeSet;

use negzero_term::{Format, Graph, Term};

use super::undef::Undefs;
use super::value::{Lane, Origin, Pointer};
use crate::address::Address;
use crate::caveat::Caveat;
use crate::event::Event;
use crate::freedom::{Bound, Freedoms};
use crate::hardware::texel::ImageForm;
use crate::memory::{Memory, STACK_POINTER};
use crate::trace::TraceEntry;

/// Everything that a function does.
#[derive(Debug)]
pub(crate) struct Meaning {
    pub result: Vec<Lane>,
    pub memory: Memory,
    /// Loads, stores and inline assembly, in order.
    pub effects: Vec<Effect>,
    /// Atomics, fences, barriers and calls of unknown functions, in order.
    pub events: Vec<Event>,
    /// The buffer descriptors that its accesses go through.
    pub descriptors: Vec<[Term; 4]>,
    pub image_forms: Vec<ImageForm>,
    /// How many accesses to buffers have a format of their own.
    pub typed_accesses: u32,
    pub undefined: Term,
    pub caveats: Vec<Caveat>,
    pub assumptions: BTreeSet<&'static str>,
    /// Whether it may depend on where in LDS a global lies.
    pub sees_local_addresses: bool,
    /// Whether a callee promises something of its pointers that is not followed.
    pub(super) has_unread_promises: bool,
    /// How many calls into a body it has made.
    pub(super) calls: u32,
    /// The condition under which two accesses overlap, though `noalias` or alias metadata may let
    /// LLVM assume that they do not.
    pub overlap: Term,
    /// Where two uses of a value that is computed from `undef` were given the same value, though
    /// they may see it differently.
    pub shares_undef: Term,
    pub(super) undefs: Undefs,
    pub breaches: Vec<Breach>,
    /// The memory that attributes and metadata call dereferenceable.
    pub(super) regions: Vec<Region>,
    pub freedoms: Freedoms,
    pub mode: FloatMode,
    /// The asynchronous loads into LDS that may not have been waited for.
    pub(super) copies: Vec<PendingCopy>,
    pub approximations: Vec<(Term, Bound)>,
    pub formats: Vec<Format>,
    pub trace: Vec<TraceEntry>,
}

/// A way in which a function may break a promise of its own.
///
/// Code is not proved on the strength of one, and no counterexample may rest on one.
#[derive(Clone, Debug)]
pub(crate) struct Breach {
    pub condition: Term,
    /// Where `condition` may hold for some value of the `undef`s in it.
    pub possible: Term,
    pub severity: Severity,
    /// What is broken, as a noun.
    pub promise: String,
}

/// What follows from a [`Breach`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Severity {
    Undefined,
    /// The function may be undefined, or give poison.
    Doubtful,
}

/// Bytes that must be accessible where `guard` holds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Region {
    pub address: Address,
    pub size: u64,
    pub guard: Term,
    pub origin: Origin,
    pub writable: bool,
    pub constant: bool,
    pub line: u32,
}

impl Meaning {
    pub(super) fn breach(&mut self, condition: Term, severity: Severity, promise: &str) {
        self.breaches.push(Breach {
            condition,
            possible: condition,
            severity,
            promise: promise.to_owned(),
        });
    }
}

/// A scalar with its offset in bytes, and its format if it is a float.
pub(crate) type Scalar = (u64, Lane, Option<Format>);

/// A load, a store or a block of inline assembly.
#[derive(Clone, Debug)]
pub(crate) struct Effect {
    pub kind: EffectKind,
    /// `None` for inline assembly, and for a volatile access through `undef` or `poison`.
    pub address: Option<Address>,
    pub guard: Term,
    pub line: u32,
    /// The scalars that were loaded or stored, each with its offset in bytes.
    pub scalars: Vec<Scalar>,
    /// The alignment that it promises.
    pub align: u64,
    /// Whether its pointer is flat, and a compiler cannot tell which space that points into.
    pub is_generic: bool,
    /// How many events came before it. An atomic comes after its own.
    pub epoch: usize,
    /// For an atomic, whether the order in which lanes make it cannot matter.
    pub commutes: Option<bool>,
    pub(super) origin: Origin,
    /// The memory that is read never changes.
    pub constant: bool,
    /// Its alias metadata: see `Function::alias_tags`.
    pub(super) tags: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum EffectKind {
    Load {
        size: u64,
        volatile: bool,
    },
    Store {
        size: u64,
        volatile: bool,
    },
    /// A comment that names registers. Each operand is given as its scalars' positions.
    Assembly {
        template: String,
        operands: Vec<std::ops::Range<usize>>,
        outputs: usize,
    },
}

impl Effect {
    /// The bytes of memory that it reaches.
    pub fn size(&self) -> u64 {
        match self.kind {
            EffectKind::Load { size, .. } | EffectKind::Store { size, .. } => size,
            EffectKind::Assembly { .. } => 0,
        }
    }

    /// Where it happens, and not to one of the function's own `alloca`s.
    pub(super) fn outside_frame(&self, g: &Graph) -> Term {
        match self.origin {
            Origin::Frame(object) => g.and(
                self.guard,
                g.ult(object.start, g.constant(32, STACK_POINTER)),
            ),
            _ => self.guard,
        }
    }

    /// The memory that it reaches.
    pub(super) fn whole_region(&self) -> Option<Region> {
        Some(Region {
            address: self.address?,
            size: self.size(),
            guard: self.guard,
            origin: self.origin,
            writable: self.is_store(),
            constant: self.constant,
            line: self.line,
        })
    }

    /// The same, where that is the caller's memory.
    pub(super) fn region(&self, g: &Graph) -> Option<Region> {
        Some(Region {
            guard: self.outside_frame(g),
            ..self.whole_region()?
        })
    }

    pub fn is_store(&self) -> bool {
        matches!(self.kind, EffectKind::Store { .. })
    }

    pub fn is_volatile(&self) -> bool {
        matches!(
            self.kind,
            EffectKind::Load { volatile: true, .. } | EffectKind::Store { volatile: true, .. }
        )
    }
}

/// MODE, as far as the IR has a say in it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FloatMode {
    pub entry: Term,
    pub bits: Term,
    /// The bits that have been written on some path, and the line of the last write.
    pub written: u32,
    pub line: u32,
    /// Where a write has left a directed rounding, and whether an operation has relied on none.
    pub was_directed: Term,
    pub is_relied_on: bool,
}

impl FloatMode {
    /// What the code's MODE must be now, if it was `entry`.
    pub fn applied_to(&self, g: &Graph, entry: Term) -> Term {
        let written = (0..32).filter(|at| self.written >> at & 1 == 1);
        written.fold(entry, |mode, at| g.insert(mode, at, g.bit(self.bits, at)))
    }
}

/// The store with which an asynchronous load ends.
#[derive(Clone, Debug)]
pub(super) struct PendingCopy {
    pub pointer: Pointer,
    pub bytes: Vec<Lane>,
    /// Where it has started, and has not been waited for.
    pub guard: Term,
    /// How many marks, and how many such loads, have come after it.
    pub marks: Term,
    pub followers: Term,
}
