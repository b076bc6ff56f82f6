//! `--known`: failures that are already listed do not fail the run.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use negzero_campaign::store::{Finding, KnownBug};
use negzero_campaign::triage::known::{Entry, List, Status};
use negzero_campaign::triage::{Cause, Failure, Setup, Symptom, diagnose, reduce};
use negzero_check::{Check, Compiler, Record, Settings};
use negzero_ir::Function;
use negzero_prove::Allowed;

use crate::text;

#[derive(Args, Debug)]
#[command(next_help_heading = "Known bugs")]
pub struct KnownOptions {
    /// A list of known bugs, which do not fail the run; those that are gone are reported
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Add this run's new bugs to that list, and make the file if there is none
    #[arg(long, requires = "known")]
    accept: bool,
}

/// A list of known bugs, and what this run has seen of each.
pub struct Known {
    path: PathBuf,
    accepts: bool,
    list: List,
    /// One for each entry.
    standings: Vec<Standing>,
    listed_before: usize,
    /// None for code that cannot be compiled again, where only the very same function is known.
    compiler: Option<Compiler>,
    settings: Settings,
}

enum Standing {
    Rerun(Status),
    /// A check of this run is the entry's own function, and fails as the entry says.
    Met,
}

impl KnownOptions {
    /// Reads the list, if one is named, and runs its reproducers.
    pub fn open(&self, compiler: Option<&Compiler>, settings: &Settings) -> Result<Option<Known>> {
        let Some(path) = &self.known else {
            return Ok(None);
        };
        let list = match self.accept && !path.exists() {
            true => List::default(),
            false => List::load(path)
                .with_context(|| format!("cannot read the known bugs in {}", path.display()))?,
        };
        let compiler = compiler.filter(|it| !matches!(it, Compiler::Assembly { .. }));
        let statuses = match compiler {
            Some(compiler) => list.rerun(compiler, settings),
            None => vec![
                Status::Unchecked("no check of this run is its function".to_owned());
                list.bugs.len()
            ],
        };
        Ok(Some(Known {
            path: path.clone(),
            accepts: self.accept,
            listed_before: list.bugs.len(),
            list,
            standings: statuses.into_iter().map(Standing::Rerun).collect(),
            compiler: compiler.cloned(),
            settings: settings.clone(),
        }))
    }
}

impl Known {
    /// The name of the listed bug with this cause. With `--accept`, a new one is listed first.
    pub fn name_of(&mut self, setup: &Setup, reduced: &Failure, cause: &Cause) -> Option<String> {
        let has_cause =
            |it: &Standing| matches!(it, Standing::Rerun(Status::Live(own)) if own.contains(cause));
        let position = self.standings.iter().position(has_cause).or_else(|| {
            let entry = Entry::new(setup, reduced, cause.to_string());
            self.accept(entry, Standing::Rerun(Status::Live(vec![cause.clone()])))
        });
        position.map(|position| self.list.name(position))
    }

    /// For a failing check: what it comes down to, and the name of the listed bug that it is.
    pub fn examine(&mut self, check: &Check, record: &Record) -> (Option<Finding>, Option<String>) {
        let name = &check.origin.function;
        let is_mentioned = |entry: &Entry| {
            entry.cpu == check.origin.cpu && entry.ir.iter().any(|line| line.contains(name))
        };
        let matters = record.verdict.is_wrong() || self.list.bugs.iter().any(is_mentioned);
        let Some(function) = check.function().filter(|_| matters) else {
            return (None, None);
        };
        let setup = Setup::of(
            self.compiler.as_ref().unwrap_or(&Compiler::BuiltIn(None)),
            check,
        );
        let same = self.meet(&setup, function, check, record);
        let Some(failure) = Failure::of(function, record) else {
            return (None, None);
        };
        let finding = |cause: String, function: &Function| Finding {
            cause,
            reproducer: function.to_string(),
            command: setup.command(&check.origin.file),
            case: None,
        };
        if same.is_none() && self.compiler.is_some() {
            let reduced = reduce(&setup, &failure);
            // One that does not fail on its own has no cause, and is listed whole.
            if setup.fails_again(&reduced) {
                let cause = diagnose(&setup, &reduced).cause;
                let name = self.name_of(&setup, &reduced, &cause);
                return (Some(finding(cause.to_string(), &reduced.function)), name);
            }
        }
        let note = format!("@{name} on {}", setup.cpu);
        let position =
            same.or_else(|| self.accept(Entry::new(&setup, &failure, note), Standing::Met));
        let finding = position
            .and_then(|position| self.cause(position))
            .map(|cause| finding(cause, function));
        (finding, position.map(|position| self.list.name(position)))
    }

