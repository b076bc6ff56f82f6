//! Sees through the operations that only move a float: selections, sign changes and slices.
//!
//! A compiler sees through them too, so a rewrite that applies to an operand applies to what is
//! moved into that operand.

use negzero_term::{Graph, Op, Term};
use rustc_hash::{FxHashMap, FxHashSet};

/// Long chains of moves are followed only through so many terms.
const MOST_TERMS: usize = 256;

/// The terms whose bits may be moved into `term`, itself and the moves among them, operands first.
pub(super) fn sources(g: &Graph, term: Term) -> Vec<Term> {
    let (mut found, mut seen) = (vec![term], FxHashSet::from_iter([term]));
    for at in 0..MOST_TERMS {
        let Some(node) = found.get(at).map(|&term| g.node(term)) else {
            break;
        };
        let moved = match node.op {
            Op::Concat | Op::Extract { .. } | Op::Not => node.operands(),
            Op::Ite => &node.operands()[1..],
            Op::WithNan(_) => &node.operands()[..1],
            _ => &[],
        };
        found.extend(moved.iter().filter(|&&operand| seen.insert(operand)));
    }
    found.sort_unstable();
    found
}

/// `term`, with each of its [`sources`] that `replacements` names replaced.
pub(super) fn with_sources(g: &Graph, term: Term, replacements: &FxHashMap<Term, Term>) -> Term {
    if replacements.is_empty() {
        return term;
    }
    let mut changed: FxHashMap<Term, Term> = FxHashMap::default();
    for source in sources(g, term) {
        let node = g.node(source);
        if let Some(&replacement) = replacements.get(&source) {
            changed.insert(source, replacement);
        } else if !matches!(node.op, Op::Float(..) | Op::WithNan(_))
            && node.operands().iter().any(|old| changed.contains_key(old))
        {
            let new = |old: &Term| *changed.get(old).unwrap_or(old);
            let operands: Vec<Term> = node.operands().iter().map(new).collect();
            changed.insert(source, g.build(node.op, node.width, &operands));
        }
    }
    changed.get(&term).copied().unwrap_or(term)
}
