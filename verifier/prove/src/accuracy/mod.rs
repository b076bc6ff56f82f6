//! How far code for a function of one or two floats can be from a reference.

mod inputs;
mod reference;

use std::ops::RangeInclusive;
use std::time::Instant;

use negzero_semantics::{Place, Refinement, Subject, Unsupported, format_of};
use negzero_term::batch::{Evaluator, LANES, Program};
use negzero_term::{Format, Kind, Term, UnknownId, mask, scalar};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::assignment::unknown_of;
use crate::choices::SplitMix;
use crate::witness::Scalar;
use inputs::Domain;
use reference::Compute;
pub use reference::Reference;

/// How many inputs one thread takes at a time, and how many such runs lie between two reports.
const RUN: u64 = 16 * LANES as u64;
const RUNS_A_ROUND: u64 = 16;
/// Up to so many uses of approximate instructions are tried in every combination of their errors.
const MOST_COMBINED: usize = 4;

/// The input on which the code is farthest from the reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WorstError {
    /// The steps from one float to the next that lead from `expected` to `actual`.
    pub ulps: u64,
    pub argument: Scalar,
    /// For a function of two.
    pub second_argument: Option<Scalar>,
    pub expected: Scalar,
    pub actual: Scalar,
}

/// Why a function's error cannot be measured.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Unmeasurable {
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    #[error(
        "it must take one or two floats, as its reference does, return one float, and store nothing"
    )]
    Signature,
    #[error("its result depends on unknowns other than its arguments and the hardware's errors")]
    TooManyUnknowns,
    #[error("no normal argument in the range has a normal result")]
    NoInput,
}

/// What to measure.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Measurement {
    /// Those of each argument.
    pub magnitudes: RangeInclusive<f64>,
    /// Without one, the IR's plain reading is the reference.
    pub reference: Option<Reference>,
    /// How many inputs are drawn where there are over 2³².
    pub samples: u64,
    pub deadline: Option<Instant>,
}

impl Default for Measurement {
    fn default() -> Measurement {
        Measurement {
            magnitudes: 0.0..=f64::INFINITY,
            reference: None,
            samples: 1 << 22,
            deadline: None,
        }
    }
}

/// What a measurement has found so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Measured {
    pub worst: WorstError,
    pub tried: u64,
    /// How many inputs were to be tried.
    pub planned: u64,
    /// Whether every input was tried, with every combination of the instructions' errors at their
    /// ends. If not, the worst error may be greater.
    pub is_exhaustive: bool,
}

/// Both sides as a program, whose roots are: whether the input counts, the IR's result, and the code's.
struct Measurer<'m> {
    measurement: &'m Measurement,
    program: Program,
    domains: Vec<Domain>,
    format: Format,
    /// The position of each argument, and the kind and width of each other unknown.
    arguments: FxHashMap<UnknownId, usize>,
    unknowns: FxHashMap<UnknownId, (Kind, u32)>,
    /// How often an error or a fact is asked for.
    uses: usize,
    /// The number of inputs, unless there are too many to go through.
    size: Option<u64>,
}

fn is_normal(format: Format, bits: u64) -> bool {
    (format.smallest_normal()..format.infinity()).contains(&format.magnitude(bits))
}

/// The steps between two floats. A NaN lies beyond infinity.
fn distance(format: Format, a: u64, b: u64) -> u64 {
    let place = |bits| scalar::rank(format, bits).unwrap_or(format.magnitude(bits) as i64);
    place(a).abs_diff(place(b))
}

