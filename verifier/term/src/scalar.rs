//! Evaluates terms one value at a time.
//!
//! This is the reference: it defines what each operation computes, and every other evaluator and
//! encoding is tested against it. Counterexamples are replayed with it.

use rustc_hash::{FxBuildHasher, FxHashMap};

pub use crate::apply::{apply, rank};
use crate::{Graph, Node, Op, Term, UnknownId, mask};

/// The value of every term that `roots` depend on. `unknown` gives an unknown's value at its
/// arguments, which are none for a plain variable.
pub fn evaluate(
    graph: &Graph,
    roots: &[Term],
    mut unknown: impl FnMut(UnknownId, &[u64]) -> u64,
) -> FxHashMap<Term, u64> {
    let cone = graph.cone(roots);
    let mut values = FxHashMap::with_capacity_and_hasher(cone.len(), FxBuildHasher);
    for term in cone {
        let node = graph.node(term);
        let mut operands = [0; Node::MAX_OPERANDS];
        for (slot, operand) in operands.iter_mut().zip(node.operands()) {
            *slot = values[operand];
        }
        let value = match node.op {
            Op::Const(value) => value,
            Op::Unknown(id) => unknown(id, &operands[..node.operands().len()]) & mask(node.width),
            op => apply(op, node.width, graph.width(node[0]), &operands),
        };
        values.insert(term, value);
    }
    values
}
