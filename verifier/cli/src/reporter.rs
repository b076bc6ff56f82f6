//! Decides checks, prints and stores their records, and works out the exit status.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use anyhow::{Context, Result};
use negzero_campaign::store::{Entry, Evidence, Run, Writer};
use negzero_check::{Change, Check, Record, Settings, Verdict, decide_all};

use crate::known::Known;
use crate::options::{Format, OutputOptions};
use crate::{Status, text};

/// Checks are decided in batches of about this size: few enough to hold in memory, and enough to
/// keep every core busy across small files.
const BATCH: usize = 4096;

/// The files and options with which the command makes a check.
type Arguments<'a> = &'a (dyn Fn(&Check) -> Vec<String> + Sync);

pub struct Reporter<'a> {
    arguments: Arguments<'a>,
    options: &'a OutputOptions,
    settings: &'a Settings,
    run: Run,
    folder: Option<Writer>,
    pub known: Option<Known>,
    /// Failures that are listed. They are not among `verdicts`.
    known_failures: usize,
    pending: Vec<Check>,
    functions_found: BTreeSet<String>,
    verdicts: BTreeMap<Verdict, usize>,
    /// The tested checks whose results differed on an input that could not be judged.
    unjudged: usize,
    /// Present in a review of a patch.
    changes: Option<BTreeMap<Change, usize>>,
    pub skipped_run_lines: usize,
    has_bad_input: bool,
}

impl<'a> Reporter<'a> {
    pub fn new(
        command: &str,
        arguments: Arguments<'a>,
        options: &'a OutputOptions,
        settings: &'a Settings,
    ) -> Result<Self> {
        let run = Run::new(command);
        let folder = options
            .out
            .as_ref()
            .map(|path| Writer::open(path, run.clone()).context("cannot write the result folder"));
        Ok(Reporter {
            arguments,
            options,
            settings,
            run,
            folder: folder.transpose()?.map(|(writer, _)| writer),
            known: None,
            known_failures: 0,
            pending: Vec::new(),
            functions_found: BTreeSet::new(),
            verdicts: BTreeMap::new(),
            unjudged: 0,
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
        for message in BTreeSet::from_iter(checks.iter().filter_map(text::syntax_error)) {
            text::complain(&message);
            self.has_bad_input = true;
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
        negzero_check::review(before, &after, self.settings, |check, record| {
            self.record(check, record)
        })
    }

    fn flush(&mut self) -> Result<()> {
        let checks = std::mem::take(&mut self.pending);
        decide_all(&checks, self.settings, |check, record| {
            self.record(check, record)
        })
    }

    fn record(&mut self, check: &Check, record: Record) -> Result<()> {
        let known = self
            .known
            .as_mut()
            .map(|known| known.matcher.examine(check, &record));
        let (finding, listed) = known.unwrap_or_default();
        if listed.is_some() {
            self.known_failures += 1;
        } else {
            *self.verdicts.entry(record.verdict).or_default() += 1;
            self.unjudged += usize::from(record.unjudged.is_some());
            if let (Some(changes), Some(change)) = (&mut self.changes, record.change) {
                *changes.entry(change).or_default() += 1;
            }
        }
        let mut entry = Entry {
            record,
            finding,
            evidence: None,
        };
        if let Some(folder) = &self.folder {
            let mut evidence = Evidence::new(check.sides(), &entry.record);
            let function = format!("--function={}", check.origin.function);
            let start = ["negzero".to_owned(), self.run.command.clone(), function];
            // No command line can hold a name with a null character.
            evidence.command = text::shell(start.into_iter().chain((self.arguments)(check))).ok();
            entry.evidence = Some(evidence);
            folder.append(&entry)?;
            entry.evidence = None;
        }
        let text = match (self.options.format, listed) {
            (Format::Json, None) => serde_json::to_string(&entry)?,
            (Format::Json, Some(name)) => {
                let mut object = serde_json::to_value(&entry)?;
                object["known"] = name.into();
                object.to_string()
            }
            (Format::Text, None) => text::record(&entry.record, self.options.verbose),
            (Format::Text, Some(name)) => text::block(
                &format!("{:<11} {}", "known", text::origin(&check.origin)),
                &[name],
            ),
        };
        Ok(writeln!(io::stdout(), "{text}")?)
    }

    pub fn finish(mut self) -> Result<Status> {
        self.flush()?;
        if let Some(known) = &self.known {
            known.finish()?;
            self.run.known = known.matcher.bugs();
        }
        self.run.finished = true;
        if let Some(folder) = &self.folder {
            folder.save(&self.run)?;
        }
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
        let total = self.verdicts.values().sum::<usize>() + self.known_failures;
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
            .map(|(verdict, count)| format!("{count} {verdict}"))
            .chain((self.known_failures > 0).then(|| format!("{} known", self.known_failures)));
        let changes = self
            .changes
            .iter()
            .flatten()
            .filter(|(change, _)| **change != Change::Harmless);
        let changes = changes.map(|(&change, count)| format!("{count} {}", text::change(change)));
        let unjudged = (self.unjudged > 0).then(|| {
            let count = self.unjudged;
            format!("{count} of the tested with a difference that could not be judged")
        });
        let skipped = (self.skipped_run_lines > 0)
            .then(|| text::count(self.skipped_run_lines, "RUN line") + " skipped");
        for (separator, parts) in [
            (": ", verdicts.collect::<Vec<_>>()),
            ("; ", Vec::from_iter(unjudged)),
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
                self.known_failures == 0
                    && verdicts().all(|verdict| verdict == Verdict::Unsupported),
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
