//! Clearing up the control flow that an edit leaves behind.

use negzero_ir::{Block, BlockId, Function, InstructionKind, Operand, Terminator};

/// Removes unreachable blocks, needless branches and `phi`s, and dead code.
pub(super) fn tidy(function: &mut Function) {
    loop {
        remove_unreachable(function);
        mend_phis(function);
        if !merge_blocks(function) {
            break;
        }
    }
    function.remove_dead_code();
}

fn edges(block: &mut Block) -> impl Iterator<Item = &mut Vec<(Operand, BlockId)>> {
    let instructions = block.instructions.iter_mut();
    instructions.filter_map(|instruction| match &mut instruction.kind {
        InstructionKind::Phi(incoming) => Some(incoming),
        _ => None,
    })
}

fn remove_unreachable(function: &mut Function) {
    let mut reached = function.reverse_post_order();
    reached.sort();
    let renumbered = |id: BlockId| Some(BlockId(reached.binary_search(&id).ok()? as u32));
    let mut ids = (0..).map(BlockId);
    (function.blocks).retain(|_| ids.next().and_then(renumbered).is_some());
    for block in &mut function.blocks {
        for incoming in edges(block) {
            incoming.retain_mut(|(_, from)| renumbered(*from).map(|id| *from = id).is_some());
        }
        let targets = match &mut block.terminator {
            Terminator::Br(target) => vec![target],
            Terminator::CondBr {
                if_true, if_false, ..
            } => vec![if_true, if_false],
            Terminator::Switch { default, cases, .. } => {
                let cases = cases.iter_mut().map(|case| &mut case.1);
                cases.chain([default]).collect()
            }
            Terminator::Ret(_) | Terminator::Unreachable => Vec::new(),
        };
        for target in targets {
            *target = renumbered(*target).unwrap_or(*target);
        }
    }
}

/// Leaves each `phi` one value for each edge, and replaces those with a single edge.
fn mend_phis(function: &mut Function) {
    for (index, sources) in function.predecessors().into_iter().enumerate() {
        for incoming in edges(&mut function.blocks[index]) {
            let mut left = sources.clone();
            incoming.retain(|(_, from)| {
                let edge = left.iter().position(|source| source == from);
                edge.map(|edge| left.swap_remove(edge)).is_some()
            });
        }
        while let Some(first) = function.blocks[index].instructions.first()
            && let (Some(id), InstructionKind::Phi(incoming)) = (first.result, &first.kind)
            && let [(value, _)] = &incoming[..]
        {
            let value = value.clone();
            function.blocks[index].instructions.remove(0);
            function.replace_uses(id, &value);
        }
    }
}

/// Appends each block to its only predecessor, where that has no other successor.
fn merge_blocks(function: &mut Function) -> bool {
    let (predecessors, mut merged) = (function.predecessors(), false);
    for id in function.reverse_post_order() {
        while let Terminator::Br(next) = function.blocks[id.index()].terminator
            && predecessors[next.index()].len() == 1
        {
            let tail = std::mem::replace(&mut function.blocks[next.index()], Block::new(""));
            for successor in tail.terminator.successors() {
                let incoming = edges(&mut function.blocks[successor.index()]).flatten();
                incoming
                    .filter(|edge| edge.1 == next)
                    .for_each(|edge| edge.1 = id);
            }
            let block = &mut function.blocks[id.index()];
            block.instructions.extend(tail.instructions);
            (block.terminator, merged) = (tail.terminator, true);
        }
    }
    merged
}
