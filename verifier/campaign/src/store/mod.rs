//! The result folder that `--out` names, the same for every command.
//!
//! `run.json` describes the run, and is only ever replaced whole. `records.jsonl` holds one
//! [`Entry`] a line, and is only ever appended to. So a folder can be read whenever and however
//! its writer stopped. `docs/nightly.md` lists the fields.

mod campaign;
mod evidence;
mod folder;
mod merge;
mod statistics;

use std::path::{Path, PathBuf};

use negzero_check::{Compiler, Record, Settings};
use serde::{Deserialize, Serialize};

use crate::triage::Cause;
use crate::triage::known::{List, Status};

pub use campaign::{Campaign, Configuration, Limit, NotAShard, Plan, Shard};
pub use evidence::{Contrast, Evidence};
pub use folder::{StoreError, Writer, read};
pub use merge::{Merged, MergedCampaign, merge};
pub use statistics::{Occurrences, Statistics};

/// The version of the folder's format. Fields may be added without changing it.
pub const FORMAT: u32 = 1;

/// What `run.json` holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Run {
    /// [`FORMAT`].
    pub format: u32,
    /// `check`, `lit`, `refine`, `fuzz` or `triage`.
    pub command: String,
    /// Whether the command came to its end.
    pub finished: bool,
    /// The bugs that `--known` listed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub known: Vec<KnownBug>,
    /// For `fuzz`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub campaign: Option<Campaign>,
}

impl Run {
    /// A run of `command` that has just begun.
    pub fn new(command: &str) -> Self {
        Run {
            format: FORMAT,
            command: command.to_owned(),
            finished: false,
            known: Vec::new(),
            campaign: None,
        }
    }
}

/// A listed bug, after its reproducer was run again.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KnownBug {
    /// Its name in the list.
    pub name: String,
    /// The cause that its reproducer has now. Findings with this cause are known.
    pub cause: Option<String>,
    /// Whether its reproducer passed.
    pub gone: bool,
    /// Why its reproducer could not be run. It then excuses nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unchecked: Option<String>,
}

impl KnownBug {
    /// A bug that still fails with this cause.
    pub fn live(name: String, cause: String) -> Self {
        KnownBug {
            name,
            cause: Some(cause),
            gone: false,
            unchecked: None,
        }
    }

    /// A bug with this status: once for each cause, if it has any.
    pub fn with_status(name: String, status: &Status) -> Vec<Self> {
        let unchecked = match status {
            Status::Live(causes) => {
                let live = |cause: &Cause| KnownBug::live(name.clone(), cause.to_string());
                return causes.iter().map(live).collect();
            }
            Status::Gone => None,
            Status::Unchecked(reason) => Some(reason.clone()),
        };
        vec![KnownBug {
            name,
            cause: None,
            gone: unchecked.is_none(),
            unchecked,
        }]
    }

    /// Runs the reproducer of each bug in a list.
    pub fn rerun(list: &List, compiler: &Compiler, settings: &Settings) -> Vec<Self> {
        let statuses = list.rerun(compiler, settings).into_iter().enumerate();
        let bugs = |(position, status)| KnownBug::with_status(list.name(position), &status);
        statuses.flat_map(bugs).collect()
    }
}

/// One line of `records.jsonl`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// The check, as `--format json` prints it.
    #[serde(flatten)]
    pub record: Record,
    /// For `fuzz` and `triage`. The record is then that of the reduced function.
    #[serde(flatten)]
    pub finding: Option<Finding>,
    /// What a report shows of the check. It is stored, and not printed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Evidence>,
}

impl Entry {
    /// Names the file of a finding of `fuzz` or `triage` in full. A folder may move, so its
    /// records name files within it.
    pub fn locate(&mut self, folder: &Path) {
        let Some(finding) = &mut self.finding else {
            return;
        };
        let file = &mut self.record.origin.file;
        let full = folder.join(&*file).display().to_string();
        let quoted = shlex::Quoter::new().allow_nul(true).quote(&full);
        finding.command = finding
            .command
            .replacen(&*file, &quoted.unwrap_or_default(), 1);
        *file = full;
    }
}

/// A failure, reduced and traced to its cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// One line that is the same for all failures of one bug.
    pub cause: String,
    /// The reduced function, as a module.
    pub reproducer: String,
    /// The `negzero check` command that fails on the record's file.
    pub command: String,
    /// The number of the generated case.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub case: Option<u64>,
}

/// What a result folder holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Results {
    /// Where it is.
    pub folder: PathBuf,
    /// The run.
    pub run: Run,
    /// In the order in which they were reported.
    pub entries: Vec<Entry>,
}
