//! How far a freely chosen float can be from a computed one.
//!
//! A tolerance is encoded as "any value, if it is near enough". Interval arithmetic cannot see
//! through that test, so an envelope tells it where such a value lies.

use negzero_term::{Format, Term};

/// The chosen `value` matters only within `radius` of `center`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Envelope {
    /// The unknown of a [`Choice`](crate::Choice).
    pub value: Term,
    pub format: Format,
    pub center: Term,
    pub radius: Radius,
    /// One bit. Where it is clear, the value may be anything.
    pub applies: Term,
    /// The IR states no bound, as for `reassoc` and `afn`. The prover then adds a tolerance of its
    /// own for each operation that `center` is computed by, on well-conditioned inputs only.
    pub is_assumed: bool,
}

/// A distance between floats.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Radius {
    /// So many steps from one float to the next.
    Steps(u64),
    Absolute(f64),
}
