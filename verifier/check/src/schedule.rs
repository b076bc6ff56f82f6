//! Decides many checks on all cores, and hands the records over in order.

use std::collections::BTreeMap;
use std::convert::Infallible;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::parallel::map_in_order;
use crate::{Check, Record, Settings, Sides};

/// The positions of the checks, with those that ask the same question together.
fn groups(checks: &[Check]) -> Vec<Vec<usize>> {
    let fingerprints: Vec<_> = checks
        .par_iter()
        .map(|check| {
            check
                .sides()
                .filter(|_| check.launch.is_none())
                .map(Sides::fingerprint)
        })
        .collect();
    let normalized = |position: usize| checks[position].sides().map(Sides::normalized);
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let mut candidates: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
    for (position, fingerprint) in fingerprints.into_iter().enumerate() {
        if let Some(fingerprint) = fingerprint {
            let similar = candidates.entry(fingerprint).or_default();
            // The cap keeps this linear where many different checks share a fingerprint.
            let mut recent = similar.iter().rev().take(8);
            if let Some(&group) =
                recent.find(|&&group| normalized(groups[group][0]) == normalized(position))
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

fn names_line(sentence: &str) -> bool {
    let mut rests = sentence.split("line ").skip(1);
    rests.any(|rest| rest.starts_with(|it: char| it.is_ascii_digit()))
}

/// Whether a record is as true of an equal check elsewhere: it must name no line.
pub(crate) fn is_shareable(record: &Record) -> bool {
    let mut sentences = record
        .reason
        .iter()
        .chain(&record.assumptions)
        .chain(&record.obstacles);
    record.counterexample.is_none()
        && record.launch.is_none()
        && record.unjudged.is_none()
        && !sentences.any(|sentence| names_line(sentence))
}

/// Decides every check, on as many threads as rayon's pool has, and calls `take` with each record
/// in the order of `checks`. Equal checks are decided once. It stops at `take`'s first error.
pub fn decide_all<E>(
    checks: &[Check],
    settings: &Settings,
    mut take: impl FnMut(&Check, Record) -> Result<(), E>,
) -> Result<(), E> {
    let groups = groups(checks);
    let decide_group = |group: &Vec<usize>| {
        let first = checks[group[0]].decide_alone(settings);
        let record_at = |position: usize| match is_shareable(&first) {
            true => Record {
                origin: checks[position].origin.clone(),
                millis: 0,
                ..first.clone()
            },
            false => checks[position].decide_alone(settings),
        };
        let others = group[1..].iter();
        let mut records: Vec<_> = others.map(|&other| (other, record_at(other))).collect();
        records.push((group[0], first));
        let compared =
            |(at, record): (usize, Record)| (at, checks[at].against_baseline(record, settings));
        records.into_iter().map(compared).collect()
    };
    // Groups come in the order of their first checks, so their other records are early.
    let (mut early, mut due) = (BTreeMap::new(), 0);
    let take_group = |records: Option<Vec<(usize, Record)>>| {
        early.extend(records.into_iter().flatten());
        while let Some(record) = early.remove(&due) {
            take(&checks[due], record)?;
            due += 1;
        }
        Ok(())
    };
    let jobs = rayon::current_num_threads().min(groups.len());
    // No check waits for a slow one before it.
    let lookahead = groups.len();
    map_in_order(groups.iter(), jobs, lookahead, decide_group, take_group)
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
