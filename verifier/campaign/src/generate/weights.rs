//! How often each row of the table is drawn, and what came of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::table::{all_rows, rows_for_llc};
use super::{Case, opt};

/// The weight of each row, against the others of its group. 0 turns a row off.
///
/// It is stored as a map from names such as `op.fadd`, `idiom.fract` and `type.half`. A row
/// that is left out has its default weight, and a name that is not a row is ignored.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Weights(pub BTreeMap<String, u32>);

impl Default for Weights {
    fn default() -> Self {
        Self(
            rows_for_llc()
                .map(|row| (row.name.to_owned(), row.weight))
                .collect(),
        )
    }
}

impl Weights {
    /// The weight of the row with this name.
    pub fn get(&self, name: &str) -> u32 {
        let default = || {
            all_rows()
                .find(|row| row.name == name)
                .map_or(0, |row| row.weight)
        };
        self.0.get(name).copied().unwrap_or_else(default)
    }

    /// These weights, with the default for each row for `opt` that they leave out.
    pub fn with_rows_for_opt(mut self) -> Self {
        for row in opt::ROWS {
            self.0.entry(row.name.to_owned()).or_insert(row.weight);
        }
        self
    }

    /// Weights for the next run. They favour the rows that were seldom drawn, and those whose
    /// cases reached something rare. None moves past a quarter or eight times its default.
    pub fn steered(&self, statistics: &Statistics) -> Self {
        let overall = (statistics.total.rare as f64 + 1.0) / (statistics.total.cases as f64 + 1.0);
        let steer = |name, default: u32| {
            let tally = statistics.rows.get(name).copied().unwrap_or_default();
            // Add-one smoothing: a row that was seldom drawn gets a high estimate of rarity.
            let rate = (tally.rare as f64 + 1.0) / (tally.cases as f64 + 0.5 / overall);
            let weight =
                (f64::from(self.get(name)) * (rate / overall).clamp(0.5, 2.0)).round() as u32;
            if self.get(name) == 0 {
                0
            } else {
                weight.clamp(default.div_ceil(4), default * 8)
            }
        };
        let for_opt = opt::ROWS.iter().filter(|row| self.0.contains_key(row.name));
        Self(
            rows_for_llc()
                .chain(for_opt)
                .map(|row| (row.name.to_owned(), steer(row.name, row.weight)))
                .collect(),
        )
    }
}

/// A count of cases.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tally {
    /// How many there were.
    pub cases: u64,
    /// How many of them reached something rare.
    pub rare: u64,
}

impl Tally {
    fn add(&mut self, other: Self) {
        self.cases += other.cases;
        self.rare += other.rare;
    }
}

/// What was generated.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statistics {
    /// All cases.
    pub total: Tally,
    /// The cases that drew each row.
    pub rows: BTreeMap<String, Tally>,
    /// How many instructions had each opcode or called each intrinsic.
    pub operations: BTreeMap<String, u64>,
}

impl Statistics {
    /// Counts a case. `rare` says that it reached something that few others did, such as an
    /// opcode or a modifier in the compiler's output.
    pub fn record(&mut self, case: &Case, rare: bool) {
        let (one, mut rows) = (
            Tally {
                cases: 1,
                rare: rare.into(),
            },
            case.rows.clone(),
        );
        rows.sort_unstable();
        rows.dedup();
        self.total.add(one);
        for row in rows {
            self.rows.entry(row.to_owned()).or_default().add(one);
        }
        for instruction in case.function.instructions() {
            *self
                .operations
                .entry(instruction.kind.opcode().to_owned())
                .or_default() += 1;
        }
    }

    /// Adds the counts of another thread or shard.
    pub fn merge(&mut self, other: &Self) {
        self.total.add(other.total);
        for (row, tally) in &other.rows {
            self.rows.entry(row.clone()).or_default().add(*tally);
        }
        for (operation, count) in &other.operations {
            *self.operations.entry(operation.clone()).or_default() += count;
        }
    }
}
