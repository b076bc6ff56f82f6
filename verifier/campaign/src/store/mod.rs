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

use negzero_check::Record;
use serde::{Deserialize, Serialize};

pub use campaign::{Campaign, Configuration, Limit, NotAShard, Plan, Shard};
pub use evidence::{Contrast, Evidence};
pub use folder::{StoreError, Writer, read};
pub use merge::{Merged, MergedCampaign, merge};
pub use negzero_triage::Finding;
pub use negzero_triage::known::KnownBug;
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
