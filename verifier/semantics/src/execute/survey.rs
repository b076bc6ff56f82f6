//! What a run of the IR shows about the buffers that a kernel expects.

use negzero_term::{FloatOp, Format, Graph, Op, Term};
use rustc_hash::FxHashMap;

use super::emulate::Emulation;
use super::path::Path;
use crate::launch::{Action, Element, Side};

/// For each term that reaches a float operation by moves alone, the format of the first such.
fn consumers(g: &Graph, roots: &[Term]) -> FxHashMap<Term, Format> {
    let mut formats = FxHashMap::default();
    for node in g.cone(roots).into_iter().map(|it| g.node(it)) {
        let (format, floats) = match node.op {
            Op::Float(FloatOp::FromInt { .. }, ..) => continue,
            Op::Float(FloatOp::Convert { from: format }, ..)
            | Op::Float(FloatOp::Scale, format, _)
            | Op::ToInt { format, .. }
            | Op::Is(_, format) => (format, 1),
            Op::Float(_, format, _) | Op::FloatLess(format) | Op::FloatEqual(format) => (format, 3),
            _ => continue,
        };
        let mut pending = Vec::from_iter(node.operands().iter().take(floats).copied());
        while let Some(term) = pending.pop() {
            if let std::collections::hash_map::Entry::Vacant(slot) = formats.entry(term) {
                slot.insert(format);
                pending.extend(moved(g, term));
            }
        }
    }
    formats
}

/// The operands whose bits a term only passes on.
fn moved(g: &Graph, term: Term) -> Vec<Term> {
    let node = g.node(term);
    match node.op {
        Op::Ite => vec![node[1], node[2]],
        Op::Concat | Op::Extract { .. } => node.operands().to_vec(),
        _ => Vec::new(),
    }
}

/// The format of an operation's result that a stored term passes on.
fn producer(g: &Graph, term: Term, depth: u32) -> Option<Format> {
    match g.node(term).op {
        Op::WithNan(format) => Some(format),
        _ => (moved(g, term).into_iter()).find_map(|it| producer(g, it, depth.checked_sub(1)?)),
    }
}

/// The type of what the IR's access on each line moves.
fn types_by_line(path: &Path) -> FxHashMap<u32, Element> {
    let (g, tape) = (path.graph(), &path.tapes[Side::Ir as usize]);
    let results = tape.iter().flat_map(|it| match it.action {
        Action::Update { new, .. } => [it.operands(), new.to_vec()].concat(),
        _ => it.operands(),
    });
    let (formats, mut types) = (consumers(g, &Vec::from_iter(results)), FxHashMap::default());
    for operation in tape {
        let (reach, format) = match operation.action {
            Action::Load { reach, bits, .. } | Action::Update { reach, bits, .. } => {
                (reach, formats.get(&bits).copied())
            }
            Action::Store { reach, bits, .. } => (reach, producer(g, bits, 8)),
            _ => continue,
        };
        let integer = Element::Unsigned(8 << reach.size.trailing_zeros());
        let known = types.entry(operation.line).or_insert(integer);
        *known = format.map_or(*known, Element::Float);
    }
    types
}

impl Emulation {
    /// For each buffer that the IR touches, the type that its elements seem to have.
    pub fn elements(&self) -> Vec<Option<Element>> {
        let types = types_by_line(&self.paths[0]);
        let element = |lines: &Vec<u32>| {
            let own = lines.iter().filter_map(|it| types.get(it).copied());
            own.min_by_key(|it| (it.format().is_none(), it.width()))
        };
        self.lines.iter().map(element).collect()
    }
}
