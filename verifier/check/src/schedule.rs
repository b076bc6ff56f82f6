//! Decides many checks on all cores, and hands the records over in order.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{Check, Record, Settings, Sides};

/// The stack that a thread needs for the deepest functions. It is only reserved, not touched.
pub const STACK_BYTES: usize = 256 << 20;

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
        for sender in std::iter::repeat_n(sender, rayon::current_num_threads().min(groups.len())) {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            thread
                .spawn_scoped(scope, || work(sender))
                .expect("the system can start a thread");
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
