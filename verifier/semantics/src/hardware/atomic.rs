//! The integer operations of atomics.

use negzero_ir::AtomicOp;
use negzero_term::{Graph, Term};

/// What an atomic leaves in place of `old`. A float operation gives nothing.
pub(crate) fn integer_update(g: &Graph, op: AtomicOp, old: Term, data: Term) -> Option<Term> {
    let zero = g.constant(g.width(old), 0);
    Some(match op {
        AtomicOp::Xchg => data,
        AtomicOp::Add => g.add(old, data),
        AtomicOp::Sub => g.sub(old, data),
        AtomicOp::And => g.and(old, data),
        AtomicOp::Nand => g.not(g.and(old, data)),
        AtomicOp::Or => g.or(old, data),
        AtomicOp::Xor => g.xor(old, data),
        AtomicOp::Max => g.smax(old, data),
        AtomicOp::Min => g.smin(old, data),
        AtomicOp::UMax => g.umax(old, data),
        AtomicOp::UMin => g.umin(old, data),
        AtomicOp::UIncWrap => g.ite(g.ult(old, data), g.offset(old, 1), zero),
        AtomicOp::UDecWrap => {
            let wraps = g.or(g.equals(old, 0), g.ult(data, old));
            g.ite(wraps, data, g.offset(old, -1))
        }
        AtomicOp::USubCond => g.ite(g.ult(old, data), old, g.sub(old, data)),
        AtomicOp::USubSat => g.ite(g.ult(old, data), zero, g.sub(old, data)),
        AtomicOp::FAdd
        | AtomicOp::FSub
        | AtomicOp::FMax
        | AtomicOp::FMin
        | AtomicOp::FMaximum
        | AtomicOp::FMinimum => return None,
    })
}
