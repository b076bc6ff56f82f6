//! Counts the records of a run, for its last line and its exit status.

use std::collections::BTreeMap;

use negzero_check::{Change, Record, Verdict};

use crate::{Status, text};

#[derive(Default)]
pub struct Tally {
    /// Whether only what a patch changed is checked.
    pub is_review: bool,
    pub skipped_run_lines: usize,
    /// Failures that are listed. They are not among `verdicts`.
    known: usize,
    verdicts: BTreeMap<Verdict, usize>,
    changes: BTreeMap<Change, usize>,
    /// The tested checks whose results differed on an input that could not be judged.
    unjudged: usize,
    /// The changed checks that are neither right nor wrong.
    unchecked: usize,
    fails: bool,
}

impl Tally {
    pub fn add(&mut self, record: &Record) {
        self.fails |= record.is_new_failure() || record.change == Some(Change::NoLongerDecided);
        if record.known.is_some() {
            self.known += 1;
            return;
        }
        *self.verdicts.entry(record.verdict).or_default() += 1;
        self.unjudged += usize::from(record.unjudged.is_some());
        self.unchecked += usize::from(record.is_unchecked());
        if let Some(change) = record.change.filter(|it| *it != Change::Harmless) {
            *self.changes.entry(change).or_default() += 1;
        }
    }

    pub fn total(&self) -> usize {
        self.verdicts.values().sum::<usize>() + self.known
    }

    pub fn summary(&self) -> String {
        let noun = if self.is_review {
            "changed check"
        } else {
            "check"
        };
        let some = |count: usize, what: &str| (count > 0).then(|| format!("{count} {what}"));
        let verdicts = (self.verdicts.iter()).map(|(verdict, count)| format!("{count} {verdict}"));
        let changes = (self.changes.iter())
            .map(|(&change, count)| format!("{count} {}", text::change(change)));
        let unjudged = some(
            self.unjudged,
            "of the tested with a difference that could not be judged",
        );
        let skipped = (self.skipped_run_lines > 0)
            .then(|| text::count(self.skipped_run_lines, "RUN line") + " skipped");
        let mut summary = text::count(self.total(), noun);
        for (separator, parts) in [
            (
                ": ",
                Vec::from_iter(verdicts.chain(some(self.known, "known"))),
            ),
            ("; ", Vec::from_iter(unjudged)),
            (
                "; ",
                Vec::from_iter(changes.chain(some(self.unchecked, text::NOT_CHECKED))),
            ),
            ("; ", Vec::from_iter(skipped)),
        ] {
            if !parts.is_empty() {
                summary = summary + separator + &parts.join(", ");
            }
        }
        summary
    }

    pub fn status(&self, is_strict: bool) -> Status {
        let count = |verdict| self.verdicts.get(&verdict).copied().unwrap_or(0);
        let (tested, unsupported) = (count(Verdict::Tested), count(Verdict::Unsupported));
        // A patch that changes no check has nothing to be checked.
        let checked_nothing = unsupported == self.total() && (unsupported > 0 || !self.is_review);
        if self.fails {
            Status::Wrong
        } else if checked_nothing || is_strict && tested + unsupported > 0 {
            Status::Undecided
        } else {
            Status::Passed
        }
    }
}