impl<'m> Measurer<'m> {
    fn new(problem: &Refinement, measurement: &'m Measurement) -> Result<Self, Unmeasurable> {
        let (g, count) = (&problem.graph, problem.arguments.len());
        let float = |it: &negzero_semantics::Argument| {
            Some((
                *it.leaves.first().filter(|_| it.leaves.len() == 1)?,
                format_of(&it.ty)?,
            ))
        };
        let floats: Option<Vec<(Term, Format)>> = problem.arguments.iter().map(float).collect();
        let fits =
            (1..=2).contains(&count) && measurement.reference.is_none_or(|it| it.arity() == count);
        let (Some(floats), [result], true) = (floats, &problem.observations[..], fits) else {
            return Err(Unmeasurable::Signature);
        };
        let (Place::Result(_), Some(format)) = (result.place, result.format) else {
            return Err(Unmeasurable::Signature);
        };
        let counts = g.not(g.any([problem.undefined, problem.unroll_limit(), result.poison]));
        let expected = if measurement.reference.is_some() {
            result.actual
        } else {
            result.expected
        };
        let roots = g.transform(&[counts, expected, result.actual], |term, _| {
            let kind = g.kind(unknown_of(g, term)?);
            matches!(kind, Kind::Choice | Kind::Unbounded).then(|| g.constant(g.width(term), 0))
        });
        let arguments = floats
            .iter()
            .enumerate()
            .filter_map(|(at, it)| Some((unknown_of(g, it.0)?, at)));
        let arguments = FxHashMap::from_iter(arguments);
        let others = g
            .cone(&roots)
            .into_iter()
            .filter_map(|term| Some((unknown_of(g, term)?, term)));
        let others = Vec::from_iter(others.filter(|it| !arguments.contains_key(&it.0)));
        if others
            .iter()
            .any(|it| g.kind(it.0) == Kind::Input && !g.node(it.1).operands().is_empty())
        {
            return Err(Unmeasurable::TooManyUnknowns);
        }
        let domains: Option<Vec<_>> = floats
            .iter()
            .map(|it| Domain::new(it.1, &measurement.magnitudes))
            .collect();
        let domains = domains.ok_or(Unmeasurable::NoInput)?;
        let size = domains
            .iter()
            .try_fold(1u64, |all, it| all.checked_mul(it.size()));
        Ok(Measurer {
            measurement,
            program: Program::compile(g, &roots),
            size: size.filter(|&it| it <= 1 << 32),
            domains,
            format,
            arguments,
            uses: others
                .iter()
                .filter(|it| g.kind(it.0) != Kind::Input)
                .count(),
            unknowns: others
                .iter()
                .map(|&(id, term)| (id, (g.kind(id), g.width(term))))
                .collect(),
        })
    }

    fn input(&self, position: u64) -> [u64; 2] {
        let (rng, first) = (&mut SplitMix::new(&[position]), self.domains[0].size());
        std::array::from_fn(|at| match (self.domains.get(at), self.size) {
            (None, _) => 0,
            (Some(domain), Some(_)) => domain.nth(if at == 0 {
                position % first
            } else {
                position / first
            }),
            (Some(domain), None) => domain.draw(rng),
        })
    }

    fn true_value(&self, reference: Reference, input: [u64; 2]) -> u64 {
        let number = |at: usize| self.domains[at].format.to_f64(input[at]);
        self.format.from_f64(match reference.compute {
            Compute::Unary(function) => function(number(0)),
            Compute::Binary(function) => function(number(0), number(1)),
        })
    }

    /// Runs one batch. Each bit of `ends` says to which end one use's error goes. Without any, none has an error.
    fn run(&self, evaluator: &mut Evaluator, inputs: &[[u64; 2]], ends: Option<u64>) {
        let mut ends = ends;
        evaluator.run(&mut |id: UnknownId, _: &[&[u64]], out: &mut [u64]| {
            if let Some(&at) = self.arguments.get(&id) {
                return out
                    .iter_mut()
                    .zip(inputs)
                    .for_each(|(out, input)| *out = input[at]);
            }
            let (kind, width) = self.unknowns[&id];
            let is_low = ends.map(|it| it & 1 == 1);
            ends = ends.map(|it| it.rotate_right(u32::from(kind != Kind::Input)));
            out.fill(match (kind, is_low) {
                (_, None) => 0,
                (Kind::Approximation, Some(is_low)) if width == 2 => 1 + 2 * u64::from(is_low),
                (Kind::Approximation, Some(is_low)) => mask(width - 1) + u64::from(is_low),
                (_, Some(is_low)) => mask(width) * u64::from(is_low),
            });
        });
    }

