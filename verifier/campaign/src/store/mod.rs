//! The result folder that `--out` names, the same for every command.
//!
//! `run.json` describes the run, and is only ever replaced whole. `records.jsonl` holds one
//! [`Entry`] a line, and is only ever appended to. So a folder can be read whenever and however
//! its writer stopped. `docs/nightly.md` lists the fields.

mod campaign;
mod errors;
mod evidence;
mod folder;
mod merge;
mod statistics;

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use negzero_check::{Change, Record};
use serde::{Deserialize, Serialize};

pub use campaign::{Campaign, Configuration, Limit, NotAShard, Plan, Shard};
pub use evidence::{Contrast, Evidence, Signature};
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
    /// When it last started, in UTC, such as `2030-01-31T02:00:00Z`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub started: Option<String>,
    /// Whether the command came to its end.
    pub finished: bool,
    /// How many lines `records.jsonl` had when this was written. Fewer mean that it is damaged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub records: Option<u64>,
    /// The bugs that `--known` listed, and of which the run has seen something.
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
            started: Some(humantime::format_rfc3339_seconds(SystemTime::now()).to_string()),
            finished: false,
            records: None,
            known: Vec::new(),
            campaign: None,
        }
    }
}

/// Whether a finding fails the run, and if not, why not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Standing {
    New,
    Known,
    Fixed,
}

/// A standing and a cause.
pub(crate) type Group = (Standing, String);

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
    /// What a campaign keeps one finding of. A new failure never hides behind a known or a fixed
    /// one of the same cause.
    pub(crate) fn group(&self) -> Option<Group> {
        let standing = match self.record.change {
            Some(Change::Fixed) => Standing::Fixed,
            _ if self.record.known.is_some() => Standing::Known,
            _ => Standing::New,
        };
        Some((standing, self.finding.as_ref()?.cause.clone()))
    }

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
