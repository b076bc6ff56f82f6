//! A goal apart from its graph, so that all checks of a run can share its answer.
//!
//! The lanes of a vector, the RUN lines of a test and the functions of a family ask the same
//! questions again and again. An answer is worked out from the shape alone, and counts for the same
//! work each time that it is used. So no verdict depends on which check asked first.

use std::collections::hash_map::Entry;
use std::sync::{LazyLock, Mutex, PoisonError};

use negzero_term::{Graph, Kind, Node, Op, Term, UnknownId};
use rustc_hash::FxHashMap;

use super::budget::Effort;
use super::steps::Solved;
use crate::assignment::Assignment;

/// Past this many terms in all, the answers are forgotten. That bounds the memory.
const MOST_REMEMBERED_TERMS: usize = 500_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Operation {
    Known(Op),
    /// Unknowns are numbered in the order in which they are met.
    Unknown(u32, Kind),
}

/// A goal up to the names of its unknowns: each term's operation, width and operands, the goal last.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Shape(Vec<(Operation, u8, u8, [u32; Node::MAX_OPERANDS])>);

impl Shape {
    /// The shape of `goal`, and the unknown that each number stands for.
    pub fn of(g: &Graph, goal: Term) -> (Shape, Vec<UnknownId>) {
        let mut places: FxHashMap<Term, u32> = FxHashMap::default();
        let mut numbers: FxHashMap<UnknownId, u32> = FxHashMap::default();
        let (mut pending, mut terms, mut unknowns) = (vec![goal], Vec::new(), Vec::new());
        while let Some(&term) = pending.last() {
            let node = g.node(term);
            if let Some(&missing) = node.operands().iter().find(|it| !places.contains_key(it)) {
                pending.push(missing);
                continue;
            }
            pending.pop();
            let operation = match node.op {
                Op::Unknown(id) => {
                    if let Entry::Vacant(place) = numbers.entry(id) {
                        place.insert(unknowns.len() as u32);
                        unknowns.push(id);
                    }
                    Operation::Unknown(numbers[&id], g.kind(id))
                }
                op => Operation::Known(op),
            };
            let operands =
                std::array::from_fn(|at| node.operands().get(at).map_or(0, |it| places[it]));
            places.insert(term, terms.len() as u32);
            terms.push((
                operation,
                node.width as u8,
                node.operands().len() as u8,
                operands,
            ));
        }
        (Shape(terms), unknowns)
    }

    /// The goal in a graph of its own, whose unknowns have their numbers as indices.
    pub fn goal(&self) -> (Graph, Term) {
        let (g, mut terms) = (Graph::new(), Vec::<Term>::with_capacity(self.0.len()));
        for &(operation, width, arity, places) in &self.0 {
            let operands =
                Vec::from_iter(places[..arity.into()].iter().map(|&at| terms[at as usize]));
            terms.push(match operation {
                Operation::Known(Op::Const(value)) => g.constant(width.into(), value),
                Operation::Known(op) => g.build(op, width.into(), &operands),
                Operation::Unknown(number, kind) => {
                    g.function(&format!("x{number}"), kind, width.into(), &operands)
                }
            });
        }
        let goal = *terms.last().expect("a goal has a term");
        (g, goal)
    }
}

/// A model of [`Shape::goal`], for the goal whose `unknowns` these are.
pub(super) fn renamed(model: Assignment, unknowns: &[UnknownId]) -> Assignment {
    let values = model.0.into_iter();
    Assignment(
        values
            .map(|((id, at), value)| ((unknowns[id.index()], at), value))
            .collect(),
    )
}

/// A shape, how hard it is tried, and the budget that a longer timeout scales.
pub(super) type Question = (Shape, Effort, u64);

#[derive(Default)]
struct Answers {
    known: FxHashMap<Question, (Solved, u64)>,
    terms: usize,
}

static ANSWERS: LazyLock<Mutex<Answers>> = LazyLock::new(Mutex::default);

/// What came of a question, and the work that it took.
pub(super) fn recall(question: &Question) -> Option<(Solved, u64)> {
    let answers = ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
    answers.known.get(question).cloned()
}

pub(super) fn remember(question: Question, answer: (Solved, u64)) {
    let mut answers = ANSWERS.lock().unwrap_or_else(PoisonError::into_inner);
    if answers.terms > MOST_REMEMBERED_TERMS {
        *answers = Answers::default();
    }
    answers.terms += question.0.0.len();
    answers.known.insert(question, answer);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shape_forgets_names_and_nothing_else() {
        let g = &Graph::new();
        let [a, b, c] = ["a", "b", "c"].map(|it| g.variable(it, Kind::Input, 8));
        let choice = g.variable("choice", Kind::Choice, 8);
        let apply = |name, it| g.function(name, Kind::Input, 8, &[it]);
        let shape = |x, y| Shape::of(g, g.ult(x, y)).0;
        assert!(shape(a, b) == shape(c, a));
        assert!(shape(apply("f", a), apply("f", b)) == shape(apply("g", b), apply("g", c)));
        assert!(shape(apply("f", a), apply("f", b)) != shape(apply("f", a), apply("g", b)));
        assert!(shape(g.add(a, b), a) != shape(g.add(a, b), c));
        assert!(shape(a, b) != shape(a, choice));
        assert!(shape(a, g.constant(8, 5)) != shape(a, g.constant(8, 7)));
    }
}
