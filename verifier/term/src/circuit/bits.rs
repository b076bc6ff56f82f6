//! Shifters and other small pieces of circuit.

use crate::{Graph, Term};

pub(super) fn nonzero(g: &Graph, term: Term) -> Term {
    g.not(g.equals(term, 0))
}

/// `term` at the top of `width` bits, which are at least as many.
pub(super) fn padded(g: &Graph, term: Term, width: u32) -> Term {
    match width - g.width(term) {
        0 => term,
        more => g.concat(term, g.constant(more, 0)),
    }
}

/// The top `width` bits of `term`, the last of them set if any lower bit is.
pub(super) fn sticky_top(g: &Graph, term: Term, width: u32) -> Term {
    match g.width(term).saturating_sub(width) {
        0 => padded(g, term, width),
        lost => g.concat(
            g.extract(term, lost + 1, width - 1),
            nonzero(g, g.extract(term, 0, lost + 1)),
        ),
    }
}

/// A barrel shifter for an unsigned `amount` of any width. `by` shifts by a constant, which is
/// at most the width.
fn barrel(g: &Graph, term: Term, amount: Term, by: impl Fn(Term, u32) -> Term) -> Term {
    let width = g.width(term);
    let stages = width.next_power_of_two().ilog2().min(g.width(amount));
    let near = (0..stages).fold(term, |term, stage| {
        g.ite(g.bit(amount, stage), by(term, 1 << stage), term)
    });
    match g.width(amount) - stages {
        0 => near,
        rest => g.ite(
            nonzero(g, g.extract(amount, stages, rest)),
            by(term, width),
            near,
        ),
    }
}

pub(super) fn shift_left(g: &Graph, term: Term, amount: Term) -> Term {
    barrel(g, term, amount, |term, by| {
        g.shl(term, g.constant(g.width(term), by.into()))
    })
}

pub(super) fn shift_right(g: &Graph, term: Term, amount: Term) -> Term {
    barrel(g, term, amount, |term, by| {
        g.lshr(term, g.constant(g.width(term), by.into()))
    })
}

/// Shifts right, and sets the last bit if a set bit is lost.
pub(super) fn shift_right_sticky(g: &Graph, term: Term, amount: Term) -> Term {
    let width = g.width(term);
    barrel(g, term, amount, |term, by| match width - by {
        0 | 1 => g.zext(nonzero(g, term), width),
        kept => g.zext(sticky_top(g, term, kept), width),
    })
}

/// `term`, or its two's complement where `negate` is set.
pub(super) fn negated_if(g: &Graph, negate: Term, term: Term) -> Term {
    let width = g.width(term);
    g.add(g.xor(term, g.sext(negate, width)), g.zext(negate, width))
}
