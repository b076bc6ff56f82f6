//! Decides a goal over Z3's own circuits for the float operations, by [SAT sweeping](Merger).
//!
//! Z3 searches the two sides of a claim such as `-a * b = -(a * b)` as if they had nothing in
//! common, which does not finish in f64. Here Z3 still says what each operation means.

use std::sync::{Arc, LazyLock, Mutex};

use negzero_term::{Graph, Op, Term, smt};
use rustc_hash::FxHashMap;

use super::clauses::{Clauses, Outcome};
use super::gates::{Bit, Gates};
use super::merge::Merger;
use super::words;
use crate::decide::solver::theory::Circuit;
use crate::decide::solver::{Answer, Reason};

/// How many conflicts a search may take.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    for_each_pair: u64,
    for_the_goal: u64,
    within_operations: bool,
}

impl Effort {
    pub const fn new(for_each_pair: u64, for_the_goal: u64) -> Effort {
        Effort {
            for_each_pair,
            for_the_goal,
            within_operations: true,
        }
    }

    /// Merges an operation's gates only into earlier operations. Where two sides are nearly the
    /// same circuit, tidying the first of them is wasted work.
    pub const fn across_operations(self) -> Effort {
        Effort {
            within_operations: false,
            ..self
        }
    }
}

type Words = FxHashMap<Term, Vec<Bit>>;

/// Whether `goal` can be set. A model has a value for each variable.
pub fn solve(graph: &Graph, goal: Term, effort: Effort) -> Answer {
    let is_variable = |&term: &Term| {
        let node = graph.node(term);
        matches!(node.op, Op::Unknown(_)) && node.operands().is_empty()
    };
    // Conjuncts with no float arithmetic in them are assumed while the rest is built, so that
    // they make more bits equal.
    let is_plain = |term: &Term| is_variable(term) || !words::is_opaque(graph.node(*term).op);
    let is_simple = |&conjunct: &Term| graph.cone(&[conjunct]).iter().all(is_plain);
    let premise = graph.all(conjuncts(graph, goal).into_iter().filter(is_simple));

    let variables: Vec<Term> = graph
        .cone(&[goal])
        .into_iter()
        .filter(is_variable)
        .collect();
    let widths: Vec<u32> = variables.iter().map(|&term| graph.width(term)).collect();
    let mut gates = Gates::new();
    let mut inputs = Words::default();
    for (&term, &width) in variables.iter().zip(&widths) {
        inputs.insert(term, (0..width).map(|_| gates.input()).collect());
    }

    let mut plain = inputs.clone();
    for term in graph
        .cone(&[premise])
        .into_iter()
        .filter(|term| !is_variable(term))
    {
        let node = graph.node(term);
        let operands: Vec<&[Bit]> = node.operands().iter().map(|term| &*plain[term]).collect();
        let word = gates.operation(node.op, node.width as usize, &operands);
        plain.insert(term, word);
    }
    let premise = plain[&premise][0];
    if Clauses::new().solve(&gates, premise, effort.for_the_goal, None) == Outcome::Unsat {
        return Answer::Unsat;
    }
    let mut merger = Merger::new(gates, &widths, premise, effort.for_each_pair);

    let goal = match build(graph, &mut merger, &inputs, goal, effort) {
        Ok(goal) => goal,
        Err(reason) => return Answer::Unknown(reason),
    };
    match merger.solve(goal, effort.for_the_goal) {
        Outcome::Unsat => Answer::Unsat,
        Outcome::Unknown => Answer::Unknown(Reason::Work),
        Outcome::Sat => {
            let values = inputs
                .iter()
                .map(|(&term, word)| (term, merger.value(word)));
            Answer::Sat(values.collect())
        }
    }
}

fn conjuncts(graph: &Graph, goal: Term) -> Vec<Term> {
    let (mut found, mut pending) = (Vec::new(), vec![goal]);
    while let Some(term) = pending.pop() {
        let (node, opposite) = (graph.node(term), graph.node(graph.not(term)));
        match (node.op, opposite.op) {
            (Op::And, _) => pending.extend(node.operands()),
            (_, Op::Or) => pending.extend([0, 1].map(|at| graph.not(opposite[at]))),
            _ => found.push(term),
        }
    }
    found
}

fn build(
    graph: &Graph,
    merger: &mut Merger,
    inputs: &Words,
    goal: Term,
    effort: Effort,
) -> Result<Bit, Reason> {
    let mut built = Words::default();
    for term in graph.cone(&[goal]) {
        let node = graph.node(term);
        let operands: Vec<&[Bit]> = node.operands().iter().map(|term| &*built[term]).collect();
        if !effort.within_operations {
            merger.horizon = merger.gates.list().len();
        }
        let word = match (inputs.get(&term), node.op) {
            (Some(word), _) => word.iter().map(|&bit| merger.merge(bit)).collect(),
            (_, Op::Float(..) | Op::ToInt { .. }) if smt::is_exact(node.op) => {
                let circuit = circuit(node.op, node.width, &operands)?;
                circuit.run(&operands, |op, width, words| {
                    apply(merger, op, width, words)
                })
            }
            (_, op) if words::is_opaque(op) => {
                return Err(Reason::Failed(format!("{op:?} has no circuit")));
            }
            (_, op) => apply(merger, op, node.width as usize, &operands),
        };
        built.insert(term, word);
    }
    Ok(built[&goal][0])
}

fn apply(merger: &mut Merger, op: Op, width: usize, operands: &[&[Bit]]) -> Vec<Bit> {
    let word = merger.gates.operation(op, width, operands);
    word.into_iter().map(|bit| merger.merge(bit)).collect()
}

fn circuit(op: Op, width: u32, operands: &[&[Bit]]) -> Result<Arc<Circuit>, Reason> {
    type Signature = (Op, u32, Vec<u32>);
    static KNOWN: LazyLock<Mutex<FxHashMap<Signature, Arc<Circuit>>>> =
        LazyLock::new(Mutex::default);
    let signature: Signature = (
        op,
        width,
        operands.iter().map(|word| word.len() as u32).collect(),
    );
    let mut known = KNOWN.lock().expect("no thread has panicked in Z3");
    if !known.contains_key(&signature) {
        let circuit = Circuit::of(op, width, &signature.2)?;
        known.insert(signature.clone(), Arc::new(circuit));
    }
    Ok(known[&signature].clone())
}
