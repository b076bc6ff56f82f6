//! Reduced ordered binary decision diagrams, which give a lane's bit of a mask one spelling.
//!
//! Code saves, narrows and restores EXEC with bitwise operations. Only a canonical form shows that
//! the mask after a branch is the one before it. The variables are terms, and the newest is on top,
//! so that narrowing a mask adds one node.

use negzero_term::{Term, work};
use rustc_hash::FxHashMap;

/// Past this many remembered results, the code is refused.
const MOST_RESULTS: usize = 2_000_000;
/// The work of one decision, with the search that leads to it.
const DECISION_WORK: u64 = 250;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Diagram(u32);

pub(super) const FALSE: Diagram = Diagram(0);
pub(super) const TRUE: Diagram = Diagram(1);

/// A variable, and the diagrams for where it is clear and where it is set.
pub(super) type Decision = (Term, Diagram, Diagram);

#[derive(Default)]
pub(super) struct Diagrams {
    /// The node of each diagram but the two constants.
    nodes: Vec<Decision>,
    unique: FxHashMap<Decision, Diagram>,
    selections: FxHashMap<[Diagram; 3], Diagram>,
    restrictions: FxHashMap<[Diagram; 2], Diagram>,
    pub of_term: FxHashMap<Term, Diagram>,
    pub as_term: FxHashMap<Diagram, Term>,
}

impl Diagrams {
    /// Whether work was cut short. What was computed since then means nothing.
    pub fn is_exhausted(&self) -> bool {
        self.has_used(1) || work::is_over()
    }

    /// Whether more than one in so many `parts` of the allowed work is done.
    pub fn has_used(&self, parts: usize) -> bool {
        self.selections.len() + self.restrictions.len() > MOST_RESULTS / parts
    }

    pub fn top(&self, diagram: Diagram) -> Option<Decision> {
        Some(self.nodes[diagram.0.checked_sub(2)? as usize])
    }

    pub fn decision(&mut self, variable: Term, clear: Diagram, set: Diagram) -> Diagram {
        work::spend(DECISION_WORK);
        if clear == set {
            return clear;
        }
        *self
            .unique
            .entry((variable, clear, set))
            .or_insert_with(|| {
                self.nodes.push((variable, clear, set));
                Diagram(self.nodes.len() as u32 + 1)
            })
    }

    /// The newest variable of any of the diagrams, and each of them with it clear and with it set.
    fn split<const N: usize>(&self, diagrams: [Diagram; N]) -> Option<(Term, [[Diagram; N]; 2])> {
        let variable = diagrams
            .iter()
            .filter_map(|&it| Some(self.top(it)?.0))
            .max()?;
        let arm = |is_set: bool| {
            diagrams.map(|diagram| match self.top(diagram) {
                Some((own, clear, set)) if own == variable => {
                    if is_set {
                        set
                    } else {
                        clear
                    }
                }
                _ => diagram,
            })
        };
        Some((variable, [arm(false), arm(true)]))
    }

    pub fn select(&mut self, condition: Diagram, then: Diagram, otherwise: Diagram) -> Diagram {
        let key = [condition, then, otherwise];
        match key {
            [TRUE, ..] => return then,
            [FALSE, ..] => return otherwise,
            [_, TRUE, FALSE] => return condition,
            _ if then == otherwise || self.is_exhausted() => return then,
            _ => {}
        }
        if let Some(&known) = self.selections.get(&key) {
            return known;
        }
        let (variable, arms) = self.split(key).expect("the condition is no constant");
        let [clear, set] =
            arms.map(|[condition, then, otherwise]| self.select(condition, then, otherwise));
        let result = self.decision(variable, clear, set);
        self.selections.insert(key, result);
        result
    }

    pub fn not(&mut self, diagram: Diagram) -> Diagram {
        self.select(diagram, FALSE, TRUE)
    }

