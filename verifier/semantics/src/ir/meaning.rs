//! The result of interpreting an IR function.
//!
//! It holds all that a caller could see: the result, the final memory and the ordered effects.
//! Beside them are the condition for undefined behaviour, and the choices that the terms depend on.

use negzero_term::{Format, Term};

use super::value::{Lane, Origin};
use crate::address::Address;
use crate::caveat::Caveat;
use crate::freedom::{Bound, Freedoms};
use crate::memory::Memory;
use crate::trace::TraceEntry;

/// Everything that a function does.
#[derive(Debug)]
pub(crate) struct Meaning {
    pub result: Vec<Lane>,
    pub memory: Memory,
    /// Loads, stores and inline assembly, in order.
    pub effects: Vec<Effect>,
    pub undefined: Term,
    /// Where a loop meets the unroll limit.
    pub caveats: Vec<Caveat>,
    /// The condition under which two accesses overlap, though `noalias` or alias metadata may let
    /// LLVM assume that they do not.
    pub overlap: Term,
    /// Whether a value that is computed from `undef` has several uses, which may see it differently.
    pub shares_undef: bool,
    pub freedoms: Freedoms,
    pub approximations: Vec<(Term, Bound)>,
    pub formats: Vec<Format>,
    pub trace: Vec<TraceEntry>,
}

/// A load, a store or a block of inline assembly.
#[derive(Clone, Debug)]
pub(crate) struct Effect {
    pub kind: EffectKind,
    /// `None` for inline assembly, and for a volatile access through `undef` or `poison`.
    pub address: Option<Address>,
    pub guard: Term,
    pub line: u32,
    /// The scalars that were loaded or stored, each with its offset in bytes.
    pub scalars: Vec<(u64, Lane, Option<Format>)>,
    pub(super) origin: Origin,
    /// The memory that is read never changes.
    pub(super) constant: bool,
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
