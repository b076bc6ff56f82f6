//! Simplifies a term for the lanes in which a condition holds.
//!
//! A VGPR holds `active ? new : old`. The next instruction under the same EXEC sees only `new`, so
//! the arithmetic that the code builds up carries no trace of the masks.

use negzero_term::{Op, Term};

use super::diagram::{Diagram, FALSE, TRUE};
use super::{Collective, Traits, Wave};

impl Wave<'_> {
    /// Whether a truth value is logic on masks. Any other is one variable of a diagram.
    fn is_mask_logic(&self, term: Term) -> bool {
        let node = self.g.node(term);
        node.width == 1
            && matches!(node.op, Op::Not | Op::And | Op::Or | Op::Xor | Op::Ite)
            && (node.op == Op::Not || self.traits(term).contains(Traits::MASKED))
    }

    pub(super) fn diagram(&self, term: Term) -> Diagram {
        if let Some(value) = self.g.value(term) {
            return if value == 0 { FALSE } else { TRUE };
        }
        if let Some(&known) = self.diagrams.borrow().of_term.get(&term) {
            return known;
        }
        if !self.is_mask_logic(term)
            && term != self.entered
            && !self.is_exhausted()
            && let settled = self.settled(term)
            && settled != term
        {
            return self.diagram(settled);
        }
        let node = self.g.node(term);
        let operands = node.operands().iter().filter(|_| self.is_mask_logic(term));
        let operands = || Vec::from_iter(operands.map(|&operand| self.diagram(operand)));
        let operands = stacker::maybe_grow(256 << 10, 4 << 20, operands);
        let mut diagrams = self.diagrams.borrow_mut();
        let diagram = match (node.op, &operands[..]) {
            (Op::Not, &[a]) => diagrams.not(a),
            (Op::And, &[a, b]) => diagrams.select(a, b, FALSE),
            (Op::Or, &[a, b]) => diagrams.select(a, TRUE, b),
            (Op::Xor, &[a, b]) => {
                let inverse = diagrams.not(b);
                diagrams.select(a, inverse, b)
            }
            (Op::Ite, &[a, b, c]) => diagrams.select(a, b, c),
            _ => diagrams.decision(term, FALSE, TRUE),
        };
        diagrams.of_term.insert(term, diagram);
        diagram
    }

    pub(super) fn term_of(&self, diagram: Diagram) -> Term {
        let g = self.g;
        let Some((variable, clear, set)) = self.diagrams.borrow().top(diagram) else {
            return g.bool(diagram == TRUE);
        };
        if let Some(&known) = self.diagrams.borrow().as_term.get(&diagram) {
            return known;
        }
        let inverts = self.diagrams.borrow_mut().not(clear) == set;
        let term = match inverts {
            true => g.xor(variable, self.term_of(clear)),
            false => g.ite(variable, self.term_of(set), self.term_of(clear)),
        };
        let mut diagrams = self.diagrams.borrow_mut();
        diagrams.as_term.insert(diagram, term);
        diagrams.of_term.entry(term).or_insert(diagram);
        term
    }

    /// The one spelling of a truth value that is logic on masks.
    pub fn canonical(&self, condition: Term) -> Term {
        match self.is_mask_logic(condition) {
            true => self.term_of(self.diagram(condition)),
            false => condition,
        }
    }

    /// Whether `conclusion` follows from `premise` by logic on masks alone.
    pub fn implies(&self, premise: Term, conclusion: Term) -> bool {
        let [premise, conclusion] = [premise, conclusion].map(|it| self.diagram(it));
        self.diagrams.borrow_mut().implies(premise, conclusion)
    }

    pub(super) fn restricted(&self, condition: Term, premise: Term) -> Term {
        let [condition, premise] = [condition, premise].map(|it| self.diagram(it));
        let restricted = self.diagrams.borrow_mut().restrict(condition, premise);
        self.term_of(restricted)
    }

    /// A term that equals `term` in each lane where `premise` holds.
    pub fn assuming(&self, premise: Term, term: Term) -> Term {
        let g = self.g;
        if term == premise {
            return g.bool(true);
        }
        if !self.traits(term).contains(Traits::MASKED)
            || g.value(premise).is_some()
            || self.is_exhausted()
        {
            return term;
        }
        let node = g.node(term);
        if node.op == Op::Ite && node[0] == premise {
            return self.assuming(premise, node[1]);
        }
        if let Some(&known) = self.simplified.borrow().get(&(premise, term)) {
            return known;
        }
        let inner = |operand| self.assuming(premise, operand);
        let new = match self.collective(term) {
            // Where this lane has it, some lane does.
            Some(Collective::Any) if self.implies(premise, node[0]) => g.bool(true),
            Some(Collective::Any) => self.restricted(term, premise),
            Some(Collective::At) => self.at(node[0], inner(node[1])),
            Some(_) => term,
            None if term == self.entered => self.restricted(term, premise),
            None if self.is_mask_logic(term) => {
                let rest = self.restricted(term, premise);
                match self.traits(rest).contains(Traits::MASKED) {
                    true if self.is_mask_logic(rest) => {
                        self.restricted(self.rebuilt(rest, inner), premise)
                    }
                    true if rest != term => inner(rest),
                    _ => rest,
                }
            }
            None if node.op == Op::Ite => {
                let condition = inner(node[0]);
                stacker::maybe_grow(256 << 10, 4 << 20, || match g.value(condition) {
                    Some(holds) => inner(node[2 - holds as usize]),
                    None => g.ite(condition, inner(node[1]), inner(node[2])),
                })
            }
            None => self.rebuilt(term, inner),
        };
        self.simplified.borrow_mut().insert((premise, term), new);
        new
    }

    /// `term` for a lane that is active on entry, which is the lane whose results are compared.
    pub fn own(&self, term: Term) -> Term {
        self.assuming(self.entered, term)
    }
}
