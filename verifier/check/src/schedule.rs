//! Decides many checks on all cores, and hands the records over in order.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use rustix::process::{Resource, getrlimit};

use crate::{Check, Record, Settings, Sides};

/// The cap on this process's address space, such as `ulimit -v` sets.
fn address_space() -> u64 {
    let caps = [Resource::As, Resource::Data].map(|resource| getrlimit(resource).current);
    caps.into_iter().flatten().min().unwrap_or(u64::MAX)
}

/// The stack for a thread that compiles or decides: enough for the deepest functions. It is only
/// reserved, but a cap on the address space counts it all, and so makes it smaller.
pub fn stack_bytes() -> usize {
    (address_space() / 64).clamp(8 << 20, 256 << 20) as usize
}

/// The most threads for rayon's pool that leave half of a capped address space for data.
pub fn most_jobs() -> usize {
    // What glibc's allocator reserves for each thread.
    const HEAP_BYTES: u64 = 64 << 20;
    // Each job has a thread in the pool, and one in `decide_all`.
    let job_bytes = 2 * (stack_bytes() as u64 + HEAP_BYTES);
    (address_space() / 2 / job_bytes).clamp(1, 1024) as usize
}

/// The positions of the checks, with those that ask the same question together.
fn groups(checks: &[Check]) -> Vec<Vec<usize>> {
    let fingerprints: Vec<_> = checks
        .par_iter()
        .map(|check| check.sides().map(Sides::fingerprint))
        .collect();
    let essence = |position: usize| checks[position].sides().map(Sides::essence);
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut candidates: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
    for (position, fingerprint) in fingerprints.into_iter().enumerate() {
        if let Some(fingerprint) = fingerprint {
            let similar = candidates.entry(fingerprint).or_default();
            // The cap keeps this linear where many different checks share a fingerprint.
            let mut recent = similar.iter().rev().take(8);
            if let Some(&group) =
                recent.find(|&&group| essence(groups[group][0]) == essence(position))
            {
                groups[group].push(position);
                continue;
            }
            similar.push(groups.len());
        }
        groups.push(vec![position]);
    }
    groups
}

/// Whether a record is as true of an equal check elsewhere: it must name no line.
fn is_shareable(record: &Record) -> bool {
    let mut sentences = record.reason.iter().chain(&record.assumptions);
    record.counterexample.is_none() && !sentences.any(|sentence| sentence.contains("line "))
}

/// Decides every check, on as many threads as rayon's pool has, and calls `take` with each record
/// in the order of `checks`. Equal checks are decided once. It stops at `take`'s first error.
pub fn decide_all<E>(
    checks: &[Check],
    settings: &Settings,
    mut take: impl FnMut(&Check, Record) -> Result<(), E>,
) -> Result<(), E> {
    let (groups, next_group) = (groups(checks), AtomicUsize::new(0));
    let work = |records: mpsc::Sender<(usize, Record)>| {
        while let Some(group) = groups.get(next_group.fetch_add(1, Ordering::Relaxed)) {
            let first = checks[group[0]].decide(settings);
            for &position in &group[1..] {
                let record = match is_shareable(&first) {
                    true => Record {
                        origin: checks[position].origin.clone(),
                        millis: 0,
                        ..first.clone()
                    },
                    false => checks[position].decide(settings),
                };
                records.send((position, record)).ok()?;
            }
            records.send((group[0], first)).ok()?;
        }
        Some(())
    };
    // Not rayon's own threads: one that waits for a sweep would start another check meanwhile,
    // and that check's time would count against the first one's timeout.
    std::thread::scope(|scope| {
        let (sender, records) = mpsc::channel();
        let start = |_| {
            let (thread, sender) = (std::thread::Builder::new(), sender.clone());
            let thread = thread.stack_size(stack_bytes());
            thread.spawn_scoped(scope, || work(sender)).ok()
        };
        // Where the system gives fewer threads, those that there are do all the work.
        let threads = rayon::current_num_threads().min(groups.len());
        match (0..threads).map_while(start).count() {
            0 => drop(work(sender)),
            _ => drop(sender),
        }
        let (mut early, mut due) = (BTreeMap::new(), 0);
        for (position, record) in records {
            early.insert(position, record);
            while let Some(record) = early.remove(&due) {
                take(&checks[due], record)?;
                due += 1;
            }
        }
        Ok(())
    })
}

/// The record of each check.
pub(crate) fn records(checks: &[Check], settings: &Settings) -> Vec<Record> {
    let mut records = Vec::new();
    let Ok(()) = decide_all(checks, settings, |_, record| {
        records.push(record);
        Ok::<_, Infallible>(())
    });
    records
}
