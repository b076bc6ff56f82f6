//! A float taken apart: `x = if nan { some NaN } else { sign ++ magnitude }`.

use negzero_term::Term;

/// A float's number. Where it is a NaN, the sign and the magnitude may be anything.
#[derive(Clone, Copy, Debug)]
pub(super) struct Parts {
    pub nan: Term,
    pub sign: Term,
    pub magnitude: Term,
}

/// Runs a step of a recursion that is as deep as the graph.
pub(super) fn deeper<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(256 << 10, 4 << 20, step)
}
