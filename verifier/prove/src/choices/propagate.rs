//! Guesses the IR's choices from what the other side computes.
//!
//! From each observed value, the wanted bits are passed back through moves, sign operations and
//! selections until they reach a choice, which then takes them. A guess need not be right: a
//! proof only has to find some choice that matches.

use negzero_semantics::{Choice, Observation, Problem, Rule};
use negzero_term::{Graph, Kind, Op, Term};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::likeness::likenesses;
use crate::sample::Sampler;

/// How many terms are visited for one observation.
const MOST_STEPS: u32 = 4000;

/// Where `when` holds, the bits of a choice from `low` upward should be `bits`.
#[derive(Clone, Copy)]
struct Wish {
    low: u32,
    bits: Term,
    when: Term,
}

struct Steering<'p> {
    g: &'p Graph,
    /// The choices that have a value, by their gate or, with none, by that value.
    choices: FxHashMap<Term, &'p Choice>,
    /// The terms that depend on such a choice.
    open: FxHashSet<Term>,
    wishes: FxHashMap<Term, Vec<Wish>>,
    steps: u32,
}

/// The choice that turns guessing off, and leaves each choice to its own unknown.
pub(crate) fn switch(g: &Graph) -> Term {
    g.variable("no guessing", Kind::Choice, 1)
}

/// `roots`, with each choice as guessed. Where there is no guess, a choice is its own unknown.
pub(crate) fn guess(problem: &Problem, roots: &[Term], sampler: &Sampler) -> Vec<Term> {
    let g = &problem.graph;
    let valued = problem.choices.iter().filter_map(|choice| {
        Some((
            choice.gate.unwrap_or(choice.value?),
            choice.value.map(|_| choice)?,
        ))
    });
    let mut steering = Steering {
        g,
        choices: valued.collect(),
        open: FxHashSet::default(),
        wishes: FxHashMap::default(),
        steps: 0,
    };
    let expected: Vec<Term> = problem
        .observations
        .iter()
        .map(|seen| seen.expected)
        .collect();
    for term in g.cone(&expected) {
        if steering.choices.contains_key(&term)
            || g.node(term)
                .operands()
                .iter()
                .any(|operand| steering.open.contains(operand))
        {
            steering.open.insert(term);
        }
    }
    for &Observation {
        expected,
        actual,
        poison,
        ..
    } in &problem.observations
    {
        steering.steps = 0;
        steering.pass(
            expected,
            Wish {
                low: 0,
                bits: actual,
                when: g.not(poison),
            },
        );
    }
    let unsteered = |value: Term| {
        let wishes = steering.wishes.get(&value).into_iter().flatten();
        wishes.map(|wish| g.width(wish.bits)).sum::<u32>() < g.width(value)
    };
    let likenesses = likenesses(problem, &expected, sampler, unsteered);
    let mut guesses = FxHashMap::default();
    for choice in &problem.choices {
        let (twin_gate, twin_value) = choice.twin.unwrap_or_default();
        let twin_value = twin_value.or_else(|| likenesses.get(&choice.value?).copied());
        let mirrored = |own: Term, twin: Option<Term>| twin.map_or(own, |twin| g.xor(own, twin));
        let wishes = choice
            .value
            .and_then(|value| steering.wishes.get(&value))
            .map_or(&[][..], Vec::as_slice);
        if let Some(value) = choice.value {
            // A wish for the sign alone says less about an `undef` than its twin does.
            let is_mirrored_undef = twin_value.is_some() && choice.rule == Rule::Undef;
            let granted = wishes
                .iter()
                .filter(|wish| !is_mirrored_undef || g.width(wish.bits) > 1)
                .rev()
                .fold(mirrored(value, twin_value), |rest, wish| {
                    g.insert(
                        rest,
                        wish.low,
                        g.ite(
                            wish.when,
                            wish.bits,
                            g.extract(rest, wish.low, g.width(wish.bits)),
                        ),
                    )
                });
            guesses.insert(value, granted);
        }
        if let Some(gate) = choice.gate {
            // Taking a zero's sign costs nothing, whereas a tolerance weakens the verdict.
            let free = wishes
                .iter()
                .filter(|_| choice.rule == Rule::SignedZero)
                .map(|wish| wish.when);
            guesses.insert(gate, g.or(g.any(free), mirrored(gate, twin_gate)));
        }
    }
    g.transform(roots, |term, _| {
        guesses
            .get(&term)
            .map(|&guess| g.ite(switch(g), term, guess))
    })
}

