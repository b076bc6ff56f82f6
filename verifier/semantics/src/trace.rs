//! The intermediate values of a run.
//!
//! Each side records what every instruction produced, as terms. Evaluated on a counterexample, the
//! two traces show where the sides part.

use negzero_ir::ValueId;
use negzero_term::{Format, Term};

/// What one executed instruction produced.
#[derive(Clone, Debug)]
pub struct TraceEntry {
    pub line: u32,
    /// The IR value, on an IR side.
    pub value: Option<ValueId>,
    /// The value's or the register's name.
    pub name: String,
    /// Whether it was executed.
    pub guard: Term,
    pub lanes: Vec<Traced>,
}

/// One scalar of a [`TraceEntry`].
#[derive(Clone, Copy, Debug)]
pub struct Traced {
    pub bits: Term,
    pub format: Option<Format>,
    pub poison: Term,
}
