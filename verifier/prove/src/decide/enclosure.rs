//! Shows that a result is wrong without listing the IR's choices, by interval arithmetic.
//!
//! With the input fixed, each term gets a set that holds its value under every choice,
//! approximation and disputed fact. If the two sides' sets have nothing in common, no reading makes
//! them agree. That takes one pass, however many choices there are.
//!
//! The LangRef gives `reassoc` and `afn` no bound, so one is assumed: each operation that leads to
//! such a result may be off by [`slack`] times its largest operand or result. Any other order of
//! evaluation stays well within that, as long as none overflows or underflows. So the bound applies
//! only where the operands' exponents, added up, stay inside the format's range. Elsewhere the
//! result may be anything.
//!
//! Intervals forget that two uses of a float are the same, and Newton's iteration lives on that.
//! [`enclose_by_cases`] therefore takes the few values of such a float one at a time.

use negzero_semantics::{Envelope, Radius, Refinement};
use negzero_term::interval::{ValueSet, apply};
use negzero_term::{FloatOp, Format, Graph, Kind, Op, Term, signed};
use rustc_hash::{FxHashMap, FxHashSet};

use super::budget::{MOST_CASES_OF_A_FLOAT, MOST_STEPS_BY_CASES};
use crate::assignment::{Assignment, decisive_terms, unknown_of};

pub(super) const ASSUMED_BOUND: &str = "where the IR states no bound, as for `reassoc` and `afn`, \
    each operation on ordinary numbers is right to 12 bits in f32, 18 in f64, 6 in f16 and 4 in bf16";

/// The relative error that is granted to each operation where the IR states no bound. It covers
/// the hardware's own approximations: `v_rcp_f64` is right to only 23 bits.
fn slack(format: Format) -> f64 {
    0.5f64.powi(match format {
        Format::BF16 => 4,
        Format::F16 => 6,
        Format::F32 => 12,
        Format::F64 => 18,
    })
}

/// What the enclosures of one input show.
pub(super) struct Enclosed {
    /// The position of an observation that is wrong under every reading.
    pub culprit: Option<usize>,
    /// Whether some result was held to [`ASSUMED_BOUND`].
    pub assumes_bound: bool,
    /// Whether some result could be held to no bound at all.
    pub is_unbounded: bool,
}

/// Encloses the observations at `positions`. What `inputs` leaves out is zero.
pub(super) fn enclose(problem: &Refinement, positions: &[usize], inputs: &Assignment) -> Enclosed {
    enclose_with(problem, positions, inputs, 0)
}

/// The same, with more work on each result whose enclosure is too wide.
pub(super) fn enclose_by_cases(
    problem: &Refinement,
    positions: &[usize],
    inputs: &Assignment,
) -> Enclosed {
    enclose_with(problem, positions, inputs, MOST_STEPS_BY_CASES)
}

fn enclose_with(
    problem: &Refinement,
    positions: &[usize],
    inputs: &Assignment,
    steps: usize,
) -> Enclosed {
    let g = &problem.graph;
    let observations = || positions.iter().map(|&at| &problem.observations[at]);
    let sides = observations().flat_map(|seen| [seen.poison, seen.expected, seen.actual]);
    let centers = problem.envelopes.iter().map(|envelope| envelope.center);
    let roots: Vec<Term> = sides.chain(centers).collect();
    let roots = with_selections_made(problem, &roots, inputs);
    let (sides, centers) = roots.split_at(3 * positions.len());
    let envelopes = (problem.envelopes.iter().zip(centers))
        .map(|(envelope, &center)| (envelope.value, (envelope, center)));
    let mut evaluator = Evaluator {
        g,
        inputs,
        envelopes: envelopes.collect(),
        known: FxHashMap::default(),
        assumes_bound: false,
        is_unbounded: false,
    };
    let counts = evaluator
        .set(g.or(problem.undefined, problem.unroll_limit()))
        .value()
        == Some(0);
    let mut is_wrong = |side: &[Term]| {
        evaluator.set(side[0]).value() == Some(0) && {
            let expected = evaluator.set(side[1]);
            !expected.meets(&evaluator.set(side[2]))
                || steps > 0 && Cases::of(&mut evaluator, side[2], steps).all_miss(&expected)
        }
    };
    let mut candidates = positions.iter().zip(sides.chunks(3));
    let culprit = candidates.find(|(_, side)| counts && is_wrong(side));
    Enclosed {
        culprit: culprit.map(|(&at, _)| at),
        assumes_bound: evaluator.assumes_bound,
        is_unbounded: evaluator.is_unbounded,
    }
}

