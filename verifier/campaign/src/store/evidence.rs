//! What a report shows of a check, kept with its record so that a report needs no compiler.

use std::collections::BTreeSet;

use negzero_check::{Lowering, Record, Sides, Verdict, Witness};
use negzero_prove::{Allowed, Bits, Difference, Replay, Scalar};
use negzero_semantics::format_of;
use negzero_term::scalar::rank;
use negzero_triage::{Trace, value_text};
use serde::{Deserialize, Serialize};

/// The most differing scalars that are kept of a counterexample.
const MOST_DIFFERENCES: usize = 4;

/// Errors are measured at this many inputs, evenly spread over these powers of two, which f16 has.
const POINTS: u32 = 48;
const EXPONENTS: [f64; 2] = [-10.0, 14.0];

/// What the other arguments hold meanwhile: no power of two, which would make a quotient exact.
const HELD: f64 = 1.7;

/// The `evidence` of a line of `records.jsonl`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Evidence {
    /// The command that makes this check again, from the folder in which it was first run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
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

impl Contrast {
    fn new(difference: &Difference) -> Self {
        let Scalar { format, width, .. } = difference.expected;
        Contrast {
            description: difference.describe(),
            fields: format.map_or(vec![width], |it| {
                vec![1, it.exponent_bits(), it.fraction_bits()]
            }),
            expected: value_text(&[difference.expected]),
            actual: value_text(&[difference.actual]),
        }
    }
}

/// How far the code is from the correctly rounded result as the last argument varies, for a
/// function from floats to floats. Of a vector, the worst lane counts.
fn errors(sides: &Sides) -> Option<Vec<[f64; 3]>> {
    let function = &sides.function;
    format_of(&function.return_type)?;
    let types = function
        .params
        .iter()
        .map(|it| function.value_type(it.value));
    let shapes: Vec<_> = types
        .map(|ty| Some((format_of(ty)?, ty.lanes())))
        .collect::<Option<_>>()?;
    let (&varied, held) = shapes.split_last()?;
    let splat = |(format, lanes): (negzero_term::Format, u32), value| {
        Bits::join((0..lanes).map(|_| (format.width(), format.from_f64(value))))
    };
    let error = |difference: &Difference| {
        let format = difference.expected.format?;
        let [expected, actual] = [difference.expected.bits, difference.actual.bits];
        let ulps = rank(format, expected)?.abs_diff(rank(format, actual)?) as f64;
        let absolute = (format.to_f64(expected) - format.to_f64(actual)).abs();
        absolute.is_finite().then_some([ulps, absolute])
    };
    let input = |index: u32| {
        let [lowest, highest] = EXPONENTS;
        let exponent = lowest + (highest - lowest) * f64::from(index) / f64::from(POINTS - 1);
        varied.0.to_f64(varied.0.from_f64(exponent.exp2()))
    };
    let witness = |&input: &f64| {
        let held = held.iter().map(|&shape| splat(shape, HELD));
        Witness {
            args: held.chain([splat(varied, input)]).collect(),
            ..Witness::default()
        }
    };
    let point = |(input, replay): (f64, Option<Replay>)| {
        let replay = replay.filter(|it| !it.poison && it.allowed != Allowed::Undefined)?;
        let mut worst = [input, 0.0, 0.0];
        for difference in &replay.differences {
            let [ulps, absolute] = error(difference)?;
            worst = [input, worst[1].max(ulps), worst[2].max(absolute)];
        }
        Some(worst)
    };
    let inputs: Vec<_> = (0..POINTS).map(input).collect();
    let witnesses: Vec<_> = inputs.iter().map(witness).collect();
    let replays = negzero_prove::emulate(&sides.subject(), &witnesses).ok()?;
    Some(inputs.into_iter().zip(replays).filter_map(point).collect())
}
