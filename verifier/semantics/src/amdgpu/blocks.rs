//! The control-flow graph of a listing, in which each item is a block.
//!
//! LLVM lays out a loop's latch before its header as often as after it, so the order of the listing
//! does not show where a trip ends. The waves of a group must be in the same trip at a barrier.

use negzero_isa::{ItemKind, OperandKind, Program, Target};
use rustc_hash::FxHashMap;

use super::row::{Action, Condition};
use super::table::find;
use crate::schedule::Schedule;

/// The item that each name labels; `None` for a name that labels several.
pub(super) type Labels<'p> = FxHashMap<&'p str, Option<usize>>;

pub(super) fn labels(program: &Program) -> Labels<'_> {
    let mut labels = Labels::default();
    for (at, item) in program.items.iter().enumerate() {
        if let ItemKind::Label(name) = &item.kind {
            let entry = labels.entry(name.as_str());
            entry.and_modify(|first| *first = None).or_insert(Some(at));
        }
    }
    labels
}

/// The item after this one comes last. One past the last item stands for the end.
fn successors(program: &Program, target: &Target, labels: &Labels, at: usize) -> Vec<usize> {
    let instruction = match program.items.get(at).map(|it| &it.kind) {
        None | Some(ItemKind::ReturnToEpilog | ItemKind::Callee(_) | ItemKind::Data { .. }) => {
            return Vec::new();
        }
        Some(kind) => kind.instructions().first(),
    };
    let destination = || match &instruction?.operands.first()?.kind {
        OperandKind::Symbol(label) => *labels.get(label.as_str())?,
        _ => None,
    };
    match instruction.and_then(|it| find(&it.mnemonic, target)) {
        Some(Action::Return | Action::EndProgram) => Vec::new(),
        Some(Action::Branch(Condition::Always)) => Vec::from_iter(destination()),
        Some(Action::Branch(_)) => destination().into_iter().chain([at + 1]).collect(),
        _ => vec![at + 1],
    }
}

/// The items from which control can come to each.
pub(super) fn predecessors(program: &Program, target: &Target) -> Vec<Vec<usize>> {
    let (labels, mut predecessors) = (labels(program), vec![Vec::new(); program.items.len() + 1]);
    for at in 0..program.items.len() {
        let next = successors(program, target, &labels, at).into_iter();
        next.for_each(|next| predecessors[next].push(at));
    }
    predecessors
}

/// The schedule of the function that starts at `first`.
pub(super) fn schedule(
    program: &Program,
    target: &Target,
    labels: &Labels,
    first: usize,
) -> Schedule {
    let mut predecessors = vec![Vec::new(); program.items.len() + 1];
    let enter = |at| (at, successors(program, target, labels, at).into_iter());
    let (mut stack, mut order) = (vec![enter(first)], Vec::new());
    while let Some((at, rest)) = stack.last_mut() {
        let at = *at;
        let Some(next) = rest.next() else {
            order.push(at);
            stack.pop();
            continue;
        };
        if next != first && predecessors[next].is_empty() {
            stack.push(enter(next));
        }
        predecessors[next].push(at);
    }
    order.reverse();
    Schedule::new(&order, &predecessors)
}