impl Steering<'_> {
    fn pass(&mut self, term: Term, wish: Wish) {
        let (g, node) = (self.g, self.g.node(term));
        self.steps += 1;
        if !self.open.contains(&term) || self.steps > MOST_STEPS || g.value(wish.when) == Some(0) {
            return;
        }
        let width = g.width(wish.bits);
        let under = |condition| Wish {
            when: g.and(wish.when, condition),
            ..wish
        };
        stacker::maybe_grow(64 << 10, 1 << 20, || match node.op {
            Op::Unknown(_) if node.operands().is_empty() => {
                self.wishes.entry(term).or_default().push(wish)
            }
            Op::Extract { low } => self.pass(
                node[0],
                Wish {
                    low: wish.low + low,
                    ..wish
                },
            ),
            Op::Concat => {
                let split = g.width(node[1]);
                let below = split.saturating_sub(wish.low).min(width);
                if below > 0 {
                    self.pass(
                        node[1],
                        Wish {
                            bits: g.extract(wish.bits, 0, below),
                            ..wish
                        },
                    );
                }
                if below < width {
                    self.pass(
                        node[0],
                        Wish {
                            low: wish.low + below - split,
                            bits: g.extract(wish.bits, below, width - below),
                            ..wish
                        },
                    );
                }
            }
            Op::Not => self.pass(
                node[0],
                Wish {
                    bits: g.not(wish.bits),
                    ..wish
                },
            ),
            Op::Xor => {
                let (steered, other) = if self.open.contains(&node[1]) {
                    (node[1], node[0])
                } else {
                    (node[0], node[1])
                };
                self.pass(
                    steered,
                    Wish {
                        bits: g.xor(wish.bits, g.extract(other, wish.low, width)),
                        ..wish
                    },
                );
            }
            Op::And | Op::Or | Op::WithNan(_) => node
                .operands()
                .iter()
                .for_each(|&operand| self.pass(operand, wish)),
            Op::SignExtend if wish.low < g.width(node[0]) => {
                self.pass(
                    node[0],
                    Wish {
                        bits: g.extract(wish.bits, 0, width.min(g.width(node[0]) - wish.low)),
                        ..wish
                    },
                );
            }
            Op::Ite => match self
                .choices
                .get(&node[0])
                .filter(|choice| choice.gate.is_some())
                .and_then(|choice| Some((choice.rule, choice.value?)))
            {
                Some((Rule::SignedZero, value)) if wish.low + width == node.width => {
                    self.wishes.entry(value).or_default().push(Wish {
                        low: node.width - 1,
                        bits: g.sign(wish.bits),
                        ..wish
                    });
                }
                Some((Rule::SignedZero, _)) => {}
                Some((_, value)) => {
                    self.wishes.entry(value).or_default().push(wish);
                    self.pass(node[2], wish);
                }
                None => {
                    self.pass(node[1], under(node[0]));
                    self.pass(node[2], under(g.not(node[0])));
                }
            },
            // A conversion keeps the sign, so that of a zero can be asked for through it.
            Op::Float(negzero_term::FloatOp::Convert { from }, ..)
                if wish.low + width == node.width =>
            {
                self.pass(
                    node[0],
                    Wish {
                        low: from.width() - 1,
                        bits: g.sign(wish.bits),
                        ..wish
                    },
                );
            }
            _ => {}
        });
    }
}
