//! Guesses the IR's choices from what the other side computes.
//!
//! From each observed value, the wanted bits are passed back through moves, sign operations and
//! selections until they reach a choice, which then takes them. A guess need not be right: a
//! proof only has to find some choice that matches.

use negzero_semantics::{Choice, Observation, Refinement, Rule};
use negzero_term::{Graph, Kind, Op, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use super::counterparts::counterparts;
use super::sample::Sampler;

/// How many terms are visited for one observation.
const MOST_STEPS: u32 = 4000;

/// Where `when` holds, the bits of a choice from `low` upward should be `bits`.
#[derive(Clone, Copy)]
struct Demand {
    low: u32,
    bits: Term,
    when: Term,
}

struct Propagation<'p> {
    g: &'p Graph,
    /// The choices that have a value, by their gate or, with none, by that value.
    choices: FxHashMap<Term, &'p Choice>,
    /// The terms that depend on such a choice.
    open: FxHashSet<Term>,
    demands: FxHashMap<Term, Vec<Demand>>,
    steps: u32,
}

/// The choice that turns guessing off, and leaves each choice to its own unknown.
pub(crate) fn guessing_off(g: &Graph) -> Term {
    g.variable("no guessing", Kind::Choice, 1)
}

/// For each choice, a term to put in its place. Where there is no guess, that is its own unknown.
pub(crate) fn guess(problem: &Refinement, sampler: &Sampler) -> FxHashMap<Term, Term> {
    let g = &problem.graph;
    let valued = problem.choices.iter().filter_map(|choice| {
        Some((
            choice.gate.unwrap_or(choice.value?),
            choice.value.map(|_| choice)?,
        ))
    });
    let mut propagation = Propagation {
        g,
        choices: valued.collect(),
        open: FxHashSet::default(),
        demands: FxHashMap::default(),
        steps: 0,
    };
    let expected: Vec<Term> = problem
        .observations
        .iter()
        .map(|seen| seen.expected)
        .collect();
    for term in g.cone(&expected) {
        if propagation.choices.contains_key(&term)
            || g.node(term)
                .operands()
                .iter()
                .any(|operand| propagation.open.contains(operand))
        {
            propagation.open.insert(term);
        }
    }
    for &Observation {
        expected,
        actual,
        poison,
        ..
    } in &problem.observations
    {
        propagation.steps = 0;
        propagation.pass(
            expected,
            Demand {
                low: 0,
                bits: actual,
                when: g.not(poison),
            },
        );
    }
    let undemanded = |value: Term| {
        let demands = propagation.demands.get(&value).into_iter().flatten();
        demands.map(|demand| g.width(demand.bits)).sum::<u32>() < g.width(value)
    };
    let counterparts = counterparts(problem, &expected, sampler, undemanded);
    let mut guesses = FxHashMap::default();
    for choice in &problem.choices {
        let (twin_gate, twin_value) = choice.twin.unwrap_or_default();
        let twin_value = twin_value.or_else(|| counterparts.get(&choice.value?).copied());
        let mirrored = |own: Term, twin: Option<Term>| twin.map_or(own, |twin| g.xor(own, twin));
        let demands = choice
            .value
            .and_then(|value| propagation.demands.get(&value))
            .map_or(&[][..], Vec::as_slice);
        if let Some(value) = choice.value {
            // A demand for the sign alone says less about an `undef` than its twin does.
            let is_mirrored_undef = twin_value.is_some() && choice.rule == Rule::Undef;
            let granted = demands
                .iter()
                .filter(|demand| !is_mirrored_undef || g.width(demand.bits) > 1)
                .rev()
                .fold(mirrored(value, twin_value), |rest, demand| {
                    g.insert(
                        rest,
                        demand.low,
                        g.ite(
                            demand.when,
                            demand.bits,
                            g.extract(rest, demand.low, g.width(demand.bits)),
                        ),
                    )
                });
            guesses.insert(value, granted);
        }
        if let Some(gate) = choice.gate {
            // Taking a zero's sign costs nothing, whereas a tolerance weakens the verdict.
            let free = demands
                .iter()
                .filter(|_| choice.rule == Rule::SignedZero)
                .map(|demand| demand.when);
            let is_negated = choice.rule == Rule::SignedZero
                && choice
                    .value
                    .is_some_and(|it| counterparts.contains_key(&it));
            let free = free.chain([g.bool(is_negated)]);
            guesses.insert(gate, g.or(g.any(free), mirrored(gate, twin_gate)));
        }
    }
    guesses
}

