//! Decides checks, and prints and stores their records.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use negzero_campaign::store::{Entry, Evidence, Run, Writer};
use negzero_check::{Cache, Change, Check, Patch, Record, Settings, Verdict, decide_all};

use crate::inputs::Inputs;
use crate::known::Known;
use crate::options::{Format, OutputOptions};
use crate::tally::Tally;
use crate::{Status, github, launch, text};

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
    inputs: Inputs,
    pub known: Option<Known>,
    cache: Option<Arc<Cache>>,
    pending: Vec<Check>,
    functions_found: BTreeSet<String>,
    pub tally: Tally,
    unchecked_kernels: BTreeSet<String>,
    has_bad_input: bool,
}

impl<'a> Reporter<'a> {
    pub fn new(
        command: &str,
        arguments: Arguments<'a>,
        options: &'a OutputOptions,
        settings: &'a Settings,
    ) -> Result<Self> {
        let open = |path: &PathBuf| {
            Cache::open(path).with_context(|| format!("--cache: cannot use {}", path.display()))
        };
        let cache = options.cache.as_ref().map(open).transpose()?.map(Arc::new);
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
            inputs: Inputs::default(),
            known: None,
            cache,
            pending: Vec::new(),
            functions_found: BTreeSet::new(),
            tally: Tally::default(),
            unchecked_kernels: BTreeSet::new(),
            has_bad_input: false,
        })
    }

    fn prepare(&self, checks: &mut [Check]) {
        self.options.apply(checks);
        if let Some(cache) = &self.cache {
            checks.iter_mut().for_each(|it| it.use_cache(cache));
        }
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
        self.prepare(&mut checks);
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
    pub fn review(
        &mut self,
        patch: &Patch,
        mut before: Vec<Check>,
        after: Result<Vec<Check>>,
    ) -> Result<()> {
        self.tally.is_review = true;
        let mut unread = (after.as_ref()).map_or(Vec::new(), |checks| patch.unread_bodies(checks));
        unread.retain(|(check, _)| self.options.wants(check));
        let after = self.wanted(after);
        self.prepare(&mut before);
        patch.review(&before, &after, &unread, self.settings, |check, record| {
            self.record(check, record)
        })
    }

    fn flush(&mut self) -> Result<()> {
        let checks = std::mem::take(&mut self.pending);
        decide_all(&checks, self.settings, |check, record| {
            self.record(check, record)
        })
    }

    fn record(&mut self, check: &Check, mut record: Record) -> Result<()> {
        launch::save_failure(
            check,
            &mut record,
            self.options
                .out
                .as_ref()
                .map(|it| it.join("launches"))
                .as_deref(),
        )?;
        let mut finding = None;
        if let Some(known) = self
            .known
            .as_mut()
            .filter(|_| record.change != Some(Change::StillWrong))
        {
            (finding, record.known) = known.matcher.examine(check, &record);
        }
        self.tally.add(&record);
        if check.is_kernel() && record.verdict == Verdict::Unsupported {
            self.unchecked_kernels
                .insert(record.origin.function.clone());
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
            let start = start.into_iter().chain(self.options.rules());
            // No command line can hold a name with a null character.
            let arguments = (self.arguments)(check);
            if entry.record.verdict.is_wrong() {
                evidence.files = self.inputs.keep(folder, &arguments, &entry.record)?;
                evidence.source = evidence
                    .source
                    .or(check.function().map(ToString::to_string));
            }
            evidence.command = text::shell(start.chain(arguments)).ok();
            entry.evidence = Some(evidence);
            folder.append(&entry)?;
            entry.evidence = None;
        }
        let text = match (self.options.format, &entry.record.known) {
            (Format::Json, _) => serde_json::to_string(&entry)?,
            (Format::Text, None) => text::record(&entry.record, self.options.verbose),
            (Format::Text, Some(name)) => text::block(
                &format!("{:<11} {}", "known", text::origin(&check.origin)),
                std::slice::from_ref(name),
            ),
        };
        writeln!(io::stdout(), "{text}")?;
        // GitHub reads both streams, and standard output may have to stay JSON.
        match (
            self.options
                .github
                .then(|| github::annotation(&entry.record))
                .flatten(),
            self.options.format,
        ) {
            (Some(annotation), Format::Text) => writeln!(io::stdout(), "{annotation}")?,
            (Some(annotation), Format::Json) => writeln!(io::stderr(), "{annotation}")?,
            (None, _) => {}
        }
        Ok(())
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
        if self.options.format == Format::Text && !(self.has_bad_input && self.tally.total() == 0) {
            writeln!(io::stdout(), "{}", self.tally.summary())?;
        }
        // A helper's proof must not pass for its kernel's. LLVM's tests are mostly kernels.
        if !self.unchecked_kernels.is_empty() && self.run.command == "check" {
            let names = Vec::from_iter(
                self.unchecked_kernels
                    .iter()
                    .take(8)
                    .map(|it| format!("@{it}")),
            );
            let count = text::count(self.unchecked_kernels.len(), "kernel");
            text::warn(&format_args!(
                "{count} could NOT be checked, whatever else was: {}",
                names.join(", ")
            ));
        }
        Ok(match self.has_bad_input {
            true => Status::BadInput,
            false => self.tally.status(self.options.strict),
        })
    }
}
