//! Decides checks, prints and stores their records, and works out the exit status.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use anyhow::{Context, Result};
use negzero_check::{Change, Check, Record, ResultFolder, Settings, Verdict, decide_all};

use crate::options::{Format, OutputOptions};
use crate::{Status, text};

/// Checks are decided in batches of about this size: few enough to hold in memory, and enough to
/// keep every core busy across small files.
const BATCH: usize = 4096;

pub struct Reporter<'a> {
    options: &'a OutputOptions,
    settings: &'a Settings,
    folder: Option<ResultFolder>,
    pending: Vec<Check>,
    functions_found: BTreeSet<String>,
    verdicts: BTreeMap<Verdict, usize>,
    /// Present in a review of a patch.
    changes: Option<BTreeMap<Change, usize>>,
    pub skipped_run_lines: usize,
    has_bad_input: bool,
}

impl<'a> Reporter<'a> {
    pub fn new(command: &str, options: &'a OutputOptions, settings: &'a Settings) -> Result<Self> {
        let folder = options.out.as_ref().map(|path| {
            ResultFolder::create(path, command)
                .with_context(|| format!("cannot write to {}", path.display()))
        });
        Ok(Reporter {
            options,
            settings,
            folder: folder.transpose()?,
            pending: Vec::new(),
            functions_found: BTreeSet::new(),
            verdicts: BTreeMap::new(),
            changes: None,
            skipped_run_lines: 0,
            has_bad_input: false,
        })
    }

    /// The wanted checks of a file. If it could not be read, says so, and lets the run go on.
    fn wanted(&mut self, checks: Result<Vec<Check>>) -> Vec<Check> {
        let mut checks = checks.unwrap_or_else(|error| {
            text::complain(&format_args!("{error:#}"));
            self.has_bad_input = true;
            Vec::new()
        });
        if !self.options.functions.is_empty() {
            checks.retain(|check| self.options.wants(check));
            self.functions_found
                .extend(checks.iter().map(|check| check.origin.function.clone()));
        }
        checks
    }

    /// Takes the checks of one file.
    pub fn add(&mut self, checks: Result<Vec<Check>>) -> Result<()> {
        let checks = self.wanted(checks);
        self.pending.extend(checks);
        if self.pending.len() >= BATCH {
            self.flush()
        } else {
            Ok(())
        }
    }

    /// Takes the checks of one file before a patch and after it.
    pub fn review(&mut self, before: &[Check], after: Result<Vec<Check>>) -> Result<()> {
        let after = self.wanted(after);
        self.changes.get_or_insert_default();
        negzero_check::review(before, &after, self.settings, |_, record| {
            self.record(&record)
        })
    }

    fn flush(&mut self) -> Result<()> {
        let checks = std::mem::take(&mut self.pending);
        decide_all(&checks, self.settings, |_, record| self.record(&record))
    }

    fn record(&mut self, record: &Record) -> Result<()> {
        *self.verdicts.entry(record.verdict).or_default() += 1;
        if let (Some(changes), Some(change)) = (&mut self.changes, record.change) {
            *changes.entry(change).or_default() += 1;
        }
        if let Some(folder) = &mut self.folder {
            folder
                .append(record)
                .context("cannot write to the result folder")?;
        }
        let text = match self.options.format {
            Format::Json => serde_json::to_string(record)?,
            Format::Text => text::record(record, self.options.verbose),
        };
        Ok(writeln!(io::stdout(), "{text}")?)
    }

    pub fn finish(mut self) -> Result<Status> {
        self.flush()?;
        self.folder
            .take()
            .map(ResultFolder::finish)
            .transpose()
            .context("cannot write to the result folder")?;
        for name in &self.options.functions {
            if !self.has_bad_input && !self.functions_found.contains(name.trim_start_matches('@')) {
                text::complain(&format_args!("there is no function @{name} to check"));
                self.has_bad_input = true;
            }
        }
        if self.options.format == Format::Text && !(self.has_bad_input && self.verdicts.is_empty())
        {
            writeln!(io::stdout(), "{}", self.summary())?;
        }
        Ok(self.status())
    }

    fn summary(&self) -> String {
        let total = self.verdicts.values().sum();
        let mut summary = text::count(
            total,
            if self.changes.is_some() {
                "changed check"
            } else {
                "check"
            },
        );
        let verdicts = self
            .verdicts
            .iter()
            .map(|(verdict, count)| format!("{count} {verdict}"));
        let changes = self
            .changes
            .iter()
            .flatten()
            .filter(|(change, _)| **change != Change::Harmless);
        let changes = changes.map(|(&change, count)| format!("{count} {}", text::change(change)));
        let skipped = (self.skipped_run_lines > 0)
            .then(|| text::count(self.skipped_run_lines, "RUN line") + " skipped");
        for (separator, parts) in [
            (": ", verdicts.collect::<Vec<_>>()),
            ("; ", changes.collect()),
            ("; ", Vec::from_iter(skipped)),
        ] {
            if !parts.is_empty() {
                summary = summary + separator + &parts.join(", ");
            }
        }
        summary
    }

    fn status(&self) -> Status {
        let verdicts = || self.verdicts.keys().copied();
        let (fails, checked_nothing) = match &self.changes {
            Some(changes) => (
                [Change::NewlyWrong, Change::NoLongerDecided]
                    .iter()
                    .any(|bad| changes.contains_key(bad)),
                false,
            ),
            None => (
                verdicts().any(Verdict::is_wrong),
                verdicts().all(|verdict| verdict == Verdict::Unsupported),
            ),
        };
        if self.has_bad_input {
            Status::BadInput
        } else if fails {
            Status::Wrong
        } else if checked_nothing || self.options.strict && !verdicts().all(Verdict::is_right) {
            Status::Undecided
        } else {
            Status::Passed
        }
    }
}
