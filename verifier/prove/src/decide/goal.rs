//! Goals cut down to what matters, so that they are small enough to sweep and alike enough to share
//! one proof.

use std::collections::hash_map::Entry;

use negzero_semantics::{GLOBAL, PRIVATE};
use negzero_term::{Graph, Kind, Op, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::group::connected;
use crate::witness::unknown_of;

/// A goal up to the names of its variables.
pub(crate) type Shape = Vec<(Op, Option<Kind>, u32, Vec<u32>)>;

/// A goal that can be set wherever `goal` can. Each byte that is read from memory is a variable of
/// its own, and the conditions that then have nothing to do with any float operation are gone.
pub(crate) fn loosened(g: &Graph, goal: Term) -> Term {
    let free = g.transform(&[goal], |term, address| {
        let id = unknown_of(g, term).filter(|&id| {
            !address.is_empty() && [GLOBAL, PRIVATE].contains(&g.unknown(id).name.as_str())
        })?;

        Some(g.variable(
            &format!("source byte {}", term.index()),
            g.kind(id),
            g.width(term),
        ))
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

pub(crate) fn shape(g: &Graph, goal: Term) -> Shape {
    let mut order: FxHashMap<Term, u32> = FxHashMap::default();
    let mut entered = FxHashSet::default();
    let mut pending = vec![goal];
    let mut shape = Shape::new();
    while let Some(term) = pending.pop() {
        let node = g.node(term);
        if entered.insert(term) {
            pending.push(term);
            pending.extend(
                node.operands()
                    .iter()
                    .filter(|operand| !order.contains_key(operand)),
            );
        } else if let Entry::Vacant(place) = order.entry(term) {
            place.insert(shape.len() as u32);
            let (op, kind) = match node.op {
                Op::Unknown(id) if node.operands().is_empty() => (Op::Const(0), Some(g.kind(id))),
                op => (op, None),
            };
            shape.push((
                op,
                kind,
                node.width,
                node.operands()
                    .iter()
                    .map(|operand| order[operand])
                    .collect(),
            ));
        }
    }
    shape
}

/// A large goal with all but its nearest `kept` terms as variables: it can be set wherever `goal`
/// can. Where both sides have become one node deep down, nothing deeper matters.
pub(crate) fn near_part(g: &Graph, goal: Term, kept: usize) -> Option<Term> {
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