/// `roots`, with each selection that the input alone decides replaced by its arm. A float that went
/// through memory is then whole again, where each of its bytes would be enclosed apart.
fn with_selections_made(problem: &Refinement, roots: &[Term], inputs: &Assignment) -> Vec<Term> {
    let g = &problem.graph;
    let mut open = FxHashSet::default();
    let all = [roots, &decisive_terms(problem)].concat();
    for term in g.cone(&all) {
        if unknown_of(g, term).is_some_and(|id| g.kind(id) != Kind::Input)
            || g.node(term)
                .operands()
                .iter()
                .any(|each| open.contains(each))
        {
            open.insert(term);
        }
    }
    let values = inputs.evaluate(g, &all);
    g.transform(roots, |term, operands| {
        let node = g.node(term);
        let is_decided = node.op == Op::Ite && !open.contains(&node[0]);
        is_decided.then(|| operands[2 - values[&node[0]] as usize])
    })
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mode {
    Exact,
    /// The term leads to a result for which the IR states no bound.
    Rearranged,
}

/// How many binary orders of magnitude above and below one a partial product could reach, in any
/// order of evaluation.
#[derive(Clone, Copy, Default)]
struct Reach {
    up: i32,
    down: i32,
}

impl Reach {
    /// That of one factor, unless it may be infinite or a NaN.
    fn of(format: Format, set: &ValueSet) -> Option<Reach> {
        let largest = largest(format, set);
        let exponent = if largest == 0.0 { 0.0 } else { largest.log2() };
        (largest.is_finite() && !set.has_nan(format)).then(|| Reach {
            up: exponent.ceil().max(0.0) as i32,
            down: (-exponent).ceil().max(0.0) as i32,
        })
    }

    fn max(self, other: Reach) -> Reach {
        Reach {
            up: self.up.max(other.up),
            down: self.down.max(other.down),
        }
    }

    fn times(self, other: Reach) -> Reach {
        Reach {
            up: self.up + other.up,
            down: self.down + other.down,
        }
    }

    fn inverse(self) -> Reach {
        Reach {
            up: self.down,
            down: self.up,
        }
    }

    fn fits(self, format: Format) -> bool {
        self.up.max(self.down) <= format.bias() * 7 / 8
    }
}

#[derive(Clone)]
struct Value {
    set: ValueSet,
    /// Counted in [`Mode::Rearranged`] only.
    reach: Reach,
}

impl From<ValueSet> for Value {
    fn from(set: ValueSet) -> Value {
        let reach = Reach::default();
        Value { set, reach }
    }
}

struct Evaluator<'a> {
    g: &'a Graph,
    inputs: &'a Assignment,
    /// By its value, each envelope with its center.
    envelopes: FxHashMap<Term, (&'a Envelope, Term)>,
    known: FxHashMap<(Term, Mode), Value>,
    assumes_bound: bool,
    is_unbounded: bool,
}

/// A walk through the values of the floats that a result uses more than once.
struct Cases<'e, 'a> {
    evaluator: &'e mut Evaluator<'a>,
    result: Term,
    shared: FxHashSet<Term>,
    /// Those floats and all that depends on them, operands first.
    order: Vec<Term>,
    steps: usize,
}

impl<'e, 'a> Cases<'e, 'a> {
    fn of(evaluator: &'e mut Evaluator<'a>, result: Term, steps: usize) -> Self {
        let (g, cone) = (evaluator.g, evaluator.g.cone(&[result]));
        let (mut used, mut shared) = (FxHashSet::default(), FxHashSet::default());
        for &term in &cone {
            // Every term gets its set before any case is assumed.
            evaluator.set(term);
            let node = g.node(term);
            if let Op::Float(..) = node.op {
                let floats = node.operands().iter().map(|&it| without_sign(g, it));
                shared.extend(floats.filter(|&it| !used.insert(it)));
            }
        }
        shared.retain(|&it| evaluator.set(it).value().is_none());
        let mut varying = shared.clone();
        let mut order = cone;
        order.retain(|&term| {
            let varies = g
                .node(term)
                .operands()
                .iter()
                .any(|it| varying.contains(it));
            varying.extend(varies.then_some(term));
            varying.contains(&term)
        });
        Cases {
            evaluator,
            result,
            shared,
            order,
            steps,
        }
    }

    /// Whether the result lies outside `expected` in every case.
    fn all_miss(mut self, expected: &ValueSet) -> bool {
        let all_miss = self.miss_from(0, expected);
        self.forget(0);
        all_miss
    }

    fn forget(&mut self, first: usize) {
        for &term in &self.order[first..] {
            self.evaluator.known.remove(&(term, Mode::Exact));
        }
    }

    fn miss_from(&mut self, first: usize, expected: &ValueSet) -> bool {
        let Some(steps) = self.steps.checked_sub(self.order.len() - first) else {
            return false;
        };
        self.steps = steps;
        self.forget(first);
        if !expected.meets(&self.evaluator.set(self.result)) {
            return true;
        }
        let few = (first..self.order.len()).find_map(|at| {
            let term = *self.shared.get(&self.order[at])?;
            let set = self.evaluator.set(term);
            let values = set.ranges().flat_map(|(low, high)| low..=high);
            let values = Vec::from_iter(values.take(MOST_CASES_OF_A_FLOAT + 1));
            (2..=MOST_CASES_OF_A_FLOAT)
                .contains(&values.len())
                .then_some((at, values))
        });
        few.is_some_and(|(at, values)| {
            let term = self.order[at];
            values.into_iter().all(|value| {
                let single = ValueSet::single(self.evaluator.g.width(term), value);
                self.evaluator
                    .known
                    .insert((term, Mode::Exact), single.into());
                self.miss_from(at + 1, expected)
            })
        })
    }
}

/// The float under a negation or an absolute value.
fn without_sign(g: &Graph, float: Term) -> Term {
    let node = g.node(float);
    let is_signed = node.op == Op::Concat && g.node(node[1]).op == (Op::Extract { low: 0 });
    let whole = is_signed.then(|| g.node(node[1])[0]);
    whole
        .filter(|&it| g.width(it) == node.width)
        .unwrap_or(float)
}

impl Evaluator<'_> {
    fn set(&mut self, term: Term) -> ValueSet {
        self.value(term, Mode::Exact).set
    }

    fn value(&mut self, term: Term, mode: Mode) -> Value {
        if let Some(known) = self.known.get(&(term, mode)) {
            return known.clone();
        }
        let value = stacker::maybe_grow(128 << 10, 4 << 20, || self.new_value(term, mode));
        self.known.insert((term, mode), value.clone());
        value
    }

    fn new_value(&mut self, term: Term, mode: Mode) -> Value {
        let node = self.g.node(term);
        // A comparison is made on the values as they are, whatever is done with the chosen one.
        let exact_operands = match node.op {
            Op::Unknown(_) => return self.unknown(term, mode),
            Op::Ite => 1,
            _ => 0,
        };
        if node.op == Op::Ite
            && let Some(taken) = self.value(node[0], Mode::Exact).set.value()
        {
            return self.value(node[2 - taken as usize], mode);
        }
        let mode_of = |at| {
            if at < exact_operands {
                Mode::Exact
            } else {
                mode
            }
        };
        let operands: Vec<Value> = (node.operands().iter().enumerate())
            .map(|(at, &operand)| self.value(operand, mode_of(at)))
            .collect();
        let sets = Vec::from_iter(operands.iter().map(|operand| &operand.set));
        let set = apply(node.op, node.width, &sets);
        let reaches = operands[exact_operands..].iter().map(|each| each.reach);
        let reach = reaches.fold(Reach::default(), Reach::max);
        match (mode, node.op) {
            (Mode::Rearranged, Op::Float(op, format, _)) => rearranged(op, format, &operands, set)
                .unwrap_or_else(|| ValueSet::all(node.width).into()),
            _ => Value { set, reach },
        }
    }

    fn unknown(&mut self, term: Term, mode: Mode) -> Value {
        let (g, node) = (self.g, self.g.node(term));
        let id = unknown_of(g, term).expect("the term is an unknown");
        let value = match g.kind(id) {
            Kind::Unbounded => Some(0),
            Kind::Input => {
                let argument = |&term| self.value(term, Mode::Exact).set.value();
                let arguments: Option<Vec<u64>> = node.operands().iter().map(argument).collect();
                arguments.map(|arguments| self.inputs.get(id, &arguments))
            }
            Kind::Choice | Kind::Approximation | Kind::Fact => None,
        };
        match (value, self.envelopes.get(&term)) {
            (Some(value), _) => ValueSet::single(node.width, value).into(),
            (None, Some(&(envelope, center))) => {
                let within = self.within(envelope, center, mode);
                self.assumes_bound |= envelope.is_assumed && within.is_some();
                self.is_unbounded |= within.is_none();
                within.unwrap_or_else(|| ValueSet::all(node.width).into())
            }
            (None, None) => ValueSet::all(node.width).into(),
        }
    }

    /// The values in an envelope, unless it does not apply.
    fn within(&mut self, envelope: &Envelope, center: Term, mode: Mode) -> Option<Value> {
        let format = envelope.format;
        if self.value(envelope.applies, Mode::Exact).set.value() != Some(1) {
            return None;
        }
        let mut value = match envelope.is_assumed {
            true => self.value(center, Mode::Rearranged),
            false => self.value(center, mode),
        };
        if envelope.is_assumed {
            value.reach = value.reach.max(Reach::of(format, &value.set)?);
            value.reach.fits(format).then_some(())?;
            let error = slack(format) * largest(format, &value.set);
            value.set = padded(format, &value.set, error);
        }
        value.set = match envelope.radius {
            Radius::Steps(steps) => value.set.widened(format, steps),
            Radius::Absolute(error) => padded(format, &value.set, error),
        };
        Some(value)
    }
}

