//! Makes goals smaller, so that they can be swept, and so that more of them have one shape.
//!
//! Each function that returns a goal *over-approximates*: if the old goal is satisfiable, so is the
//! new one. Showing the new one unsatisfiable therefore settles the old one, while a model of the new
//! one shows nothing.

use negzero_semantics::Role;
use negzero_term::{Graph, Kind, Op, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use super::partition::connected;
use crate::assignment::unknown_of;

/// `goal` without its address arithmetic. Each byte that is read from memory becomes a variable of
/// its own, which forgets that equal addresses hold equal bytes. Then `a ∧ b` becomes `a` if `b`
/// has no float operation and shares no variable with `a`.
pub(super) fn over_approximation(g: &Graph, goal: Term) -> Term {
    let free = g.transform(&[goal], |term, _| {
        unknown_of(g, term).filter(|&id| matches!(Role::of(g, id), Role::Memory(_)))?;

        let name = format!("memory byte {}", term.index());
        Some(Role::Source.variable(g, &name, g.width(term)))
    })[0];

    let mut conditions = Vec::new();
    let mut seen = FxHashSet::default();
    let mut pending = vec![free];
    while let Some(term) = pending.pop() {
        let node = g.node(term);
        match node.op {
            _ if !seen.insert(term) => {}
            Op::And => pending.extend(node.operands()),
            Op::Not if g.node(node[0]).op == Op::Or => {
                pending.extend(g.node(node[0]).operands().iter().map(|&each| g.not(each)))
            }
            _ => conditions.push(term),
        }
    }
    let parts = connected(g, &conditions, |_| true)
        .into_iter()
        .map(|part| g.all(part.into_iter().map(|at| conditions[at])));
    let computes = |part: &Term| {
        g.cone(&[*part])
            .into_iter()
            .any(|term| matches!(g.node(term).op, Op::Float(..) | Op::ToInt { .. }))
    };
    let (kept, dropped): (Vec<Term>, Vec<Term>) = parts.partition(computes);
    match (kept.is_empty(), dropped.is_empty()) {
        (true, _) => goal,
        (_, true) => free,
        _ => g.all(kept),
    }
}

/// The `kept` terms nearest to the root of a large goal, with fresh variables for all below them.
/// That is often enough: where both sides share a node deep down, nothing under it matters.
pub(super) fn top_of(g: &Graph, goal: Term, kept: usize) -> Option<Term> {
    let mut near = vec![goal];
    let mut seen = FxHashSet::from_iter([goal]);
    for at in 0..kept {
        let node = g.node(*near.get(at)?);
        near.extend(
            node.operands()
                .iter()
                .filter(|&&operand| seen.insert(operand)),
        );
    }
    let mut rebuilt: FxHashMap<Term, Term> = FxHashMap::default();
    for &far in &near[kept..] {
        let free = || g.variable(&format!("term {}", far.index()), Kind::Input, g.width(far));
        rebuilt.insert(far, if g.value(far).is_some() { far } else { free() });
    }
    near.truncate(kept);
    near.sort_unstable();
    for term in near {
        let node = g.node(term);
        let operands: Vec<Term> = node
            .operands()
            .iter()
            .map(|operand| rebuilt[operand])
            .collect();
        rebuilt.insert(term, g.build(node.op, node.width, &operands));
    }
    Some(rebuilt[&goal])
}
