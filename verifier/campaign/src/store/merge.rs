//! Puts the shards of campaigns together.

use std::collections::BTreeSet;

use super::{Campaign, Entry, KnownBug, Plan, Results, Shard, Statistics};
use crate::run::rank;

/// Several result folders, with the shards of each campaign joined.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Merged {
    /// One for each plan and number of shards, in the order of their first folders.
    pub campaigns: Vec<MergedCampaign>,
    /// The folders of other commands, as they were.
    pub others: Vec<Results>,
}

/// The shards of one campaign, as if one run had done their cases.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MergedCampaign {
    /// What they have in common.
    pub plan: Plan,
    /// For each cause, the finding that an unsharded run reports; in the order of that run.
    pub findings: Vec<Entry>,
    /// The sums of their statistics.
    pub statistics: Statistics,
    /// The bugs that any of them was told of.
    pub known: Vec<KnownBug>,
    /// When the last of them started.
    pub started: Option<String>,
    /// The shards that no folder holds.
    pub missing: Vec<Shard>,
    /// The shards that were stopped before their end. What they found is included.
    pub unfinished: Vec<Shard>,
}

/// A folder of `fuzz`.
struct Part {
    campaign: Campaign,
    results: Results,
}

/// Joins the shards among `folders`. Of two copies of a shard, the one that came further counts.
pub fn merge(folders: impl IntoIterator<Item = Results>) -> Merged {
    let (mut groups, mut others) = (Vec::<Vec<Part>>::new(), Vec::new());
    for mut results in folders {
        let Some(campaign) = results.run.campaign.take() else {
            others.push(results);
            continue;
        };
        let is_sibling = |other: &Campaign| {
            other.plan == campaign.plan && other.shard.count() == campaign.shard.count()
        };
        match groups
            .iter_mut()
            .find(|parts| is_sibling(&parts[0].campaign))
        {
            Some(parts) => parts.push(Part { campaign, results }),
            None => groups.push(vec![Part { campaign, results }]),
        }
    }
    let campaigns = groups.into_iter().map(join).collect();
    Merged { campaigns, others }
}

fn join(mut parts: Vec<Part>) -> MergedCampaign {
    parts.sort_by_key(|Part { campaign, results }| {
        let progress = (
            campaign.batches,
            results.run.finished,
            results.entries.len(),
        );
        (campaign.shard.index(), std::cmp::Reverse(progress))
    });
    parts.dedup_by_key(|part| part.campaign.shard);
    let first = &parts[0].campaign;
    let is_missing = |shard: &Shard| parts.iter().all(|part| part.campaign.shard != *shard);
    let mut merged = MergedCampaign {
        plan: first.plan.clone(),
        findings: Vec::new(),
        statistics: Statistics::default(),
        known: Vec::new(),
        missing: first.shard.siblings().filter(is_missing).collect(),
        unfinished: Vec::new(),
        started: parts
            .iter()
            .filter_map(|it| it.results.run.started.clone())
            .max(),
    };
    for Part { campaign, results } in parts {
        merged.findings.extend(results.entries);
        merged.statistics.merge(&campaign.statistics);
        merged.known.extend(results.run.known);
        merged
            .unfinished
            .extend((!results.run.finished).then_some(campaign.shard));
    }
    merged.known.sort();
    merged.known.dedup();
    merged
        .findings
        .sort_by_key(|entry| Some(rank(&merged.plan, entry.finding.as_ref()?.case?)));
    let mut causes = BTreeSet::new();
    merged.findings.retain(|entry| causes.insert(entry.group()));
    merged
}