/// What an operation whose own results are `set` may give once it is rearranged or approximated,
/// unless that could overflow or underflow.
fn rearranged(op: FloatOp, format: Format, operands: &[Value], set: ValueSet) -> Option<Value> {
    let reach = |at: usize| Some(Reach::of(format, &operands[at].set)?.max(operands[at].reach));
    let size = |at: usize| largest(format, &operands[at].set);
    let (reach, scale) = match op {
        FloatOp::Add => (reach(0)?.max(reach(1)?), size(0) + size(1)),
        FloatOp::Mul => (reach(0)?.times(reach(1)?), 0.0),
        FloatOp::Div => (reach(0)?.times(reach(1)?.inverse()), 0.0),
        FloatOp::Fma | FloatOp::ScaledFma => (
            reach(0)?.times(reach(1)?).max(reach(2)?),
            size(0) * size(1) + size(2),
        ),
        // A root may be computed as `x * rsq(x)`, which fails at zero.
        FloatOp::Sqrt if size(0) == 0.0 => return None,
        FloatOp::Sqrt | FloatOp::Rem => (reach(0)?, 0.0),
        FloatOp::Scale => {
            let ends = operands[1]
                .set
                .ranges()
                .flat_map(|(first, last)| [first, last]);
            let most = ends
                .map(|power| signed(power, 32).abs())
                .max()?
                .min(1 << 16) as i32;
            (
                reach(0)?.times(Reach {
                    up: most,
                    down: most,
                }),
                0.0,
            )
        }
        FloatOp::Convert { from } if from.fraction_bits() > format.fraction_bits() => {
            (Reach::of(from, &operands[0].set)?, 0.0)
        }
        // These have no error that another order could change.
        FloatOp::Convert { .. } | FloatOp::Integral | FloatOp::FromInt { .. } => {
            return Some(set.into());
        }
    };
    let reach = reach.max(Reach::of(format, &set)?);
    let error = slack(format) * scale.max(largest(format, &set));
    reach.fits(format).then(|| Value {
        set: padded(format, &set, error),
        reach,
    })
}

/// The greatest magnitude among the numbers of a set.
fn largest(format: Format, set: &ValueSet) -> f64 {
    let sizes = (set.numbers(format)).map(|(low, high)| low.abs().max(high.abs()));
    sizes.fold(0.0, f64::max)
}

/// The set with every float that is within `error` of one of its numbers.
fn padded(format: Format, set: &ValueSet, error: f64) -> ValueSet {
    set.numbers(format).fold(set.clone(), |all, (low, high)| {
        let [low, high] = [low - error, high + error].map(|end| format.from_f64(end));
        all.union(&ValueSet::between(format, low, high))
    })
}
