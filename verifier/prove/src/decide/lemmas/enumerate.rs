//! A sweep by the scalar evaluator.
//!
//! The batch evaluator computes 16-bit floats in f32, so it would agree with any lemma which says
//! that this is right. Such lemmas are tried on the definitions themselves.

use negzero_term::{Graph, Node, Op, Term, mask, scalar};
use rustc_hash::FxHashMap;

use crate::decide::solver::Answer;

/// A variable, with the bits of it that are read.
struct Digit {
    term: Term,
    at: usize,
    read: u64,
}

struct Operation {
    at: usize,
    node: Node,
    first_width: u32,
    operands: [usize; Node::MAX_OPERANDS],
    /// The fastest changing digit that it depends on.
    digit: usize,
}

/// A goal over plain variables, whose values are counted through like the digits of a number.
pub struct Enumeration {
    digits: Vec<Digit>,
    operations: Vec<Operation>,
    /// A value for each node of the goal's cone, which ends with the goal.
    values: Vec<u64>,
}

impl Enumeration {
    pub fn new(graph: &Graph, goal: Term) -> Enumeration {
        let cone = graph.cone(&[goal]);
        let place = |term| cone.binary_search(&term).expect("a cone has its operands");
        let (mut digits, mut operations) = (Vec::<Digit>::new(), Vec::new());
        let mut fastest = vec![usize::MAX; cone.len()];
        for (at, &term) in cone.iter().enumerate() {
            let node = graph.node(term);
            if let Op::Unknown(_) = node.op {
                assert!(
                    node.operands().is_empty(),
                    "a lemma about an unknown function"
                );
                fastest[at] = digits.len();
                let read = u64::from(term == goal);
                digits.push(Digit { term, at, read });
            }
            let mut operands = [0; Node::MAX_OPERANDS];
            for (slot, &operand) in operands.iter_mut().zip(node.operands()) {
                *slot = place(operand);
                fastest[at] = fastest[at].min(fastest[*slot]);
                if let Some(digit) = digits.iter_mut().find(|digit| digit.term == operand) {
                    digit.read |= match node.op {
                        Op::Extract { low } => mask(node.width) << low,
                        _ => mask(graph.width(operand)),
                    };
                }
            }
            if let Some(&first) = node.operands().first() {
                let (first_width, digit) = (graph.width(first), fastest[at]);
                operations.push(Operation {
                    at,
                    node,
                    first_width,
                    operands,
                    digit,
                });
            }
        }
        let values = cone
            .iter()
            .map(|&term| graph.value(term).unwrap_or(0))
            .collect();
        Enumeration {
            digits,
            operations,
            values,
        }
    }

    pub fn bits(&self) -> u32 {
        self.digits
            .iter()
            .map(|digit| digit.read.count_ones())
            .sum()
    }

    pub fn solve(self) -> Answer {
        let Enumeration {
            digits,
            operations,
            mut values,
        } = self;
        let mut changed = Some(usize::MAX);
        while let Some(slowest) = changed {
            for step in operations.iter().filter(|step| step.digit <= slowest) {
                let operands = step.operands.map(|at| values[at]);
                values[step.at] =
                    scalar::apply(step.node.op, step.node.width, step.first_width, &operands);
            }
            if values.last() == Some(&1) {
                let model = digits.iter().map(|digit| (digit.term, values[digit.at]));
                return Answer::Sat(FxHashMap::from_iter(model));
            }
            changed = digits.iter().position(|digit| {
                // The next value that has only bits that are read, or zero after the last.
                values[digit.at] = values[digit.at].wrapping_sub(digit.read) & digit.read;
                values[digit.at] != 0
            });
        }
        Answer::Unsat
    }
}

#[cfg(test)]
mod tests {
    use negzero_term::Kind;

    use super::*;

    #[test]
    fn each_value_of_the_bits_that_are_read_is_reached() {
        let graph = Graph::new();
        let [a, b] = [64, 3].map(|width| graph.fresh("input", Kind::Input, width));
        let sum = graph.add(graph.join(&[graph.bit(a, 7), graph.extract(a, 62, 2)]), b);
        for (total, second) in (0..8).flat_map(|total| (0..8).map(move |second| (total, second))) {
            let goal = graph.and(graph.equals(sum, total), graph.equals(b, second));
            let first = total.wrapping_sub(second) & 7;
            let model =
                FxHashMap::from_iter([(a, (first & 1) << 7 | first >> 1 << 62), (b, second)]);
            let enumeration = Enumeration::new(&graph, goal);
            assert_eq!(enumeration.bits(), 6);
            assert_eq!(enumeration.solve(), Answer::Sat(model));
        }
        let never = graph.and(graph.equals(sum, 1), graph.equals(sum, 2));
        assert_eq!(Enumeration::new(&graph, never).solve(), Answer::Unsat);
    }
}
