//! Merges equal inner nodes of a goal, as SAT sweeping does in hardware equivalence checking.
//!
//! Nodes that agree on all samples are candidates. Working from the inputs outward, a candidate is
//! replaced by an earlier one only when `a ≠ b` has been shown unsatisfiable. Costly operations on
//! the merged nodes then become one node, and no solver has to look inside them.

use std::hash::BuildHasher;

use negzero_term::batch::{Evaluator, Program};
use negzero_term::{Graph, Op, Term, UnknownId, work};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::sat::patterns;

/// Gives an unknown's value in each lane, from its arguments there.
pub(super) type Fill<'a> = &'a dyn Fn(UnknownId, &[&[u64]], &mut [u64]);

/// After this many candidates that could not be proved, the rest are left alone.
const MOST_FAILURES: u32 = 6;
/// The work of drawing one value.
const SAMPLE_WORK: u64 = 40;

/// Values at the edges of the formats, and beside the constants of `goal`.
pub(super) fn corner_values(g: &Graph, goal: Term) -> impl Fn(UnknownId, &[&[u64]], &mut [u64]) {
    let constants = Vec::from_iter(
        g.cone(&[goal])
            .into_iter()
            .filter_map(|it| Some((g.width(it), g.value(it)?))),
    );
    move |id: UnknownId, arguments: &[&[u64]], out: &mut [u64]| {
        let width = g.unknown(id).width;
        let near = Vec::from_iter(
            constants
                .iter()
                .filter(|it| it.0 + 1 >= width && it.0 <= width),
        );
        work::spend(SAMPLE_WORK * out.len() as u64);
        for (lane, out) in out.iter_mut().enumerate() {
            let key =
                (arguments.iter()).fold(0u64, |key, column| key.rotate_left(23) ^ column[lane]);
            let mut rng = SmallRng::seed_from_u64(FxBuildHasher.hash_one((id, lane, key)));
            *out = match near.choose(&mut rng) {
                Some(constant) if rng.random_ratio(1, 5) => {
                    constant.1.wrapping_add_signed(rng.random_range(-1..=1))
                }
                // Floats in memory come as bytes.
                _ if width == 8 => {
                    [0, 0, 0x7f, 0x80, 0xff, rng.random(), rng.random()][rng.random_range(0..7)]
                }
                _ => patterns::value(&mut rng, width),
            };
        }
    }
}

/// A term with the value of `goal`. `is_unsat` may say yes only of an unsatisfiable goal.
pub(super) fn merge(g: &Graph, goal: Term, fill: Fill, is_unsat: &dyn Fn(Term) -> bool) -> Term {
    let is_costly = |term| {
        matches!(
            g.node(term).op,
            Op::Float(..) | Op::ToInt { .. } | Op::Elementary(_) | Op::Dot(_)
        )
    };
    let cone = g.cone(&[goal]);
    // What goes into a costly operation or an unknown function, and the magnitude that comes out.
    let mut points: Vec<Term> = Vec::new();
    for &term in &cone {
        let node = g.node(term);
        if is_costly(term) || matches!(node.op, Op::Unknown(_)) {
            let inner = |&operand: &Term| {
                let node = g.node(operand);
                if node.op == Op::Concat && g.width(node[0]) == 1 && g.value(node[0]).is_some() {
                    node[1]
                } else {
                    operand
                }
            };
            points.extend(
                node.operands()
                    .iter()
                    .map(inner)
                    .filter(|&point| g.value(point).is_none()),
            );
        } else if node.op == Op::Ult {
            // Comparisons of selections, as in a median, are as hard as arithmetic.
            points.extend(
                node.operands()
                    .iter()
                    .filter(|&&operand| g.node(operand).op == Op::Ite),
            );
        } else if node.op == (Op::Extract { low: 0 })
            && is_costly(node[0])
            && node.width + 1 == g.width(node[0])
        {
            points.push(term);
        }
    }
    let mut seen = FxHashSet::default();
    points.retain(|&point| seen.insert(point));
    if points.len() < 2 || work::is_over() {
        return goal;
    }
    let program = Program::compile(g, &points);
    let mut evaluator = Evaluator::with_lanes(&program, 512);
    evaluator
        .run(&mut |id: UnknownId, arguments: &[&[u64]], out: &mut [u64]| fill(id, arguments, out));
    let signatures: FxHashMap<Term, Vec<u64>> = points
        .iter()
        .enumerate()
        .map(|(at, &point)| (point, evaluator.column(at)))
        .collect();

    let mut first: FxHashMap<(u32, &[u64]), Term> = FxHashMap::default();
    let mut failures = 0;
    g.transform(&[goal], |term, operands| {
        let (signature, node) = (signatures.get(&term)?, g.node(term));
        let rebuilt = g.build(node.op, node.width, operands);
        let earlier = *first.entry((node.width, signature)).or_insert(rebuilt);
        let is_constant = signature.iter().all(|&value| value == signature[0]);
        if earlier == rebuilt || is_constant || failures >= MOST_FAILURES || work::is_over() {
            return Some(rebuilt);
        }
        let equal = is_unsat(g.ne(earlier, rebuilt));
        failures += u32::from(!equal);
        Some(if equal { earlier } else { rebuilt })
    })[0]
}
