//! Turns terms into gates as they are asked about, and reads models back as words.

use std::time::Instant;

use negzero_term::{Graph, Node, Op, Term};
use rustc_hash::FxHashMap;

use super::clauses::{Clauses, Outcome};
use super::gates::{Bit, Gate, Gates};
use super::words;
use crate::decide::solver::Dump;

/// An incremental solver over the terms of one graph, which may keep growing.
pub struct Sat<'g> {
    pub(super) graph: &'g Graph,
    gates: Gates,
    words: FxHashMap<Term, Vec<Bit>>,
    opaque: Vec<Term>,
    clauses: Clauses,
    /// Each gate's value in the last model.
    model: Vec<bool>,
    /// Where unsatisfiable queries are written, and what they are about.
    dump: Option<(&'g Dump, &'static str)>,
}

impl<'g> Sat<'g> {
    pub fn new(graph: &'g Graph) -> Sat<'g> {
        Sat {
            graph,
            gates: Gates::new(),
            words: FxHashMap::default(),
            opaque: Vec::new(),
            clauses: Clauses::new(),
            model: Vec::new(),
            dump: None,
        }
    }

    /// A solver that writes each unsatisfiable query to `dump`, with `what` as its description.
    /// A query that cannot be written is [`Outcome::Unknown`], so that no proof lacks a part.
    pub(crate) fn dumping(graph: &'g Graph, dump: Option<&'g Dump>, what: &'static str) -> Self {
        let mut sat = Sat::new(graph);
        if let Some(dump) = dump {
            (sat.clauses, sat.dump) = (Clauses::copied(), Some((dump, what)));
        }
        sat
    }

    /// Makes the one-bit `fact` hold in every later model.
    pub fn assert(&mut self, fact: Term) {
        let bit = self.truth(fact);
        self.clauses.assert(&self.gates, bit);
    }

    /// Looks for a model of the assertions and, for this call only, of the one-bit `assumption`.
    /// It gives up after about `conflicts` more conflicts, at the same point on every run.
    pub fn solve(
        &mut self,
        assumption: Term,
        conflicts: u64,
        deadline: Option<Instant>,
    ) -> Outcome {
        let bit = self.truth(assumption);
        let outcome = self.clauses.solve(&self.gates, bit, conflicts, deadline);
        if outcome == Outcome::Sat {
            self.model.clear();
            self.extend_model();
        }
        if outcome == Outcome::Unsat
            && let Some((dump, what)) = self.dump
            && let Some(dimacs) = self.clauses.dimacs(bit)
            && dump.clauses(&dimacs, what).is_err()
        {
            return Outcome::Unknown;
        }
        outcome
    }

    /// The value of a blasted term in the last model. Opaque bits that the solver had not been
    /// asked about by then are clear.
    ///
    /// # Panics
    /// If the term has not been blasted.
    pub fn value(&self, term: Term) -> u64 {
        let bits = self.words[&term].iter().rev();
        bits.fold(0, |value, &bit| value << 1 | u64::from(self.is_set(bit)))
    }

    pub fn is_blasted(&self, term: Term) -> bool {
        self.words.contains_key(&term)
    }

    /// The opaque nodes blasted so far, in order of first sight.
    pub fn opaque(&self) -> &[Term] {
        &self.opaque
    }

    /// The conflicts of all calls so far.
    pub fn conflicts(&self) -> u64 {
        self.clauses.conflicts()
    }

    /// Gives `root` its gates, and so a value in this and later models. It adds no clauses.
    pub fn blast(&mut self, root: Term) {
        let mut pending = vec![root];
        while let Some(term) = pending.pop() {
            if self.is_blasted(term) {
                continue;
            }
            let node = self.graph.node(term);
            let opaque = words::is_opaque(node.op);
            let operands = if opaque { &[] } else { node.operands() };
            if let Some(&missing) = operands.iter().find(|&&operand| !self.is_blasted(operand)) {
                pending.extend([term, missing]);
                continue;
            }
            if opaque {
                self.opaque.push(term);
            }
            let word = self.sum_with_carry(node).unwrap_or_else(|| {
                let word = |at| operands.get(at).map_or(&[][..], |term| &self.words[term]);
                let operands: [&[Bit]; 3] = std::array::from_fn(word);
                self.gates
                    .operation(node.op, node.width as usize, &operands)
            });
            self.words.insert(term, word);
        }
        self.extend_model();
    }

    /// `a + b + bit` or `a - b - bit` as one adder, like the upper part of a wider operation.
    fn sum_with_carry(&mut self, node: Node) -> Option<Vec<Bit>> {
        let orders: &[[usize; 2]] = match node.op {
            Op::Add => &[[0, 1], [1, 0]],
            Op::Sub => &[[0, 1]],
            _ => return None,
        };
        let (inner, carry) = orders.iter().find_map(|&[first, second]| {
            let (inner, extra) = (self.graph.node(node[first]), &self.words[&node[second]]);
            let is_bit = extra[1..].iter().all(|&bit| bit == Bit::FALSE);
            (inner.op == node.op && is_bit).then_some((inner, extra[0]))
        })?;
        let (a, b) = (&self.words[&inner[0]], &self.words[&inner[1]]);
        Some(match node.op {
            Op::Add => self.gates.sum(a, b, carry),
            _ => self.gates.sum(a, &words::inverted(b), !carry),
        })
    }

    pub(super) fn truth(&mut self, term: Term) -> Bit {
        assert_eq!(self.graph.width(term), 1, "a truth value is one bit");
        self.blast(term);
        self.words[&term][0]
    }

    fn is_set(&self, bit: Bit) -> bool {
        self.model[bit.index()] != bit.is_inverted()
    }

    fn extend_model(&mut self) {
        for index in self.model.len()..self.gates.list().len() {
            let value = match self.gates.list()[index] {
                Gate::False => false,
                Gate::Input => self.clauses.input_value(index),
                Gate::And([a, b]) => self.is_set(a) && self.is_set(b),
                Gate::Xor([a, b]) => self.is_set(a) != self.is_set(b),
                Gate::Mux([condition, then, _]) if self.is_set(condition) => self.is_set(then),
                Gate::Mux([_, _, otherwise]) => self.is_set(otherwise),
            };
            self.model.push(value);
        }
    }
}
