//! Evaluates a one-bit term on every value of the unknown bits that it reads.

use std::time::Instant;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::batch::{Evaluator, Program};
use crate::{Graph, Kind, Op, Term, UnknownId, mask};

/// One thread takes 2^`CHUNK_BITS` inputs at a time.
const CHUNK_BITS: u32 = 18;
const LANE_BITS: u32 = 9;

/// The answer to [`Sweep::find`].
pub enum Outcome {
    Never,
    /// The first input that sets the term: a value for each unknown's node.
    At(FxHashMap<Term, u64>),
    /// The deadline passed.
    Stopped,
}

/// A term, with its unknown bits numbered. Each application of a function has bits of its own.
pub struct Sweep {
    program: Program,
    leaves: FxHashMap<UnknownId, Leaf>,
    bits: u32,
}

struct Leaf {
    term: Term,
    /// Runs of bits: where each starts in an input's number, where in the unknown, and its mask.
    runs: Vec<(u32, u32, u64)>,
}

impl Leaf {
    fn value(&self, input: u64) -> u64 {
        self.runs
            .iter()
            .map(|&(from, to, kept)| (input >> from & kept) << to)
            .sum()
    }
}

impl Sweep {
    pub fn new(g: &Graph, root: Term) -> Sweep {
        let mut originals = FxHashMap::default();
        let root = g.transform(&[root], |term, arguments| {
            let free = (matches!(g.node(term).op, Op::Unknown(_)) && !arguments.is_empty()).then(
                || {
                    g.variable(
                        &format!("swept {}", term.index()),
                        Kind::Input,
                        g.width(term),
                    )
                },
            )?;
            originals.insert(free, term);
            Some(free)
        })[0];
        let cone = g.cone(&[root]);
        let mut read: FxHashMap<Term, u64> = FxHashMap::from_iter([(root, 1)]);
        for node in cone.iter().map(|&term| g.node(term)) {
            for &operand in node.operands() {
                *read.entry(operand).or_default() |= match node.op {
                    Op::Extract { low } => mask(node.width) << low,
                    _ => mask(g.width(operand)),
                };
            }
        }
        let (mut leaves, mut bits) = (FxHashMap::default(), 0);
        for term in cone {
            let Op::Unknown(id) = g.node(term).op else {
                continue;
            };
            let (mut left, mut runs) = (read[&term], Vec::new());
            while left != 0 {
                let start = left.trailing_zeros();
                let length = (left >> start).trailing_ones();
                runs.push((bits, start, mask(length)));
                bits += length;
                left &= !(mask(length) << start);
            }
            leaves.insert(
                id,
                Leaf {
                    term: originals.get(&term).copied().unwrap_or(term),
                    runs,
                },
            );
        }
        Sweep {
            program: Program::compile(g, &[root]),
            leaves,
            bits,
        }
    }

    /// How many unknown bits the term reads.
    pub fn bits(&self) -> u32 {
        self.bits
    }

    /// The work of the whole sweep, in vectorised operations on one lane.
    pub fn cost(&self) -> u64 {
        self.program.cost().saturating_mul(mask(self.bits))
    }

    /// The first input that sets the term, whatever the number of threads.
    ///
    /// # Panics
    /// If there are 64 unknown bits or more.
    pub fn find(&self, deadline: Option<Instant>) -> Outcome {
        assert!(self.bits < 64, "a sweep of {} bits", self.bits);
        let chunk = |number: u64| {
            if deadline.is_some_and(|end| Instant::now() >= end) {
                return Some(Outcome::Stopped);
            }
            let mut evaluator = Evaluator::with_lanes(&self.program, 1 << LANE_BITS);
            let start = number << CHUNK_BITS;
            let found = (start..start + (1 << self.bits.min(CHUNK_BITS)))
                .step_by(1 << LANE_BITS)
                .find_map(|first| {
                    evaluator.run(&mut |id: UnknownId, _: &[&[u64]], out: &mut [u64]| {
                        out.fill(0);
                        for &(from, to, kept) in &self.leaves[&id].runs {
                            out.iter_mut()
                                .zip(first..)
                                .for_each(|(out, input)| *out |= (input >> from & kept) << to);
                        }
                    });
                    evaluator
                        .set_lanes(0)
                        .next()
                        .map(|lane| first + lane as u64)
                })?;
            Some(Outcome::At(
                self.leaves
                    .values()
                    .map(|leaf| (leaf.term, leaf.value(found)))
                    .collect(),
            ))
        };
        let found = match self.bits.checked_sub(CHUNK_BITS + 1) {
            None => chunk(0),
            Some(more) => (0..2 << more).into_par_iter().find_map_first(chunk),
        };
        found.unwrap_or(Outcome::Never)
    }
}
