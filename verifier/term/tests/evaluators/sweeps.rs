//! Sweeps against plain enumeration.

use std::time::Instant;

use negzero_term::batch::{Evaluator, Program};
use negzero_term::sweep::{Assignment, Outcome, Sweep};
use negzero_term::{Format, Graph, Kind, Op, Term, scalar};

use crate::operations::on_rows;
use crate::trees::Forest;

fn replay(g: &Graph, root: Term, assignment: &Assignment) -> u64 {
    let value = |id| {
        assignment
            .iter()
            .find(|(term, _)| g.node(**term).op == Op::Unknown(id))
    };
    scalar::evaluate(g, &[root], |id, _| *value(id).unwrap().1)[&root]
}

#[test]
fn random_expressions_have_the_maximum_that_enumeration_finds() {
    let rows: Vec<[u64; 4]> = (0..1 << 12)
        .map(|n| [n & 31, n >> 5 & 15, n >> 9 & 3, n >> 11])
        .collect();
    for seed in 0..100 {
        let Forest { graph, values, .. } = Forest::grow(seed, [5, 4, 2, 1], 0, 20);
        for root in values.iter().map(|value| value.term) {
            let program = Program::compile(&graph, &[root]);
            let results = on_rows(&mut Evaluator::new(&program), 0, &rows);
            let sweep = Sweep::new(&graph, root);
            let (highest, at) = sweep.maximum(None).unwrap();
            assert_eq!(Some(&highest), results.iter().max(), "seed {seed}");
            assert_eq!(replay(&graph, root, &at), highest, "seed {seed}");
            match sweep.find(None) {
                Outcome::At(at) => assert_ne!(replay(&graph, root, &at), 0, "seed {seed}"),
                outcome => assert_eq!((outcome, highest), (Outcome::Never, 0), "seed {seed}"),
            }
        }
    }
}

#[test]
fn only_bits_that_are_read_count() {
    let g = Graph::new();
    let x = g.variable("x", Kind::Input, 64);
    let [f, h] = [x, g.not(x)].map(|argument| g.function("f", Kind::Fact, 3, &[argument]));
    let half = g.extract(x, 40, 16);
    let root = g.all([g.is_infinite(Format::F16, half), g.bit(x, 2), g.ult(f, h)]);
    let sweep = Sweep::new(&g, root);
    assert_eq!(sweep.bits(), 15 + 1 + 3 + 3);
    let first = [(x, 0x7c00 << 40 | 4), (f, 0), (h, 1)];
    assert_eq!(sweep.find(None), Outcome::At(first.into_iter().collect()));
}

#[test]
fn answers_are_the_same_on_any_number_of_threads() {
    let g = Graph::new();
    let x = g.variable("x", Kind::Input, 25);
    let late = |from| Sweep::new(&g, g.ule(g.constant(25, from), x));
    let (many, last) = (late(0x123_4567), late(0x1ff_ffff));
    let peaks = Sweep::new(&g, g.umin(x, g.constant(25, 0x155_5555)));
    let never = Sweep::new(&g, g.equals(g.mul(x, x), 2));
    let at = |value| -> Assignment { [(x, value)].into_iter().collect() };
    for threads in [1, 2, 5] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.unwrap().install(|| {
            assert_eq!(many.find(None), Outcome::At(at(0x123_4567)));
            assert_eq!(last.find(None), Outcome::At(at(0x1ff_ffff)));
            assert_eq!(peaks.maximum(None), Some((0x155_5555, at(0x155_5555))));
            assert_eq!(never.find(None), Outcome::Never);
        });
    }
}

#[test]
fn a_deadline_or_too_many_bits_stops_it() {
    let g = Graph::new();
    let square_is_two = |width| {
        let x = g.fresh("x", Kind::Input, width);
        Sweep::new(&g, g.equals(g.mul(x, x), 2))
    };
    assert_eq!(
        square_is_two(32).find(Some(Instant::now())),
        Outcome::Stopped
    );
    assert_eq!(square_is_two(33).find(None), Outcome::Stopped);
    assert_eq!(square_is_two(64).cost(), u64::MAX);
}
