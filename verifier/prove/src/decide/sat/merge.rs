//! SAT sweeping: as a circuit is built, each bit is replaced by an earlier one that is proved
//! equal to it. Two similar circuits then grow into one, and no search has to compare them whole.

use std::hash::BuildHasher;

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::clauses::{Clauses, Outcome};
use super::gates::{Bit, Gates};
use super::patterns::{self, Column};

/// Columns of random patterns, which sort bits into classes.
const RANDOM_COLUMNS: usize = 64;
/// Columns around the latest counterexamples, which tell the members of a class apart.
const LEARNT_COLUMNS: usize = 256;
/// Random patterns that are tried for each one that is needed and must meet the premise.
const TRIES: usize = 16;
/// The most earlier bits that one bit is compared with by search.
const MOST_SEARCHES: usize = 4;

/// Simulation only proposes pairs. Nothing is merged without an `Unsat`.
pub struct Merger {
    pub gates: Gates,
    clauses: Clauses,
    premise: Bit,
    input_bits: usize,
    random: Vec<Column>,
    learnt: Vec<Column>,
    counterexamples: usize,
    classes: FxHashMap<u64, Vec<Bit>>,
    /// What stands for each gate that has been looked at.
    merged: FxHashMap<Bit, Bit>,
    /// The conflicts that one comparison may take.
    patience: u64,
    /// Only gates with lower numbers may stand for others.
    pub horizon: usize,
    rng: SmallRng,
}

impl Merger {
    /// Merges bits that are equal wherever `premise` holds. The inputs are the first gates, and
    /// are the bits of variables with these widths.
    pub fn new(gates: Gates, widths: &[u32], premise: Bit, patience: u64) -> Merger {
        let mut merger = Merger {
            gates,
            clauses: Clauses::new(),
            premise,
            input_bits: widths.iter().sum::<u32>() as usize,
            random: Vec::new(),
            learnt: Vec::new(),
            counterexamples: 0,
            classes: FxHashMap::default(),
            merged: FxHashMap::default(),
            patience,
            horizon: usize::MAX,
            rng: SmallRng::seed_from_u64(0),
        };
        merger.clauses.assert(&merger.gates, premise);
        merger.random = (0..RANDOM_COLUMNS)
            .map(|_| merger.random_column(widths))
            .collect();
        merger.merge(Bit::FALSE);
        merger
    }

    /// Patterns that meet the premise, as far as they can be found.
    fn random_column(&mut self, widths: &[u32]) -> Column {
        let mut column = Column::new(self.input_bits);
        let mut wanted = u64::MAX;
        for _ in 0..TRIES {
            for lane in (0..64).filter(|lane| wanted >> lane & 1 == 1) {
                column.set(lane, widths, &patterns::values(&mut self.rng, widths));
            }
            column.extend(&self.gates);
            wanted = !column.get(self.premise);
        }
        column
    }

    /// The earliest bit known to equal `bit` under the premise.
    pub fn merge(&mut self, bit: Bit) -> Bit {
        let known = self.merged.get(&bit.plain()).copied();
        let merged = known.unwrap_or_else(|| self.find_equal(bit.plain()));
        self.merged.insert(bit.plain(), merged);
        merged.inverted_if(bit.is_inverted())
    }

    fn find_equal(&mut self, bit: Bit) -> Bit {
        for column in self.random.iter_mut().chain(&mut self.learnt) {
            column.extend(&self.gates);
        }
        // A bit and its complement are filed together, as whichever has the lower signature.
        let signature = |bit| {
            let column = |column: &Column| column.get(bit) & column.get(self.premise);
            let values: [u64; RANDOM_COLUMNS] = std::array::from_fn(|at| column(&self.random[at]));
            FxBuildHasher.hash_one(values)
        };
        let (signature, filed) = (signature(bit), bit).min((signature(!bit), !bit));
        let class = self.classes.entry(signature).or_default().clone();
        let mut searches = 0;
        let horizon = self.horizon;
        for other in class.into_iter().filter(|other| other.index() < horizon) {
            let agrees = |column: &Column| {
                (column.get(filed) ^ column.get(other)) & column.get(self.premise) == 0
            };
            if searches < MOST_SEARCHES && self.learnt.iter().all(agrees) {
                searches += 1;
                if self.are_equal(filed, other) {
                    return other.inverted_if(filed.is_inverted());
                }
            }
        }
        self.classes.entry(signature).or_default().push(filed);
        bit
    }

    fn are_equal(&mut self, a: Bit, b: Bit) -> bool {
        let differ = self.gates.xor(a, b);
        match self.solve(differ, self.patience) {
            Outcome::Unsat => {
                self.clauses.assert(&self.gates, !differ);
                return true;
            }
            Outcome::Sat => self.learn(),
            Outcome::Unknown => {}
        }
        false
    }

    /// Simulates the model just found, and some of its neighbours.
    fn learn(&mut self) {
        let mut column = Column::new(self.input_bits);
        for input in (0..self.input_bits).filter(|at| self.clauses.input_value(at + 1)) {
            column.flip(input, u64::MAX);
        }
        for lane in 1..64 {
            column.flip(self.rng.random_range(0..self.input_bits), 1 << lane);
        }
        column.extend(&self.gates);
        match self.learnt.get_mut(self.counterexamples % LEARNT_COLUMNS) {
            Some(oldest) => *oldest = column,
            None => self.learnt.push(column),
        }
        self.counterexamples += 1;
    }

    pub fn solve(&mut self, goal: Bit, conflicts: u64) -> Outcome {
        self.clauses.solve(&self.gates, goal, conflicts, None)
    }

    /// A variable's value in the model just found.
    pub fn value(&self, variable: &[Bit]) -> u64 {
        let bits = variable
            .iter()
            .rev()
            .map(|bit| self.clauses.input_value(bit.index()));
        bits.fold(0, |value, bit| value << 1 | u64::from(bit))
    }
}
