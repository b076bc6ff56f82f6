//! Both sides on one input, in a form that can be shown.

use negzero_ir::ValueId;
use negzero_semantics::{
    Observation, Place, Refinement, Rule, Subject, TraceEntry, format_of, scalar_types,
};
use negzero_term::{Format, Term};
use serde::{Deserialize, Serialize};

use super::bits::Bits;
use super::input::{ReplayError, Witness};
use super::stored;
use crate::assignment::{Assignment, Values, decisive_terms};

/// Whether the IR allows what the other side computes on one input, as the prover finds it.
pub(crate) enum Judgement {
    /// No reading matches. `culprit` is the position of an observation that is wrong.
    Forbidden {
        culprit: usize,
        /// Whether that rests on a bound that the IR does not state.
        assumes_bound: bool,
    },
    /// With these choices, approximations and facts, which use these rules.
    Allowed {
        reading: Assignment,
        rules: Vec<Rule>,
        /// Whether it is allowed only because no bound applies to some result.
        is_unbounded: bool,
    },
    Unknown(String),
}

/// One scalar's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scalar {
    pub bits: u64,
    pub width: u32,
    #[serde(with = "stored::format")]
    pub format: Option<Format>,
    pub poison: bool,
}

/// A value with a name: an argument, or what an instruction produced.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Named {
    /// `%x` or `v0`.
    pub name: String,
    /// The instruction's line; 0 for an argument.
    pub line: u32,
    /// The IR value that an instruction defines.
    #[serde(with = "stored::value")]
    pub value: Option<ValueId>,
    pub scalars: Vec<Scalar>,
}

/// The way in which two values differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mismatch {
    ZeroSign,
    Nan,
    Rounding,
    Value,
    /// The code writes where the IR does not, or the other way round.
    Memory,
}

/// A scalar that the two sides do not agree on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Difference {
    /// In words, such as `the result` or `memory at 0x1000`.
    pub place: String,
    pub expected: Scalar,
    pub actual: Scalar,
    pub kind: Mismatch,
}

/// Whether the IR allows what the other side computed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Allowed {
    /// By these freedoms; by none if the plain reading gives it, or the result is poison.
    #[serde(skip)]
    Yes(Vec<Rule>),
    /// The IR has undefined behaviour on this input.
    Undefined,
    No,
    /// The reason why it cannot be told.
    Unknown(String),
}

/// What both sides do on one input.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Replay {
    pub witness: Witness,
    pub arguments: Vec<Named>,
    /// The IR's plain reading of the whole result; or, where the first difference lies elsewhere
    /// or there is no result, of that scalar.
    pub expected: Bits,
    pub actual: Bits,
    pub allowed: Allowed,
    /// Where the other side differs from the plain reading, with what is not allowed first.
    pub differences: Vec<Difference>,
    /// Whether some of the IR's result is poison.
    pub poison: bool,
    /// The executed instructions of the IR.
    pub source_trace: Vec<Named>,
    /// The executed instructions of the other side, with approximations correctly rounded.
    pub target_trace: Vec<Named>,
}

impl Scalar {
    /// The widths of a float's sign, exponent and mantissa, or the one width of anything else.
    pub fn field_widths(self) -> Vec<u32> {
        let of_float = |it: Format| vec![1, it.exponent_bits(), it.fraction_bits()];
        self.format.map_or(vec![self.width], of_float)
    }

    /// The scalar as a number: `-0`, `1.5`, `inf`, `-NaN (signalling)`, `42` or `poison`.
    pub fn number(self) -> String {
        match self.format {
            _ if self.poison => "poison".to_owned(),
            None => negzero_term::signed(self.bits, self.width.max(2)).to_string(),
            Some(format) if format.is_nan(self.bits) => {
                let sign = if self.bits & format.sign_bit() == 0 {
                    ""
                } else {
                    "-"
                };
                format!(
                    "{sign}NaN{}",
                    if self.bits & format.quiet_bit() == 0 {
                        " (signalling)"
                    } else {
                        ""
                    }
                )
            }
            Some(format) => {
                let value = format.to_f64(self.bits);
                let shortest = (0..17)
                    .filter_map(|digits| format!("{value:.digits$e}").parse().ok())
                    .find(|&short| format.from_f64(short) == self.bits);
                // A 16-bit value is short enough to be shown whole, unless it is tiny or huge.
                let whole = format!("{value:?}");
                if whole.len() <= 10 {
                    whole
                } else {
                    format!("{:?}", shortest.unwrap_or(value))
                }
            }
        }
    }
}

