//! SAT with float operations as uninterpreted functions, refined by counterexamples (CEGAR).
//!
//! At first the result of a float operation may be any bits, so "unsatisfiable" holds for the real
//! operation too. A model is evaluated, and if it is spurious the solver is told more that is true:
//! the operation's special cases, that equal operands give equal results, its value at that model,
//! and at last its exact circuit.

use std::time::Instant;

use negzero_term::{Graph, Op, Term, work};
use rustc_hash::{FxHashMap, FxHashSet};

use super::rewrite::{axioms, circuits};
use super::sat::{Outcome, Sat};
use super::solver::Dump;
use crate::assignment::{Assignment, Values};

/// How often an operation is given its true value at one point, before it is given a circuit.
const POINT_ROUNDS: u32 = 2;
/// The same, before giving up on operations that have no circuit.
const MOST_POINT_ROUNDS: u32 = 24;
/// Up to this many nodes of one operation are related at once, without waiting for a model.
const FEW_NODES: usize = 4;

/// Which operations may be given their exact circuits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Circuits {
    None,
    /// Conversions, scaling and rounding to an integer.
    Unary,
    All,
}

/// How far refinement may go.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub conflicts: u64,
    pub circuits: Circuits,
    pub deadline: Instant,
}

/// A goal, and all that has been asserted about its opaque nodes.
pub(super) struct Abstraction<'g> {
    g: &'g Graph,
    goal: Term,
    sat: Sat<'g>,
    /// How many of the solver's opaque nodes have their operands and axioms.
    opened: usize,
    /// The opened nodes, grouped by their operation.
    families: Vec<Vec<Term>>,
    related: FxHashSet<(Term, Term)>,
    exact: FxHashSet<Term>,
    point_rounds: u32,
}

impl<'g> Abstraction<'g> {
    pub fn new(g: &'g Graph, goal: Term, dump: Option<&'g Dump>) -> Self {
        let mut sat = Sat::dumping(
            g,
            dump,
            "a goal, with what is known of its float operations",
        );
        sat.assert(goal);
        Abstraction {
            g,
            goal,
            sat,
            opened: 0,
            families: Vec::new(),
            related: FxHashSet::default(),
            exact: FxHashSet::default(),
            point_rounds: 0,
        }
    }

    /// A true model of the goal, or that there is none; `None` if the limits do not tell.
    pub fn solve(&mut self, limits: Limits) -> Option<Option<Assignment>> {
        let g = self.g;
        let mut layers = 1;
        loop {
            let left = limits
                .conflicts
                .checked_sub(self.sat.conflicts())
                .filter(|_| Instant::now() < limits.deadline && !work::is_over())?;
            match self.sat.solve(g.bool(true), left, Some(limits.deadline)) {
                Outcome::Unsat => return Some(None),
                Outcome::Unknown => return None,
                Outcome::Sat => {}
            }
            // Most goals need only the operations nearest to them, and some need them all.
            if (0..layers).filter(|_| self.open_layer()).count() > 0 {
                layers *= 2;
                continue;
            }
            let model = Assignment::from_nodes(g, self.goal, |term| {
                self.sat.is_blasted(term).then(|| self.sat.value(term))
            });
            let opaque = self.sat.opaque().to_vec();
            let values = model.evaluate(g, &[&opaque[..], &[self.goal]].concat());
            if values[&self.goal] == 1 {
                return Some(Some(model));
            }
            if !(self.relate_alike() || self.correct(&opaque, &values, limits.circuits)) {
                return None;
            }
        }
    }

    /// Gives the opaque nodes seen so far their operands and axioms, and says if any had some.
    fn open_layer(&mut self) -> bool {
        let g = self.g;
        let new: Vec<Term> = self.sat.opaque()[self.opened..].to_vec();
        self.opened += new.len();
        let mut any = false;
        for term in new {
            let node = g.node(term);
            if node.operands().is_empty() {
                continue;
            }
            any = true;
            node.operands()
                .iter()
                .for_each(|&operand| self.sat.blast(operand));
            axioms::special_cases(g, term)
                .into_iter()
                .for_each(|axiom| self.sat.assert(axiom));
            let shape = |term| {
                let node = g.node(term);
                (node.op, node.width, g.width(node[0]))
            };
            let family = self
                .families
                .iter()
                .position(|family| shape(family[0]) == shape(term))
                .unwrap_or_else(|| {
                    self.families.push(Vec::new());
                    self.families.len() - 1
                });
            if self.families[family].len() < FEW_NODES && !matches!(node.op, Op::Unknown(_)) {
                self.families[family]
                    .clone()
                    .into_iter()
                    .for_each(|other| _ = self.relate(other, term));
            }
            self.families[family].push(term);
        }
        any
    }