impl Propagation<'_> {
    fn pass(&mut self, term: Term, demand: Demand) {
        let (g, node) = (self.g, self.g.node(term));
        self.steps += 1;
        if !self.open.contains(&term) || self.steps > MOST_STEPS || g.value(demand.when) == Some(0)
        {
            return;
        }
        let width = g.width(demand.bits);
        let under = |condition| Demand {
            when: g.and(demand.when, condition),
            ..demand
        };
        stacker::maybe_grow(64 << 10, 1 << 20, || match node.op {
            Op::Unknown(_) if node.operands().is_empty() => {
                self.demands.entry(term).or_default().push(demand)
            }
            Op::Extract { low } => self.pass(
                node[0],
                Demand {
                    low: demand.low + low,
                    ..demand
                },
            ),
            Op::Concat => {
                let split = g.width(node[1]);
                let below = split.saturating_sub(demand.low).min(width);
                if below > 0 {
                    self.pass(
                        node[1],
                        Demand {
                            bits: g.extract(demand.bits, 0, below),
                            ..demand
                        },
                    );
                }
                if below < width {
                    self.pass(
                        node[0],
                        Demand {
                            low: demand.low + below - split,
                            bits: g.extract(demand.bits, below, width - below),
                            ..demand
                        },
                    );
                }
            }
            Op::Not => self.pass(
                node[0],
                Demand {
                    bits: g.not(demand.bits),
                    ..demand
                },
            ),
            Op::Xor => {
                let (open_operand, other) = if self.open.contains(&node[1]) {
                    (node[1], node[0])
                } else {
                    (node[0], node[1])
                };
                self.pass(
                    open_operand,
                    Demand {
                        bits: g.xor(demand.bits, g.extract(other, demand.low, width)),
                        ..demand
                    },
                );
            }
            Op::Add if width == node.width => {
                let open = usize::from(self.open.contains(&node[1]));
                let bits = g.sub(demand.bits, node[1 - open]);
                self.pass(node[open], Demand { bits, ..demand });
            }
            Op::And | Op::Or | Op::WithNan(_) => node
                .operands()
                .iter()
                .for_each(|&operand| self.pass(operand, demand)),
            Op::SignExtend if demand.low < g.width(node[0]) => {
                self.pass(
                    node[0],
                    Demand {
                        bits: g.extract(demand.bits, 0, width.min(g.width(node[0]) - demand.low)),
                        ..demand
                    },
                );
            }
            Op::Ite => match self
                .choices
                .get(&node[0])
                .filter(|choice| choice.gate.is_some())
                .and_then(|choice| Some((choice.rule, choice.value?)))
            {
                Some((Rule::SignedZero, value)) if demand.low + width == node.width => {
                    self.demands.entry(value).or_default().push(Demand {
                        low: node.width - 1,
                        bits: g.sign(demand.bits),
                        ..demand
                    });
                }
                Some((Rule::SignedZero, _)) => {}
                Some((_, value)) => {
                    self.demands.entry(value).or_default().push(demand);
                    self.pass(node[2], demand);
                }
                None => {
                    self.pass(node[1], under(node[0]));
                    self.pass(node[2], under(g.not(node[0])));
                }
            },
            // A conversion keeps the sign, so that of a zero can be asked for through it.
            Op::Float(negzero_term::FloatOp::Convert { from }, ..)
                if demand.low + width == node.width =>
            {
                self.pass(
                    node[0],
                    Demand {
                        low: from.width() - 1,
                        bits: g.sign(demand.bits),
                        ..demand
                    },
                );
            }
            _ => {}
        });
    }
}
