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
    /// A list of known bugs: a failure that they explain does not fail the run
    #[arg(long, value_name = "FILE")]
    known: Option<PathBuf>,
    /// Add this run's new bugs to that list, and make the file if there is none
    #[arg(long, requires = "known")]
    accept: bool,
    /// Run every reproducer in that list, and report the bugs that are gone
    #[arg(long, requires = "known")]
    recheck: bool,
}

/// The list that `--known` names.
pub struct Known {
    path: PathBuf,
    accepts: bool,
    rechecks: bool,
    pub matcher: Matcher,
}

/// Whether running a whole list takes no time to speak of, so that it need not be asked for.
pub fn is_free_to_recheck(compiler: &Compiler) -> bool {
    matches!(compiler, Compiler::BuiltIn(_))
}

impl KnownOptions {
    /// Reads the list, if one is named.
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
            rechecks: self.recheck || self.accept || compiler.is_some_and(is_free_to_recheck),
            matcher: Matcher::new(list, self.accept, compiler, settings),
        }))
    }
}

impl Known {
    /// Saves what was accepted, and prints the updates to the list on standard error.
    pub fn finish(&self) -> Result<()> {
        if self.accepts {
            let saved = List::add_to_file(&self.path, &self.matcher.accepted());
            saved.with_context(|| format!("cannot write to {}", self.path.display()))?;
        }
        if self.rechecks {
            self.matcher.recheck();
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
