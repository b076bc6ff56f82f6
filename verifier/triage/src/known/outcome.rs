//! What a run found out about each listed bug, as `run.json` stores it.

use negzero_check::{Compiler, Settings};
use serde::{Deserialize, Serialize};

use super::list::{List, Status};
use crate::cause::Cause;

/// A listed bug, after its reproducer was run again.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KnownBug {
    /// Its name in the list.
    pub name: String,
    /// The cause that it has now. Unless it is matched by evidence, findings with this cause are
    /// known.
    pub cause: Option<String>,
    /// Whether the records that it explains say so themselves.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_evidence: bool,
    /// Whether its reproducer passed.
    pub gone: bool,
    /// Why its reproducer could not be run. It then matches no failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unchecked: Option<String>,
}

impl KnownBug {
    /// A bug that still fails with this cause.
    pub fn live(name: String, cause: String) -> Self {
        KnownBug {
            name,
            cause: Some(cause),
            by_evidence: false,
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
        vec![KnownBug::not_live(name, unchecked)]
    }

    pub(super) fn not_live(name: String, unchecked: Option<String>) -> Self {
        KnownBug {
            name,
            cause: None,
            by_evidence: false,
            gone: unchecked.is_none(),
            unchecked,
        }
    }

    pub(super) fn by_evidence(name: String, cause: String) -> Self {
        KnownBug {
            by_evidence: true,
            ..KnownBug::live(name, cause)
        }
    }

    /// Whether every finding with this cause counts as this bug.
    pub fn stands_for(&self, cause: &str) -> bool {
        !self.by_evidence && self.cause.as_deref() == Some(cause)
    }

    /// Runs the reproducer of each bug in a list.
    pub fn rerun(list: &List, compiler: &Compiler, settings: &Settings) -> Vec<Self> {
        let statuses = list.rerun(compiler, settings).into_iter().enumerate();
        let bugs = |(position, status)| KnownBug::with_status(list.name(position), &status);
        statuses.flat_map(bugs).collect()
    }
}
