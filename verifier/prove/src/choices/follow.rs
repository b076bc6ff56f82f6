//! Finds a reading by following the code, where the choices are too many to try.
//!
//! The IR is evaluated on one input from its arguments onward. At each choice between two floats,
//! such as a fused and an unfused sum, it takes the one that the other side computed too.

use negzero_semantics::{Refinement, Rule};
use negzero_term::{Node, Op, Term, mask, scalar};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::assignment::{Assignment, Values, unknown_of};

/// The magnitude of the narrowest float. A selection of fewer bits is only a piece of one.
const FEWEST_BITS: u32 = 15;

/// `reading`, with each choice under `root` changed that the other side shows on `input`.
pub(super) fn follow(
    problem: &Refinement,
    root: Term,
    input: &Assignment,
    mut reading: Assignment,
) -> Assignment {
    let g = &problem.graph;
    let actual = Vec::from_iter(problem.observations.iter().map(|seen| seen.actual));
    let computed: FxHashSet<u64> = (input.with(&reading).evaluate(g, &actual).into_iter())
        .filter(|&(term, _)| matches!(g.node(term).op, Op::Float(..) | Op::WithNan(_)))
        .map(|(term, bits)| bits & mask(g.width(term) - 1))
        .collect();
    let listed = problem
        .choices
        .iter()
        .filter(|choice| choice.rule != Rule::Unlisted);
    let mut open: FxHashMap<Term, _> = listed
        .filter_map(|choice| Some((choice.gate?, unknown_of(g, choice.gate?)?)))
        .collect();
    let (known, mut values) = (input.with(&reading), Values::default());
    for term in g.cone(&[root]) {
        let node = g.node(term);
        let mut operands = [0; Node::MAX_OPERANDS];
        for (slot, operand) in operands.iter_mut().zip(node.operands()) {
            *slot = values[operand];
        }
        if node.op == Op::Ite
            && node.width >= FEWEST_BITS
            && let Some(id) = open.remove(&node[0])
        {
            let magnitude = mask(node.width.next_multiple_of(16) - 1);
            let is_computed = |at: usize| computed.contains(&(operands[at] & magnitude));
            if is_computed(1) != is_computed(2) {
                operands[0] = is_computed(1).into();
                values.insert(node[0], operands[0]);
                reading.0.insert((id, Vec::new()), operands[0]);
            }
        }
        let value = match node.op {
            Op::Const(value) => value,
            Op::Unknown(id) => known.get(id, &operands[..node.operands().len()]),
            op => scalar::apply(op, node.width, g.width(node[0]), &operands),
        };
        values.insert(term, value);
    }
    reading
}
