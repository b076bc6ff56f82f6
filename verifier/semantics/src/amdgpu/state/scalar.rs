//! Merging two values of a scalar register.
//!
//! A lane mask with only lane 0 active has 31 constant bits. Selecting on the one live bit keeps
//! them constant, so that later checks on other lanes fold away.

use negzero_term::{Graph, Term};

/// One of two 32-bit scalars. If both are lane masks, the other lanes' bits stay constant.
pub(super) fn select_scalar(g: &Graph, condition: Term, then: Term, otherwise: Term) -> Term {
    let is_mask = |value| g.value(g.extract(value, 1, 31)) == Some(0);
    if then == otherwise || !is_mask(then) || !is_mask(otherwise) {
        return g.ite(condition, then, otherwise);
    }
    g.zext(g.ite(condition, g.bit(then, 0), g.bit(otherwise, 0)), 32)
}
