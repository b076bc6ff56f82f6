//! The order in which blocks run, so that lanes meet as they do under maximal convergence.
//!
//! Lanes are together at an instruction if they are in the same trip of every loop around it. So
//! a loop's next trip waits for all of its blocks, and the blocks after a loop wait for all trips.

use negzero_ir::{BlockId, Function};

/// Of the blocks that are waiting, the one with the least turn runs next.
pub(super) type Turn = (usize, usize);

pub(super) struct Schedule {
    /// For each block, its place in an order in which every loop is contiguous.
    position: Vec<usize>,
    /// For each loop's header, the last place in its loop.
    last: Vec<usize>,
    /// For each block, the header of the innermost loop that it is in.
    header: Vec<Option<usize>>,
    pub is_reducible: bool,
}

impl Schedule {
    pub fn of(function: &Function) -> Schedule {
        let (order, count) = (function.reverse_post_order(), function.blocks.len());
        let mut rank = vec![usize::MAX; count];
        order
            .iter()
            .enumerate()
            .for_each(|(at, block)| rank[block.index()] = at);
        let predecessors = function.predecessors();
        // The headers of the loops around each block, outermost first, as ranks.
        let (mut nests, mut is_reducible) = (vec![Vec::new(); count], true);
        for header in order.iter().map(|block| block.index()) {
            let is_reached = |block: &usize| rank[*block] != usize::MAX;
            let from = |block: usize| {
                predecessors[block]
                    .iter()
                    .map(|it| it.index())
                    .filter(is_reached)
            };
            let mut pending = Vec::from_iter(from(header).filter(|&it| rank[it] >= rank[header]));
            if !pending.is_empty() {
                nests[header].push(rank[header]);
            }
            while let Some(block) = pending.pop() {
                if rank[block] < rank[header] {
                    is_reducible = false;
                } else if nests[block].last() != Some(&rank[header]) {
                    nests[block].push(rank[header]);
                    pending.extend(from(block));
                }
            }
        }
        let mut blocks = Vec::from_iter(order.iter().map(|block| block.index()));
        if is_reducible {
            blocks.sort_by_cached_key(|&block| [&nests[block][..], &[rank[block]]].concat());
        }
        let (mut position, mut last) = (vec![0; count], vec![0; count]);
        for (at, &block) in blocks.iter().enumerate() {
            (position[block], last[block]) = (at, at);
            for &header in nests[block].iter().filter(|_| is_reducible) {
                last[order[header].index()] = at;
            }
        }
        let header = |nest: &Vec<usize>| Some(order[*nest.last()?].index());
        Schedule {
            header: nests.iter().map(header).collect(),
            position,
            last,
            is_reducible,
        }
    }

    /// Whether the edge leaves the innermost loop that `from` is in.
    pub fn leaves_loop(&self, from: BlockId, to: BlockId) -> bool {
        self.header[from.index()].is_some_and(|header| {
            !(self.position[header]..=self.last[header]).contains(&self.position[to.index()])
        })
    }

    pub fn goes_back(&self, from: BlockId, to: BlockId) -> bool {
        self.position[to.index()] <= self.position[from.index()]
    }

    /// When `to` runs for the lanes that come to it from `from`.
    pub fn turn(&self, from: BlockId, to: BlockId) -> Turn {
        let position = self.position[to.index()];
        match self.is_reducible && self.goes_back(from, to) {
            // Where loops end together, the innermost goes round first.
            true => (self.last[to.index()], usize::MAX - position),
            false => (position, 0),
        }
    }
}
