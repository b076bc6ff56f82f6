//! The one writer of a campaign's folder.

use std::io;
use std::time::{Duration, Instant};

use negzero_triage::known::{self, List, Matcher};

use super::job::Outcome;
use super::{Error, Options};
use crate::store::{Campaign, Entry, Results, Run, StoreError, Writer};

/// How much work a kill may cost. It never costs a finding.
const CHECKPOINT: Duration = Duration::from_secs(2);

/// The most cases that are kept although they did not fail again.
const MOST_UNCONFIRMED: u64 = 100;

const OWN_LIST: &str = "known.json";

/// The folder, and what it is to hold.
pub(super) struct Ledger {
    pub writer: Writer,
    pub results: Results,
    /// The list for `--known` that explains this campaign's failures.
    own_list: Matcher,
    has_unsaved_bugs: bool,
    saved: Instant,
}

impl Ledger {
    /// Opens the folder. The list stays empty until [`resume_list`](Self::resume_list).
    pub fn open(options: &Options, run: Run) -> Result<Ledger, StoreError> {
        let (writer, results) = Writer::open(&options.out, run)?;
        Ok(Ledger {
            writer,
            results,
            own_list: Matcher::new(List::default(), true, None, &options.settings),
            has_unsaved_bugs: true,
            saved: Instant::now(),
        })
    }

    /// Takes up the list of an earlier start. Without one, its findings are listed.
    pub fn resume_list(&mut self, options: &Options) {
        let entries = &self.results.entries;
        let stored = List::load(&options.out.join(OWN_LIST)).ok();
        let list = stored.filter(|_| !entries.is_empty()).unwrap_or_else(|| {
            let failures = entries.iter().filter(|it| it.record.verdict.is_wrong());
            let bug = |it: &Entry| Some(known::Entry::of_finding(it.finding.as_ref()?, &it.record));
            let mut list = List::default();
            list.bugs.extend(failures.filter_map(bug));
            list
        });
        self.own_list = Matcher::new(list, true, Some(&options.compiler), &options.settings);
    }

    pub fn campaign(&mut self) -> &mut Campaign {
        let campaign = self.results.run.campaign.as_mut();
        campaign.expect("the run is a campaign")
    }

    pub fn is_due(&self) -> bool {
        self.saved.elapsed() >= CHECKPOINT
    }

    pub fn save(&mut self) -> Result<(), StoreError> {
        self.saved = Instant::now();
        self.save_list()?;
        self.writer.save(&self.results.run)
    }

    fn save_list(&mut self) -> Result<(), StoreError> {
        match std::mem::take(&mut self.has_unsaved_bugs) {
            true => self.writer.put_json(OWN_LIST, &self.own_list.list()),
            false => Ok(()),
        }
    }

    /// Stores and reports a batch's new findings, and counts its cases.
    pub fn enter(
        &mut self,
        Outcome {
            summaries, traced, ..
        }: Outcome,
        mut report: impl FnMut(&Entry) -> io::Result<()>,
    ) -> Result<(), Error> {
        for (lead, note) in traced.leads {
            let is_new = &mut self.has_unsaved_bugs;
            self.own_list.find_or_accept(&lead, || {
                *is_new = true;
                note
            });
        }
        for (entry, text) in traced.findings {
            if (self.results.entries.iter()).all(|held| held.group() != entry.group()) {
                self.save_list()?;
                self.writer.put(&entry.record.origin.file, &text)?;
                self.writer.append(&entry)?;
                report(&entry)?;
                self.results.entries.push(entry);
            }
        }
        if self.campaign().statistics.unconfirmed < MOST_UNCONFIRMED {
            for (file, text) in &traced.unconfirmed {
                self.writer.put(file, text)?;
            }
        }
        let campaign = self.campaign();
        campaign.batches += 1;
        campaign.statistics.merge(&traced.statistics);
        for summary in summaries {
            summary.add_to(&mut campaign.statistics);
        }
        Ok(())
    }
}
