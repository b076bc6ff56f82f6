//! Divides terms into parts that share no unknown, so that each part can be decided alone.

use negzero_term::{Graph, Kind, Term};
use rustc_hash::FxHashMap;

use crate::assignment::unknown_of;

/// The positions of `roots`, so divided that no two parts share an unknown of a kind that `links`.
pub(crate) fn connected(
    g: &Graph,
    roots: &[Term],
    links: impl Fn(Kind) -> bool,
) -> Vec<Vec<usize>> {
    parts(g, roots, links, false)
}

/// The positions of `roots`, divided as finely as their choices allow.
pub(crate) fn independent(g: &Graph, roots: &[Term]) -> Vec<Vec<usize>> {
    parts(g, roots, |kind| kind == Kind::Choice, true)
}

/// The roots without an unknown that `links` are one part, unless each `stands_alone`.
fn parts(
    g: &Graph,
    roots: &[Term],
    links: impl Fn(Kind) -> bool,
    stands_alone: bool,
) -> Vec<Vec<usize>> {
    if roots.len() == 1 {
        return vec![vec![0]];
    }
    let mut parent: FxHashMap<Term, Term> = FxHashMap::default();
    fn root(parent: &mut FxHashMap<Term, Term>, mut term: Term) -> Option<Term> {
        while let above = *parent.get(&term)?
            && above != term
        {
            parent.insert(term, parent[&above]);
            term = above;
        }
        Some(term)
    }
    for term in g.cone(roots) {
        if unknown_of(g, term).is_some_and(|id| links(g.kind(id))) {
            parent.insert(term, term);
        }
        for &operand in g.node(term).operands() {
            if let Some(below) = root(&mut parent, operand) {
                parent.extend([(term, term), (below, term)]);
            }
        }
    }
    let mut parts: Vec<Vec<usize>> = Vec::new();
    let mut part_of: FxHashMap<Option<Term>, usize> = FxHashMap::default();
    for (at, &term) in roots.iter().enumerate() {
        let part = *part_of
            .entry(root(&mut parent, term).or(stands_alone.then_some(term)))
            .or_insert(parts.len());
        parts.resize(parts.len().max(part + 1), Vec::new());
        parts[part].push(at);
    }
    parts
}
