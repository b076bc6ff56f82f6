//! The order in which blocks run, so that lanes meet as they do under maximal convergence.
//!
//! Lanes are together at an instruction if they are in the same trip of every loop around it. So
//! a loop's next trip waits for all of its blocks, and the blocks after a loop wait for all trips.

use negzero_ir::{BlockId, Function};

/// Of the blocks that are waiting, the one with the least turn runs next.
pub(crate) type Turn = (usize, usize);

pub(crate) struct Schedule {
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
        let numbers = |blocks: &[BlockId]| Vec::from_iter(blocks.iter().map(|it| it.index()));
        let predecessors = function.predecessors();
        let predecessors = Vec::from_iter(predecessors.iter().map(|it| numbers(it)));
        Schedule::new(&numbers(&function.reverse_post_order()), &predecessors)
    }

    /// `order` is the reverse post-order of the blocks that can be reached.
    pub fn new(order: &[usize], predecessors: &[Vec<usize>]) -> Schedule {
        let count = predecessors.len();
        let mut rank = vec![usize::MAX; count];
        order
            .iter()
            .enumerate()
            .for_each(|(at, &block)| rank[block] = at);
        // The headers of the loops around each block, outermost first, as ranks.
        let (mut nests, mut is_reducible) = (vec![Vec::new(); count], true);
        for &header in order {
            let is_reached = |block: &usize| rank[*block] != usize::MAX;
            let from = |block: usize| predecessors[block].iter().copied().filter(is_reached);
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
        let mut blocks = order.to_vec();
        if is_reducible {
            blocks.sort_by_cached_key(|&block| [&nests[block][..], &[rank[block]]].concat());
        }
        let (mut position, mut last) = (vec![0; count], vec![0; count]);
        for (at, &block) in blocks.iter().enumerate() {
            (position[block], last[block]) = (at, at);
            for &header in nests[block].iter().filter(|_| is_reducible) {
                last[order[header]] = at;
            }
        }
        let header = |nest: &Vec<usize>| Some(order[*nest.last()?]);
        Schedule {
            header: nests.iter().map(header).collect(),
            position,
            last,
            is_reducible,
        }
    }

    /// Whether the edge leaves the innermost loop that `from` is in.
    pub fn leaves_loop(&self, from: usize, to: usize) -> bool {
        self.header[from].is_some_and(|header| {
            !(self.position[header]..=self.last[header]).contains(&self.position[to])
        })
    }

    pub fn goes_back(&self, from: usize, to: usize) -> bool {
        self.position[to] <= self.position[from]
    }

    /// When `to` runs for the lanes that come to it from `from`.
    pub fn turn(&self, from: usize, to: usize) -> Turn {
        let position = self.position[to];
        match self.is_reducible && self.goes_back(from, to) {
            // Where loops end together, the innermost goes round first.
            true => (self.last[to], usize::MAX - position),
            false => (position, 0),
        }
    }
}
