//! What a campaign generated, and what it reached.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::generate;

/// Counts over the cases of a campaign. None of the maps grows with the number of cases.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Statistics {
    /// The cases, and the rows and operations in them.
    pub generated: generate::Statistics,
    /// How many cases had each verdict.
    pub verdicts: BTreeMap<String, u64>,
    /// How many were poison or undefined on every input that was tried.
    pub all_poison: u64,
    /// How many of the `tested` had a difference that could not be judged.
    pub unjudged: u64,
    /// How many failed in their batch, but not on their own.
    pub unconfirmed: u64,
    /// How many failures were skipped because they fell in the bucket of a common cause.
    pub not_reduced: u64,
    /// How many failures the baseline has too.
    pub old: u64,
    /// How many cases only the baseline fails on.
    pub fixed: u64,
    /// How many cases came from a stored corpus.
    pub replayed: u64,
    /// How many were made by changing a case of the corpus.
    pub offspring: u64,
    /// How many reached something new, and so are in the corpus.
    pub kept: u64,
    /// How many cases were unsupported for each reason.
    pub unsupported: BTreeMap<String, u64>,
    /// How many cases reached each opcode, such as `v_fma_f32`.
    pub opcodes: BTreeMap<String, u64>,
    /// How many reached each opcode with a modifier, such as `v_fma_f32 neg`.
    pub modifiers: BTreeMap<String, u64>,
    /// The cases of each cause.
    pub causes: BTreeMap<String, Occurrences>,
    /// The time that all jobs together took to generate, compile and validate.
    pub checking_seconds: f64,
    /// The time that they took to reduce failures and to find their causes.
    pub reducing_seconds: f64,
}

/// The failures that have one cause.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Occurrences {
    /// How many there were.
    pub cases: u64,
    /// The processors, each followed by its flags, on which they were seen.
    pub targets: BTreeSet<String>,
}

impl Statistics {
    /// The number of cases.
    pub fn cases(&self) -> u64 {
        self.generated.total.cases
    }

    /// Adds the counts of another shard.
    pub(crate) fn merge(&mut self, other: &Self) {
        self.generated.merge(&other.generated);

        self.all_poison += other.all_poison;
        self.unjudged += other.unjudged;
        self.unconfirmed += other.unconfirmed;
        self.old += other.old;
        self.replayed += other.replayed;
        self.offspring += other.offspring;
        self.kept += other.kept;
        self.fixed += other.fixed;
        self.not_reduced += other.not_reduced;
        self.checking_seconds += other.checking_seconds;
        self.reducing_seconds += other.reducing_seconds;
        for (own, their) in [
            (&mut self.verdicts, &other.verdicts),
            (&mut self.unsupported, &other.unsupported),
            (&mut self.opcodes, &other.opcodes),
            (&mut self.modifiers, &other.modifiers),
        ] {
            for (key, count) in their {
                *own.entry(key.clone()).or_default() += count;
            }
        }
        for (cause, their) in &other.causes {
            let own = self.causes.entry(cause.clone()).or_default();
            own.cases += their.cases;
            own.targets.extend(their.targets.iter().cloned());
        }
    }
}
