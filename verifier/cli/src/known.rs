//! `--known`: failures that are already listed do not fail the run.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use negzero_check::{Compiler, Settings};
use negzero_triage::known::{List, Matcher, Update};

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

/// The list that `--known` names.
pub struct Known {
    path: PathBuf,
    accepts: bool,
    pub matcher: Matcher,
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
        Ok(Some(Known {
            path: path.clone(),
            accepts: self.accept,
            matcher: Matcher::new(list, self.accept, compiler, settings),
        }))
    }
}

impl Known {
    /// Saves what was accepted, and prints the updates to the list on standard error.
    pub fn finish(&self) -> Result<()> {
        if self.accepts {
            let saved = self.matcher.list().save(&self.path);
            saved.with_context(|| format!("cannot write to {}", self.path.display()))?;
        }
        for (name, update) in self.matcher.updates() {
            let line = match update {
                Update::Added => format!("added to {}: {name}", self.path.display()),
                Update::Gone => format!("known bug gone: {name}"),
                Update::NotRun(reason) => format!("known bug not run: {name}: {reason}"),
            };
            writeln!(io::stderr(), "{}", text::printable(&line))?;
        }
        Ok(())
    }
}
