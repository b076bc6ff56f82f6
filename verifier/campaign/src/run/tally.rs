//! Counts what the cases of a campaign reached.

use std::collections::{BTreeMap, BTreeSet};

use negzero_check::{Change, Check, Record, Verdict};

use crate::feedback::Reach;
use crate::generate::Case;
use crate::store::Statistics;

/// An opcode or a modifier is rare while fewer than one in this many cases reach it.
const RARITY: u64 = 2000;

/// Reasons may hold names, so past this many they are counted together.
const MOST_REASONS: usize = 200;

/// What is kept of a case until it is counted.
pub(super) struct Summary {
    case: Case,
    verdict: Verdict,
    reason: Option<String>,
    is_unjudged: bool,
    change: Option<Change>,
    opcodes: BTreeSet<String>,
    modifiers: BTreeSet<String>,
}

impl Summary {
    pub fn new(case: Case, check: &Check, record: &Record) -> Self {
        let Reach { opcodes, modifiers } = Reach::of(check);
        Summary {
            case,
            verdict: record.verdict,
            reason: record.reason.clone(),
            is_unjudged: record.unjudged.is_some(),
            change: record.change,
            opcodes,
            modifiers,
        }
    }

    pub fn add_to(self, statistics: &mut Statistics) {
        let cases = statistics.cases();
        let is_rare = |counts: &mut BTreeMap<String, u64>, keys: BTreeSet<String>| {
            let fewest = keys.into_iter().map(|key| count(counts, key)).min();
            fewest.is_some_and(|fewest| (fewest - 1) * RARITY <= cases)
        };
        let rare = is_rare(&mut statistics.opcodes, self.opcodes)
            | is_rare(&mut statistics.modifiers, self.modifiers);
        statistics.generated.record(&self.case, rare);
        count(&mut statistics.verdicts, self.verdict.to_string());
        statistics.unjudged += u64::from(self.is_unjudged);
        statistics.old += u64::from(self.change == Some(Change::StillWrong));
        statistics.fixed += u64::from(self.change == Some(Change::Fixed));
        let reason = self.reason.unwrap_or_default();
        statistics.all_poison += u64::from(reason.contains("poison or undefined on every input"));
        if self.verdict == Verdict::Unsupported {
            let reason = without_line(&reason);
            let fits = statistics.unsupported.len() < MOST_REASONS
                || statistics.unsupported.contains_key(&reason);
            count(
                &mut statistics.unsupported,
                if fits {
                    reason
                } else {
                    "other reasons".to_owned()
                },
            );
        }
    }
}

fn count(counts: &mut BTreeMap<String, u64>, key: String) -> u64 {
    let count = counts.entry(key).or_default();
    *count += 1;
    *count
}

/// The reason with `line N` for each line's number.
fn without_line(reason: &str) -> String {
    let mut parts = reason.split("line ");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        let rest = part.trim_start_matches(|c: char| c.is_ascii_digit());
        text + if rest.len() < part.len() {
            "line N"
        } else {
            "line "
        } + rest
    })
}
