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
    /// The cause that its reproducer has now. Findings with this cause are known.
    pub cause: Option<String>,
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
