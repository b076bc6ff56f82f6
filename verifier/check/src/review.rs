//! What a patch to a test does to its verdicts.

use rustc_hash::FxHashMap;

use crate::schedule::records;
use crate::{Change, Check, Record, Settings, Sides, Verdict, decide_all};

fn change(before: Option<Verdict>, after: Verdict) -> Change {
    let was = |test: fn(Verdict) -> bool| before.is_some_and(test);
    match after {
        _ if after.is_wrong() && was(Verdict::is_wrong) => Change::StillWrong,
        _ if after.is_wrong() => Change::NewlyWrong,
        _ if after.is_right() && was(Verdict::is_wrong) => Change::Fixed,
        _ if !after.is_right()
            && was(|before| before.is_right() || before == Verdict::Miscompile) =>
        {
            Change::NoLongerDecided
        }
        _ => Change::Harmless,
    }
}

/// Decides the checks of `after` that are new or differ from their counterparts in `before`, and
/// calls `take` with each record, which has its `change` and its `base_verdict`.
pub fn review<E>(
    before: &[Check],
    after: &[Check],
    settings: &Settings,
    mut take: impl FnMut(&Check, Record) -> Result<(), E>,
) -> Result<(), E> {
    let mut earlier: FxHashMap<_, Vec<&Check>> = FxHashMap::default();
    for check in before {
        earlier
            .entry((&check.origin.function, &check.origin.cpu))
            .or_default()
            .push(check);
    }
    let (mut changed, mut counterparts, mut has_counterpart) = (Vec::new(), Vec::new(), Vec::new());
    for check in after {
        // A patch may edit a RUN line, so take the earlier one whose flags differ least.
        let distance = |other: &&&Check| {
            let (ours, theirs) = (&check.origin.flags, &other.origin.flags);
            ours.len() + theirs.len()
                - 2 * ours
                    .iter()
                    .filter(|flag| theirs.contains(flag))
                    .count()
                    .min(theirs.len())
        };
        let candidates = earlier.get(&(&check.origin.function, &check.origin.cpu));
        let counterpart = candidates
            .into_iter()
            .flatten()
            .min_by_key(distance)
            .copied();
        let normalized = |check: &Check| check.sides().map(Sides::normalized);
        if counterpart.is_none_or(|counterpart| normalized(counterpart) != normalized(check)) {
            changed.push(check.clone());
            has_counterpart.push(counterpart.is_some());
            counterparts.extend(counterpart.cloned());
        }
    }
    let mut verdicts = records(&counterparts, settings)
        .into_iter()
        .map(|record| record.verdict);
    let mut bases = has_counterpart
        .into_iter()
        .map(|has| if has { verdicts.next() } else { None });
    decide_all(&changed, settings, |check, record| {
        let base_verdict = bases.next().flatten();
        take(
            check,
            Record {
                base_verdict,
                change: Some(change(base_verdict, record.verdict)),
                ..record
            },
        )
    })
}