    fn worst_among(
        &self,
        evaluator: &mut Evaluator,
        positions: std::ops::Range<u64>,
    ) -> Option<WorstError> {
        let (format, mut worst) = (self.format, None::<WorstError>);
        let float = |format: Format, bits| Scalar {
            bits,
            width: format.width(),
            format: Some(format),
            poison: false,
        };
        for first in positions.clone().step_by(LANES) {
            let inputs =
                Vec::from_iter((first..positions.end).take(LANES).map(|it| self.input(it)));
            let combinations = match self.uses {
                0 => Vec::new(),
                1..=MOST_COMBINED => Vec::from_iter(0..1 << self.uses),
                _ => Vec::from_iter(
                    [0, u64::MAX]
                        .into_iter()
                        .chain((0..6).map(|it| SplitMix::new(&[first, it]).bits())),
                ),
            };
            let true_values = self
                .measurement
                .reference
                .map(|it| Vec::from_iter(inputs.iter().map(|&input| self.true_value(it, input))));
            for ends in [None].into_iter().chain(combinations.into_iter().map(Some)) {
                self.run(evaluator, &inputs, ends);
                let [counts, of_ir, actual] = [0, 1, 2].map(|root| evaluator.column(root));
                let expected = true_values.as_ref().unwrap_or(&of_ir);
                for (lane, input) in inputs.iter().enumerate() {
                    let ulps = distance(format, expected[lane], actual[lane]);
                    if worst.is_none_or(|it| ulps > it.ulps)
                        && counts[lane] == 1
                        && is_normal(format, expected[lane])
                    {
                        worst = Some(WorstError {
                            ulps,
                            argument: float(self.domains[0].format, input[0]),
                            second_argument: self
                                .domains
                                .get(1)
                                .map(|it| float(it.format, input[1])),
                            expected: float(format, expected[lane]),
                            actual: float(format, actual[lane]),
                        });
                    }
                }
            }
        }
        worst
    }
}

/// The worst error on the normal arguments whose correct result is normal, with each approximate
/// instruction at both ends of its documented bound. `v_sin` and `v_cos` have no such bound, and are
/// taken as correctly rounded. `progress` gets how many inputs have been tried, and of how many.
pub fn measure(
    subject: &Subject,
    measurement: &Measurement,
    mut progress: impl FnMut(u64, u64),
) -> Result<Measured, Unmeasurable> {
    let measurer = Measurer::new(&subject.refinement(None)?, measurement)?;
    let (planned, mut tried, mut worst) = (measurer.size.unwrap_or(measurement.samples), 0, None);
    let worse = |a: Option<WorstError>, b: Option<WorstError>| {
        b.filter(|b| a.is_none_or(|a| b.ulps > a.ulps)).or(a)
    };
    while tried < planned
        && (tried == 0 || measurement.deadline.is_none_or(|it| Instant::now() < it))
    {
        let runs = (0..RUNS_A_ROUND).into_par_iter().map(|at| tried + at * RUN);
        let run = |first: u64| {
            measurer.worst_among(
                &mut Evaluator::new(&measurer.program),
                first..planned.min(first + RUN),
            )
        };
        worst = worse(worst, runs.map(run).reduce(|| None, worse));
        tried = planned.min(tried + RUNS_A_ROUND * RUN);
        progress(tried, planned);
    }
    Ok(Measured {
        worst: worst.ok_or(Unmeasurable::NoInput)?,
        tried,
        planned,
        is_exhaustive: measurer.size == Some(tried) && measurer.uses <= MOST_COMBINED,
    })
}

/// The same for a function of one half, bfloat or float, against the IR's plain reading, on every
/// argument whose magnitude is in `magnitudes`.
pub fn worst_error(
    subject: &Subject,
    magnitudes: RangeInclusive<f64>,
) -> Result<WorstError, Unmeasurable> {
    let types = Vec::from_iter(
        subject
            .function
            .params
            .iter()
            .map(|it| format_of(subject.function.value_type(it.value))),
    );
    if !matches!(types[..], [Some(Format::F16 | Format::BF16 | Format::F32)]) {
        return Err(Unmeasurable::Signature);
    }
    let measurement = Measurement {
        magnitudes,
        ..Measurement::default()
    };
    Ok(measure(subject, &measurement, |_, _| ())?.worst)
}
