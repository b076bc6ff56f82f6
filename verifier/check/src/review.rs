//! What a patch to a test does to its verdicts.

use rustc_hash::FxHashMap;

use crate::record::Unchecked;
use crate::schedule::records;
use crate::{Change, Check, Edit, Patch, Record, Settings, Sides, Verdict, decide_all};

/// What became of a check that does not fail, if that is known.
fn change(before: Option<Verdict>, after: Verdict) -> Option<Change> {
    let was = |test: fn(Verdict) -> bool| before.is_some_and(test);
    match after.is_right() {
        true if was(Verdict::is_wrong) => Some(Change::Fixed),
        true => Some(Change::Harmless),
        false => was(|before| before.is_right() || before == Verdict::Miscompile)
            .then_some(Change::NoLongerDecided),
    }
}

/// Decides the checks of `after` that are new or differ from their counterparts in `before`, and
/// calls `take` with each record. That has its `base_verdict`, and its `change` unless it
/// [is unchecked](Record::is_unchecked).
pub fn review<E>(
    before: &[Check],
    after: &[Check],
    settings: &Settings,
    take: impl FnMut(&Check, Record) -> Result<(), E>,
) -> Result<(), E> {
    Patch::default().review(before, after, &[], settings, take)
}

impl Patch<'_> {
    /// Like [`review`], but an unsupported check counts as changed if its text did, and each
    /// record has its `edit`. The [`unread`](Self::unread_bodies) bodies come last.
    pub fn review<E>(
        &self,
        before: &[Check],
        after: &[Check],
        unread: &[(Check, Edit)],
        settings: &Settings,
        mut take: impl FnMut(&Check, Record) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut changed, mut histories) = (Vec::new(), Vec::new());
        for (check, counterpart) in after.iter().zip(counterparts(before, after)) {
            let edit = self.edit(counterpart.map(|it| &it.origin), &check.origin);
            let normalized = |check: &Check| check.sides().map(Sides::normalized);
            let is_edited = || edit.is_some() || self.edits_ir_of(&check.origin.function);
            if counterpart.is_none_or(|it| normalized(it) != normalized(check))
                || check.sides().is_none() && is_edited()
            {
                changed.push(check.clone());
                histories.push((counterpart, edit));
            }
        }
        for (check, edit) in unread {
            changed.push(check.clone());
            histories.push((None, Some(edit.clone())));
        }
        let earlier = Vec::from_iter(histories.iter().filter_map(|it| it.0.cloned()));
        let mut bases = records(&earlier, settings).into_iter();
        let mut histories = histories.into_iter();
        decide_all(&changed, settings, |check, record| {
            let (counterpart, edit) = histories.next().unwrap_or_default();
            let earlier = counterpart.and_then(|it| Some((it, bases.next()?)));
            let base_verdict = earlier.as_ref().map(|(_, base)| base.verdict);
            let record = match earlier {
                Some((earlier, base)) if record.verdict.is_wrong() && base.verdict.is_wrong() => {
                    check.compare_failure(record, earlier, &base, settings)
                }
                _ => {
                    let change = match record.verdict.is_wrong() {
                        true => Some(Change::NewlyWrong),
                        false => change(base_verdict, record.verdict),
                    };
                    let unchecked = change.is_none().then(Unchecked::default);
                    Record {
                        base_verdict,
                        change,
                        unchecked,
                        ..record
                    }
                }
            };
            take(check, Record { edit, ..record })
        })
    }
}

/// For each check of `after`, the one of `before` that it continues.
fn counterparts<'a>(before: &'a [Check], after: &[Check]) -> Vec<Option<&'a Check>> {
    let mut earlier: FxHashMap<_, Vec<&Check>> = FxHashMap::default();
    for check in before {
        let key = (&check.origin.function, &check.origin.cpu);
        earlier.entry(key).or_default().push(check);
    }
    let counterpart = |check: &Check| {
        // A patch may edit a RUN line, so take the earlier one whose flags differ least.
        let distance = |other: &&&Check| {
            let (ours, theirs) = (&check.origin.flags, &other.origin.flags);
            let shared = ours.iter().filter(|flag| theirs.contains(flag)).count();
            let lines = [check, **other].map(|it| it.origin.run_line.unwrap_or(0));
            let flags = ours.len() + theirs.len() - 2 * shared.min(theirs.len());
            (flags, lines[0].abs_diff(lines[1]))
        };
        let candidates = earlier.get(&(&check.origin.function, &check.origin.cpu))?;
        candidates.iter().min_by_key(distance).copied()
    };
    after.iter().map(counterpart).collect()
}