impl Mismatch {
    /// How `actual` differs from `expected`, going by the values alone.
    pub fn between(expected: Scalar, actual: Scalar) -> Mismatch {
        let Some(format) = expected.format.filter(|_| !actual.poison) else {
            return Mismatch::Value;
        };
        match [expected, actual].map(|scalar| negzero_term::scalar::rank(format, scalar.bits)) {
            [Some(0), Some(0)] => Mismatch::ZeroSign,
            [Some(a), Some(b)] if a.abs_diff(b) <= 2 => Mismatch::Rounding,
            [Some(_), Some(_)] => Mismatch::Value,
            _ => Mismatch::Nan,
        }
    }
}

impl Difference {
    /// What differs, in words.
    pub fn describe(&self) -> String {
        let is_nan = |scalar: Scalar| {
            scalar
                .format
                .is_some_and(|format| format.is_nan(scalar.bits))
        };
        let how = match self.kind {
            _ if self.actual.poison => "is poison or undefined, where the source has a value",
            Mismatch::ZeroSign => "is a zero of the wrong sign",
            Mismatch::Nan if !is_nan(self.actual) => "is a number where the IR gives a NaN",
            Mismatch::Nan if !is_nan(self.expected) => "is a NaN where the IR gives a number",
            Mismatch::Nan
                if self.expected.format.is_some_and(|format| {
                    self.expected.bits | format.quiet_bit() == self.actual.bits
                }) =>
            {
                "is a quiet NaN where the IR passes on a signalling one unchanged"
            }
            Mismatch::Nan => "is a NaN with other bits",
            Mismatch::Rounding => "is rounded wrongly, in the last place",
            Mismatch::Value => "has another value",
            Mismatch::Memory => "is written by one side only",
        };
        format!("{} {how}", self.place)
    }
}

/// Runs both sides on many inputs, far faster than [`replay`](crate::replay): it lifts them once, and does not
/// ask what the IR allows. An input on which a loop runs for longer than is followed gives `None`.
pub fn emulate(
    subject: &Subject,
    witnesses: &[Witness],
) -> Result<Vec<Option<Replay>>, ReplayError> {
    let problem = subject.refinement(None)?;
    let terms = all_terms(&problem);
    let run = |witness: &Witness| {
        let arguments = witness.arguments(subject.function)?;
        let inputs =
            (witness.assignment(&problem, &arguments, &terms, &Assignment::default())?).inputs;
        let judgement = Judgement::Unknown("it was only emulated".to_owned());
        let ends = !inputs.satisfies(&problem.graph, problem.unroll_limit());
        Ok(ends.then(|| Replay::new(&problem, &inputs, judgement)))
    };
    witnesses.iter().map(run).collect()
}

/// The decisive terms, with the arguments and both traces.
pub(crate) fn all_terms(problem: &Refinement) -> Vec<Term> {
    let steps = problem.source_trace.iter().chain(&problem.target_trace);
    let traced = steps.flat_map(|step| {
        step.lanes
            .iter()
            .flat_map(|lane| [lane.bits, lane.poison])
            .chain([step.guard])
    });
    let arguments = problem
        .arguments
        .iter()
        .flat_map(|argument| argument.leaves.iter().copied());
    decisive_terms(problem)
        .into_iter()
        .chain(traced)
        .chain(arguments)
        .collect()
}

