//! Splits a goal on the input bits that its shifts depend on.
//!
//! Two barrel shifters are hard for a SAT solver to compare. With those bits fixed, each shift is a
//! slice, and the two sides mostly become one term.

use std::collections::BTreeSet;

use negzero_term::{Graph, Kind, Op, Term};
use rustc_hash::FxHashSet;

use super::budget::MOST_SPLIT_BITS;
use crate::assignment::{Assignment, unknown_of};

/// A goal is satisfiable exactly if that of one of its cases is.
pub(super) struct Split<'g> {
    g: &'g Graph,
    goal: Term,
    /// Each bit of a case's number is this bit of this variable.
    bits: Vec<(Term, u32)>,
}

impl<'g> Split<'g> {
    pub fn on_shifts(g: &'g Graph, goal: Term) -> Option<Self> {
        let nodes = g.cone(&[goal]).into_iter().map(|it| g.node(it));
        let shifts = nodes.filter(|it| matches!(it.op, Op::Shl | Op::LShr | Op::AShr));
        let mut pending = Vec::from_iter(shifts.map(|it| it[1]));
        let is_variable = |term| {
            let is_input = unknown_of(g, term).is_some_and(|id| g.kind(id) == Kind::Input);
            is_input && g.node(term).operands().is_empty()
        };
        let (mut bits, mut seen) = (BTreeSet::new(), FxHashSet::default());
        while let Some(term) = pending.pop() {
            let node = g.node(term);
            match node.op {
                _ if !seen.insert(term) => {}
                Op::Extract { low } if is_variable(node[0]) => {
                    bits.extend((low..low + node.width).map(|at| (node[0], at)));
                }
                _ if is_variable(term) => bits.extend((0..node.width).map(|at| (term, at))),
                _ => pending.extend(node.operands()),
            }
        }
        let bits = Vec::from_iter(bits);
        (1..=MOST_SPLIT_BITS as usize)
            .contains(&bits.len())
            .then_some(Split { g, goal, bits })
    }

    pub fn cases(&self) -> u64 {
        1 << self.bits.len()
    }

    /// The variable, the position and the value of each bit that a case fixes.
    fn fixed(&self, case: u64) -> impl Iterator<Item = (Term, u32, u64)> {
        (self.bits.iter().zip(0..))
            .map(move |(&(variable, at), place)| (variable, at, case >> place & 1))
    }

    pub fn goal(&self, case: u64) -> Term {
        let g = self.g;
        g.transform(&[self.goal], |term, _| {
            let own = self.fixed(case).filter(|it| it.0 == term);
            let fixed = own.fold(term, |word, (_, at, bit)| {
                g.insert(word, at, g.constant(1, bit))
            });
            (fixed != term).then_some(fixed)
        })[0]
    }

    /// A model of the whole goal, from one of a case.
    pub fn completed(&self, mut model: Assignment, case: u64) -> Assignment {
        for (variable, at, bit) in self.fixed(case) {
            let id = unknown_of(self.g, variable).expect("only variables are split");
            let value = model.0.entry((id, Vec::new())).or_default();
            *value = *value & !(1 << at) | bit << at;
        }
        model
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_amount_is_one_case_and_a_model_of_it_is_one_of_the_goal() {
        let g = &Graph::new();
        let amount = g.zext(g.extract(g.variable("n", Kind::Input, 32), 3, 5), 32);
        let shifted = g.shl(g.constant(32, 1), amount);
        for distance in 0..32 {
            let goal = g.equals(shifted, 1 << distance);
            let split = Split::on_shifts(g, goal).unwrap();
            let holds = |case: &u64| g.value(split.goal(*case)).unwrap() == 1;
            assert_eq!(Vec::from_iter((0..split.cases()).filter(holds)), [distance]);
            assert!(
                split
                    .completed(Assignment::default(), distance)
                    .satisfies(g, goal)
            );
        }
    }
}
