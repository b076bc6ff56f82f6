//! Which blocks lie on every path to another.

use std::ops::Range;

use crate::{BlockId, Function};

/// The dominator tree, over the blocks' ranks in reverse post-order.
pub(crate) struct Dominators {
    rank: Vec<Option<usize>>,
    parent: Vec<usize>,
    /// The positions that each subtree takes in a pre-order walk.
    spans: Vec<Range<usize>>,
}

impl Dominators {
    pub fn new(function: &Function, predecessors: &[Vec<BlockId>]) -> Self {
        const UNSET: usize = usize::MAX;
        let order = function.reverse_post_order();
        let mut tree = Self {
            rank: vec![None; predecessors.len()],
            parent: vec![UNSET; order.len()],
            spans: Vec::new(),
        };
        for (rank, block) in order.iter().enumerate() {
            tree.rank[block.index()] = Some(rank);
        }
        tree.parent[0] = 0;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for (rank, block) in order.iter().enumerate().skip(1) {
                let ranks = predecessors[block.index()]
                    .iter()
                    .filter_map(|p| tree.rank[p.index()]);
                let placed = ranks.filter(|&rank| tree.parent[rank] != UNSET);
                let parent = placed
                    .reduce(|a, b| tree.common_ancestor(a, b))
                    .unwrap_or(UNSET);
                changed |= std::mem::replace(&mut tree.parent[rank], parent) != parent;
            }
        }
        tree.spans = spans(&tree.parent);
        tree
    }

    fn common_ancestor(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            (a, b) = (a.min(b), self.parent[a.max(b)]);
        }
        a
    }

    pub fn reaches(&self, block: BlockId) -> bool {
        self.rank[block.index()].is_some()
    }

    pub fn dominates(&self, upper: BlockId, lower: BlockId) -> bool {
        let ranks = self.rank[upper.index()].zip(self.rank[lower.index()]);
        ranks.is_some_and(|(upper, lower)| self.spans[upper].contains(&self.spans[lower].start))
    }
}

/// The pre-order positions of each subtree, in a tree whose parents come before their children.
fn spans(parents: &[usize]) -> Vec<Range<usize>> {
    let mut sizes = vec![1; parents.len()];
    for node in (1..parents.len()).rev() {
        sizes[parents[node]] += sizes[node];
    }
    // Each span grows to its full size as the node's children are placed.
    let mut spans = vec![0..1; parents.len()];
    for node in 1..parents.len() {
        let start = spans[parents[node]].end;
        spans[parents[node]].end += sizes[node];
        spans[node] = start..start + 1;
    }
    spans
}