    pub fn implies(&mut self, premise: Diagram, conclusion: Diagram) -> bool {
        self.select(premise, conclusion, TRUE) == TRUE
    }

    /// A diagram, mostly smaller, that equals `diagram` wherever `premise` holds. This is the
    /// `restrict` operator of Coudert and Madre.
    pub fn restrict(&mut self, diagram: Diagram, premise: Diagram) -> Diagram {
        let key = [diagram, premise];
        if key.iter().any(|it| matches!(*it, TRUE | FALSE)) || self.is_exhausted() {
            return diagram;
        }
        if let Some(&known) = self.restrictions.get(&key) {
            return known;
        }
        let (variable, arms) = self.split(key).expect("neither is a constant");
        let result = match arms {
            [[_, FALSE], [rest, premise]] | [[rest, premise], [_, FALSE]] => {
                self.restrict(rest, premise)
            }
            [[clear, first], [set, second]] if clear == set => {
                let either = self.select(first, TRUE, second);
                self.restrict(diagram, either)
            }
            _ => {
                let [clear, set] = arms.map(|[rest, premise]| self.restrict(rest, premise));
                self.decision(variable, clear, set)
            }
        };
        self.restrictions.insert(key, result);
        result
    }

    /// The variables that a diagram depends on.
    pub fn variables(&self, diagram: Diagram) -> Vec<Term> {
        let (mut pending, mut seen) = (vec![diagram], rustc_hash::FxHashSet::default());
        let mut variables = Vec::new();
        while let Some(next) = pending.pop() {
            if let Some((variable, clear, set)) = self.top(next).filter(|_| seen.insert(next)) {
                variables.push(variable);
                pending.extend([clear, set]);
            }
        }
        variables.sort_unstable();
        variables.dedup();
        variables
    }
}

#[cfg(test)]
mod tests {
    use negzero_term::{Graph, Kind};
    use rand::rngs::SmallRng;
    use rand::seq::IndexedRandom;
    use rand::{Rng, SeedableRng};

    use super::*;

    #[test]
    fn diagrams_agree_with_truth_tables() {
        let (g, mut diagrams, mut random) = (
            Graph::new(),
            Diagrams::default(),
            SmallRng::seed_from_u64(1),
        );
        let tables = [0xaaaa_u16, 0xcccc, 0xf0f0, 0xff00];
        let variables = tables.map(|table| g.variable(&table.to_string(), Kind::Input, 1));
        let mut pool = vec![(FALSE, 0), (TRUE, u16::MAX)];
        pool.extend(
            variables
                .map(|it| diagrams.decision(it, FALSE, TRUE))
                .into_iter()
                .zip(tables),
        );
        fn table_of(diagrams: &Diagrams, diagram: Diagram, of: &dyn Fn(Term) -> u16) -> u16 {
            match diagrams.top(diagram) {
                Some((it, clear, set)) => {
                    of(it) & table_of(diagrams, set, of) | !of(it) & table_of(diagrams, clear, of)
                }
                None => u16::from(diagram == TRUE).wrapping_neg(),
            }
        }
        let of = |term| tables[variables.iter().position(|&it| it == term).unwrap()];
        for _ in 0..3000 {
            let [a, b, c] = [(); 3].map(|()| *pool.choose(&mut random).unwrap());
            let new = (diagrams.select(a.0, b.0, c.0), a.1 & b.1 | !a.1 & c.1);
            assert_eq!(table_of(&diagrams, new.0, &of), new.1);
            assert!(pool.iter().all(|old| (old.0 == new.0) == (old.1 == new.1)));
            let restricted = diagrams.restrict(a.0, b.0);
            assert_eq!(table_of(&diagrams, restricted, &of) & b.1, a.1 & b.1);
            assert_eq!(diagrams.implies(a.0, b.0), a.1 & !b.1 == 0);
            if random.random_ratio(1, 4) {
                pool.push(new);
            }
        }
    }
}