    fn relate(&mut self, first: Term, second: Term) -> bool {
        let new = self.related.insert((first, second));
        if new {
            self.sat.assert(axioms::congruence(self.g, first, second));
        }
        new
    }

    /// Relates the nodes whose operands the model makes alike, and says whether any were new.
    fn relate_alike(&mut self) -> bool {
        let g = self.g;
        let mut pairs = Vec::new();
        for family in &self.families {
            let mut alike: FxHashMap<Vec<u64>, Vec<Term>> = FxHashMap::default();
            for &term in family {
                let node = g.node(term);
                let mut key: Vec<u64> = node
                    .operands()
                    .iter()
                    .map(|&operand| self.sat.value(operand))
                    .collect();
                if let (true, Op::Float(_, format, _)) = (node.op.commutes(), node.op) {
                    let (a, b) = (format.magnitude(key[0]), format.magnitude(key[1]));
                    (key[0], key[1]) = (a.min(b), a.max(b) | (key[0] ^ key[1]) & format.sign_bit());
                }
                let earlier = alike.entry(key).or_default();
                let unrelated = |&&other: &&Term| {
                    self.sat.value(other) != self.sat.value(term)
                        && !self.related.contains(&(other, term))
                };
                pairs.extend(
                    earlier
                        .iter()
                        .rev()
                        .filter(unrelated)
                        .take(FEW_NODES)
                        .map(|&other| (other, term)),
                );
                earlier.push(term);
            }
        }
        pairs
            .into_iter()
            .filter(|&(first, second)| self.relate(first, second))
            .count()
            > 0
    }

    /// Tells the solver more about the operations that its model gets wrong, if there is more.
    fn correct(&mut self, opaque: &[Term], values: &Values, circuits: Circuits) -> bool {
        let g = self.g;
        let computed: Vec<Term> = opaque
            .iter()
            .copied()
            .filter(|&term| {
                !matches!(g.node(term).op, Op::Unknown(_)) && !self.exact.contains(&term)
            })
            .collect();
        if self.point_rounds >= POINT_ROUNDS {
            if circuits == Circuits::None {
                return false;
            }
            let at_model = |term: Term| {
                let node = g.node(term);
                let operands: Vec<Term> = node
                    .operands()
                    .iter()
                    .map(|&operand| g.constant(g.width(operand), self.sat.value(operand)))
                    .collect();
                g.value(g.build(node.op, node.width, &operands))
            };
            let wrong = computed
                .iter()
                .filter(|&&term| at_model(term) != Some(self.sat.value(term)));
            let mut expanded: Vec<(Term, Term)> = wrong
                .filter_map(|&term| Some((term, circuits::circuit(g, term)?)))
                .collect();
            // Arithmetic is expanded only once the conversions around it are exact.
            let is_cheap = |&(term, _): &(Term, Term)| !g.node(term).op.commutes();
            if expanded.iter().any(is_cheap) {
                expanded.retain(is_cheap);
            } else if circuits == Circuits::Unary && !expanded.is_empty() {
                return false;
            }
            for &(term, circuit) in &expanded {
                self.exact.insert(term);
                self.sat.assert(g.eq(term, circuit));
            }
            if !expanded.is_empty() {
                return true;
            }
        }
        self.point_rounds += 1;
        for term in computed {
            let here = g.all(
                g.node(term)
                    .operands()
                    .iter()
                    .map(|&operand| g.equals(operand, values[&operand])),
            );
            self.sat
                .assert(g.implies(here, g.equals(term, values[&term])));
        }
        self.point_rounds <= MOST_POINT_ROUNDS
    }
}