    /// The entry whose reproducer is this very check, if the check fails as the entry says.
    fn meet(
        &mut self,
        setup: &Setup,
        function: &Function,
        check: &Check,
        record: &Record,
    ) -> Option<usize> {
        let symptom = Symptom::Error(String::new());
        let own = Entry::new(
            setup,
            &Failure {
                function: function.clone(),
                symptom,
            },
            "",
        );
        let is_own = |entry: &Entry| {
            (&entry.cpu, &entry.flags, &entry.ir) == (&own.cpu, &own.flags, &own.ir)
        };
        let positions = (0..self.list.bugs.len()).filter(|&at| is_own(&self.list.bugs[at]));
        let mut positions: Vec<_> = positions.collect();
        positions.retain(|&position| self.observe(position, check, record) == Some(true));
        positions.first().copied()
    }

    /// Whether a check of an entry's own function fails as the entry says, if that can be told.
    fn observe(&mut self, position: usize, check: &Check, record: &Record) -> Option<bool> {
        let fails = match (&self.list.bugs[position].witness, check.sides()) {
            (Some(witness), Some(sides)) => {
                match negzero_prove::replay(&sides.subject(), witness, &self.settings)
                    .ok()?
                    .allowed
                {
                    Allowed::Unknown(_) => return None,
                    allowed => allowed == Allowed::No,
                }
            }
            (Some(_), None) => return None,
            (None, sides) => sides.is_none() && record.verdict.is_wrong(),
        };
        match &mut self.standings[position] {
            Standing::Rerun(Status::Live(_)) | Standing::Met => {}
            standing if fails => *standing = Standing::Met,
            standing if check.sides().is_some() && !record.verdict.is_wrong() => {
                *standing = Standing::Rerun(Status::Gone)
            }
            _ => {}
        }
        Some(fails)
    }

    fn accept(&mut self, entry: Entry, standing: Standing) -> Option<usize> {
        self.accepts.then(|| {
            self.list.bugs.push(entry);
            self.standings.push(standing);
            self.standings.len() - 1
        })
    }

    fn cause(&self, position: usize) -> Option<String> {
        match &self.standings[position] {
            Standing::Rerun(Status::Live(causes)) => causes.first().map(Cause::to_string),
            Standing::Met => Some(self.list.name(position)),
            Standing::Rerun(_) => None,
        }
    }

    /// The list as a result folder holds it.
    pub fn bugs(&self) -> Vec<KnownBug> {
        let bugs = |(position, standing): (usize, &Standing)| {
            let name = self.list.name(position);
            match standing {
                Standing::Rerun(status) => KnownBug::with_status(name, status),
                Standing::Met => vec![KnownBug::live(name.clone(), name)],
            }
        };
        self.standings.iter().enumerate().flat_map(bugs).collect()
    }

    /// Saves what was accepted, and prints what is news about the list on standard error.
    pub fn finish(&self) -> Result<()> {
        if self.accepts {
            let saved = self.list.save(&self.path);
            saved.with_context(|| format!("cannot write to {}", self.path.display()))?;
        }
        let news = self
            .standings
            .iter()
            .enumerate()
            .filter_map(|(position, standing)| {
                let name = self.list.name(position);
                Some(match standing {
                    _ if position >= self.listed_before => {
                        format!("added to {}: {name}", self.path.display())
                    }
                    Standing::Rerun(Status::Gone) => format!("known bug gone: {name}"),
                    Standing::Rerun(Status::Unchecked(reason)) => {
                        format!("known bug not run: {name}: {reason}")
                    }
                    _ => return None,
                })
            });
        for line in news {
            writeln!(io::stderr(), "{}", text::printable(&line))?;
        }
        Ok(())
    }
}