impl Replay {
    pub(crate) fn new(problem: &Refinement, inputs: &Assignment, judgement: Judgement) -> Replay {
        let g = &problem.graph;
        let values = inputs.evaluate(g, &all_terms(problem));
        let scalar = |bits: Term, format, poison| Scalar {
            bits: values[&bits],
            width: g.width(bits),
            format,
            poison,
        };
        let sides = |seen: &Observation| {
            [(seen.expected, seen.poison), (seen.actual, seen.invalid)]
                .map(|(bits, poison)| scalar(bits, seen.format, values[&poison] == 1))
        };
        let mut differing: Vec<usize> = (0..problem.observations.len()).collect();
        differing.retain(|&at| matches!(sides(&problem.observations[at]), [expected, actual] if !expected.poison && expected != actual));
        if let Judgement::Forbidden { culprit, .. } = judgement {
            differing.sort_by_key(|&at| at != culprit);
        }
        let is_result = |seen: &&Observation| matches!(seen.place, Place::Result(_));
        let results: Vec<&Observation> = problem.observations.iter().filter(is_result).collect();
        let shown = match differing.first().map(|&at| &problem.observations[at]) {
            Some(first) if !is_result(&first) => vec![first],
            _ if results.is_empty() => problem.observations.iter().take(1).collect(),
            _ => results.clone(),
        };
        let [expected, actual] = [0, 1].map(|side| {
            Bits::join(
                shown
                    .iter()
                    .map(|seen| sides(seen)[side])
                    .map(|it| (it.width, it.bits)),
            )
        });
        let difference = |&at: &usize| {
            let seen = &problem.observations[at];
            let [expected, actual] = sides(seen);
            let stray = [seen.expected, seen.actual]
                .iter()
                .any(|&side| side_is_initial(problem, seen, side));
            let kind = if stray {
                Mismatch::Memory
            } else {
                Mismatch::between(expected, actual)
            };
            Difference {
                place: place(seen.place, results.len(), &values),
                expected,
                actual,
                kind,
            }
        };
        let executed = |trace: &[TraceEntry]| -> Vec<Named> {
            let named = |step: &TraceEntry| Named {
                name: step.name.clone(),
                line: step.line,
                value: step.value,
                scalars: step
                    .lanes
                    .iter()
                    .map(|lane| scalar(lane.bits, lane.format, values[&lane.poison] == 1))
                    .collect(),
            };
            trace
                .iter()
                .filter(|step| values[&step.guard] == 1)
                .map(named)
                .collect()
        };
        let arguments = problem.arguments.iter().map(|argument| {
            let leaves = argument.leaves.iter().zip(scalar_types(&argument.ty));
            let scalars = leaves
                .map(|(&leaf, ty)| Scalar {
                    width: ty.bits(),
                    ..scalar(leaf, format_of(&ty), false)
                })
                .collect();
            Named {
                name: format!("%{}", argument.name),
                line: 0,
                value: None,
                scalars,
            }
        });
        Replay {
            witness: Witness::of(problem, inputs),
            arguments: arguments.collect(),
            expected,
            actual,
            allowed: match judgement {
                _ if values[&problem.undefined] == 1 => Allowed::Undefined,
                Judgement::Forbidden { .. } => Allowed::No,
                Judgement::Allowed { rules, .. } => Allowed::Yes(rules),
                Judgement::Unknown(reason) => Allowed::Unknown(reason),
            },
            differences: differing.iter().map(difference).collect(),
            poison: problem
                .observations
                .iter()
                .any(|seen| values[&seen.poison] == 1),
            source_trace: executed(&problem.source_trace),
            target_trace: executed(&problem.target_trace),
        }
    }
}

/// Whether one side leaves the observed memory as it was.
fn side_is_initial(problem: &Refinement, seen: &Observation, side: Term) -> bool {
    let g = &problem.graph;
    matches!(seen.place, Place::Memory { address } if g.node(g.extract(side, 0, 8)).operands() == [address])
}

fn place(place: Place, results: usize, values: &Values) -> String {
    match place {
        Place::Result(_) if results == 1 => "the result".to_owned(),
        Place::Result(at) => format!("element {at} of the result"),
        Place::Extension => "the extension of the result to 32 bits".to_owned(),
        Place::Memory { address } => format!("memory at {:#x}", values[&address]),
        Place::Sink { line } => format!("the value given away on line {line}"),
        Place::Behaviour => "the target's behaviour".to_owned(),
    }
}
