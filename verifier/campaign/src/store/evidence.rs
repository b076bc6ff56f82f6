//! What a report shows of a check, kept with its record so that a report needs no compiler.

use std::collections::{BTreeMap, BTreeSet};

use negzero_check::{Lowering, Record, Sides, Verdict};
use negzero_ir::Function;
use negzero_prove::Difference;
use negzero_triage::{Trace, value_text};
use serde::{Deserialize, Serialize};

use super::errors::errors;

/// The most differing scalars that are kept of a counterexample.
const MOST_DIFFERENCES: usize = 4;

/// The most lines that are kept of a function.
const MOST_LINES: usize = 200;

/// The `evidence` of a line of `records.jsonl`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Evidence {
    /// The command that makes this check again, from the folder in which it was first run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// For a failure: each word of that command that names a file, and where the folder has a copy.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, String>,
    /// For a failure: the function.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// What a pass made of it, where that is IR and so has no trace.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<String>,
    /// The opcodes in the code.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub opcodes: BTreeSet<String>,
    /// The counterexample's arguments, such as `%x = 0x3c00 (1.0)`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub arguments: Vec<String>,
    /// The first of the scalars that differ.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub differences: Vec<Contrast>,
    /// Both sides on the counterexample.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Trace>,
    /// For a finding of a campaign: what it has in common with others of the same bug.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signature: Option<Signature>,
    /// For an approximation: an input, the error there in ULPs, and the absolute error.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<[f64; 3]>,
}

/// What any compiler shows of a bug, whatever operations it was met in. Reports put findings side
/// by side that agree in it. It decides nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Signature {
    /// The blamed pass, or the compiler's message.
    pub pass: String,
    /// Of one processor for each set of float instructions, those on which it does not fail.
    pub right_on: Vec<String>,
    /// The opcode at which the sides part.
    pub parting: Option<String>,
}

/// A scalar as the IR has it, and as the code does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Contrast {
    /// What differs, in words.
    pub description: String,
    /// The widths of the sign, the exponent and the mantissa; or the one width of an integer.
    pub fields: Vec<u32>,
    /// As bits and as a number.
    pub expected: String,
    /// Likewise.
    pub actual: String,
}

impl Evidence {
    /// The evidence for a record that was just decided from `sides`.
    pub fn new(sides: Option<&Sides>, record: &Record) -> Self {
        let mut evidence = Evidence::default();
        if let Some(Lowering::Code { program, .. }) = sides.map(|sides| &sides.lowering) {
            evidence.opcodes = program
                .instructions()
                .map(|it| it.mnemonic.clone())
                .collect();
        }
        if let Some(sides) = sides.filter(|_| record.verdict.is_wrong()) {
            evidence.source = Some(excerpt(&sides.function));
            if let Lowering::Ir { function, .. } = &sides.lowering {
                evidence.output = Some(excerpt(function));
            }
        }
        if let Some(replay) = &record.replay {
            let arguments = replay.arguments.iter();
            evidence.arguments = arguments
                .map(|it| format!("{} = {}", it.name, value_text(&it.scalars)))
                .collect();
            let differences = replay.differences.iter().take(MOST_DIFFERENCES);
            evidence.differences = differences.map(Contrast::new).collect();
            evidence.trace = sides.and_then(|sides| Trace::new(sides, replay));
        }
        if record.verdict == Verdict::Bounded {
            evidence.errors = sides.and_then(errors).unwrap_or_default();
        }
        evidence
    }
}

fn excerpt(function: &Function) -> String {
    let text = function.to_string();
    let mut lines = Vec::from_iter(text.lines().take(MOST_LINES + 1));
    if let Some(last) = lines.get_mut(MOST_LINES) {
        *last = "; and more";
    }
    lines.join("\n")
}

impl Contrast {
    fn new(difference: &Difference) -> Self {
        Contrast {
            description: difference.describe(),
            fields: difference.expected.field_widths(),
            expected: value_text(&[difference.expected]),
            actual: value_text(&[difference.actual]),
        }
    }
}
