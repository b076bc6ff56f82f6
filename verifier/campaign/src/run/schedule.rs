//! Which cases make up a batch, and how batches run side by side yet end in order.

use negzero_check::map_in_order;

use crate::store::{Limit, Plan, Shard};

/// The cases in a batch: enough to outweigh the start of `llc`, yet few to narrow after a crash.
const BATCH_CASES: u64 = 64;

/// How many batches each job may run ahead of a slow one. It bounds the memory.
const LOOKAHEAD: usize = 32;

/// Cases that are compiled together.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Batch {
    /// A position in the plan's configurations.
    pub configuration: usize,
    pub cases: Vec<u64>,
}

/// A shard's batches, in the order in which an unsharded run has them.
///
/// The cases form a table with a column for each configuration, and a batch is a piece of one
/// column. Shards take turns at the batches, shifted by one in each round, so that each of them
/// comes to every configuration.
pub(super) fn batches(plan: &Plan, shard: Shard) -> impl Iterator<Item = Batch> + Send {
    let columns = plan.configurations.len() as u64;
    let end = match plan.limit {
        Limit::Cases(limit) => limit,
        Limit::Seconds(_) => u64::MAX,
    };
    let case = move |row: u64, column: u64| row * columns + column;
    (0..)
        .map(move |number| (number / columns, number % columns))
        .take_while(move |&(round, column)| case(round * BATCH_CASES, column) < end)
        .filter(move |&(round, column)| owns(shard, round * BATCH_CASES, column))
        .map(move |(round, column)| Batch {
            configuration: column as usize,
            cases: (round * BATCH_CASES..(round + 1) * BATCH_CASES)
                .map(|row| case(row, column))
                .filter(|&case| case < end)
                .collect(),
        })
}

/// Whether the case in this row and column of the table is the shard's.
pub(super) fn owns(shard: Shard, row: u64, column: u64) -> bool {
    (row / BATCH_CASES + column) % u64::from(shard.count()) == u64::from(shard.index())
}

/// Orders cases as an unsharded run meets them.
pub(crate) fn rank(plan: &Plan, case: u64) -> impl Ord + use<> {
    let columns = plan.configurations.len().max(1) as u64;
    (case / columns / BATCH_CASES, case % columns, case)
}

/// [`map_in_order`], with a campaign's bound on how far the jobs run ahead.
pub(super) fn in_order<Task, Done: Send, Error>(
    tasks: impl Iterator<Item = Task> + Send,
    jobs: usize,
    work: impl Fn(Task) -> Done + Sync,
    take: impl FnMut(Option<Done>) -> Result<(), Error>,
) -> Result<(), Error> {
    map_in_order(tasks, jobs, jobs * LOOKAHEAD, work, take)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Configuration;

    fn cases_of(shard: &str, configurations: usize, limit: u64) -> Vec<u64> {
        let configuration = Configuration {
            cpu: "gfx900".to_owned(),
            flags: Vec::new(),
        };
        let plan = Plan {
            negzero: String::new(),
            compiler: String::new(),
            seed: 0,
            limit: Limit::Cases(limit),
            configurations: vec![configuration; configurations],
            weights: Default::default(),
            originals: None,
        };
        let batches = batches(&plan, shard.parse().unwrap());
        let in_column = |batch: &Batch| {
            assert!(
                batch
                    .cases
                    .iter()
                    .all(|&case| case as usize % configurations == batch.configuration)
            )
        };
        let cases: Vec<u64> = batches
            .inspect(in_column)
            .flat_map(|batch| batch.cases)
            .collect();
        assert!(cases.is_sorted_by_key(|&case| rank(&plan, case)));
        cases
    }

    #[test]
    fn shards_split_the_cases_without_gap_or_overlap() {
        for (shards, configurations, limit) in
            [(1, 1, 0), (1, 7, 3), (4, 1, 1000), (4, 12, 5003), (3, 5, 7)]
        {
            let each = (0..shards)
                .map(|index| cases_of(&format!("{index}/{shards}"), configurations, limit));
            let mut all: Vec<u64> = each.flatten().collect();
            all.sort_unstable();
            assert_eq!(all, Vec::from_iter(0..limit));
        }
    }
}
