//! Reports a property that does not hold, with the graph and its values.

use negzero_term::{Graph, Term};

use crate::assignment::Values;

pub(super) fn require(g: &Graph, holds: bool, failure: &str, roots: &[Term], values: &Values) {
    let line = |term: Term| {
        let node = g.node(term);
        let (op, width, operands) = (node.op, node.width, node.operands());
        let value = values
            .get(&term)
            .map_or(String::new(), |bits| format!(" = {bits:#x}"));
        format!("{term:?}: i{width} {op:?} {operands:?}{value}\n")
    };
    let listing = || g.cone(roots).into_iter().map(line).collect::<String>();
    assert!(holds, "{failure}: {roots:?}\n{}", listing());
}
