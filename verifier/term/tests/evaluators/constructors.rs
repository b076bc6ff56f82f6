//! The simplifying constructors keep each value, stay small, and give equal things one node.

use negzero_term::batch::{Evaluator, Program};
use negzero_term::{Format, Graph, Kind, Term, UnknownId, scalar};
use rand::SeedableRng;
use rand::rngs::SmallRng;

use crate::cases;
use crate::trees::Forest;

const SHAPES: [[u32; 4]; 4] = [
    [32, 32, 64, 1],
    [16, 16, 32, 32],
    [4, 4, 8, 1],
    [1, 1, 2, 3],
];

/// With every value as a root, and with few, so that columns are reused and slices fused.
#[test]
fn random_expressions_keep_their_values() {
    const STEPS: usize = 60;
    for (seed, widths) in (0..4000).zip(SHAPES.into_iter().cycle()) {
        let forest = Forest::grow(seed, widths, 64, STEPS);
        assert!(forest.graph.size() < 400 * STEPS, "seed {seed} blows up");
        let all: Vec<Term> = forest.values.iter().map(|value| value.term).collect();
        let first = scalar::evaluate(&forest.graph, &all, |id, _| forest.rows[0][id.index()]);
        for value in &forest.values {
            assert_eq!(first[&value.term], value.expected[0], "seed {seed}");
        }
        for skipped in [0, all.len() - 3] {
            let program = Program::compile(&forest.graph, &all[skipped..]);
            let mut evaluator = Evaluator::with_lanes(&program, 64);
            // The second run would see a constant that the first had overwritten.
            for _ in 0..2 {
                evaluator.run(&mut |id: UnknownId, _: &[&[u64]], out: &mut [u64]| {
                    for (lane, row) in out.iter_mut().zip(&forest.rows) {
                        *lane = row[id.index()];
                    }
                });
            }
            for (root, value) in forest.values[skipped..].iter().enumerate() {
                let node = forest.graph.node(value.term);
                assert_eq!(
                    evaluator.column(root),
                    value.expected,
                    "seed {seed}: {node:?}"
                );
            }
        }
    }
}

#[test]
fn long_chains_grow_in_proportion() {
    const STEPS: usize = 5000;
    type Link = fn(&Graph, Term, Term) -> Term;
    let links: [Link; 4] = [
        |g, x, y| g.add(x, y),
        |g, x, y| g.xor(g.and(x, y), g.or(x, g.not(y))),
        |g, x, y| g.xor(g.lshr(x, g.constant(32, 3)), g.shl(y, g.constant(32, 5))),
        |g, x, y| g.ite(g.sign(x), g.fneg(y), g.add(x, y)),
    ];
    for link in links {
        let g = Graph::new();
        let [mut x, mut y] = ["x", "y"].map(|name| g.variable(name, Kind::Input, 32));
        for _ in 0..STEPS {
            (x, y) = (y, link(&g, x, y));
        }
        let roots = [g.sign(y), g.extract(y, 0, 16), g.equals(y, 0)];
        assert!(g.size() < 400 * STEPS, "{} nodes", g.size());
        assert!(Program::compile(&g, &roots).cost() > 0);
    }
}

/// A 64-bit sum as the hardware makes it, from 32-bit halves.
fn in_halves(g: &Graph, a: Term, b: Term) -> Term {
    let [(a_low, a_high), (b_low, b_high)] =
        [a, b].map(|whole| (g.extract(whole, 0, 32), g.extract(whole, 32, 32)));
    let (high, _) = g.add_with_carry(a_high, b_high, g.carry(a_low, b_low));
    g.concat(high, g.add(a_low, b_low))
}

#[test]
fn an_address_built_in_halves_is_the_wide_sum() {
    let g = Graph::new();
    let [p, q] = ["p", "q"].map(|name| g.variable(name, Kind::Input, 64));
    let [i, j] = ["i", "j"].map(|name| g.variable(name, Kind::Input, 32));
    let scaled = |index| g.shl(index, g.constant(g.width(index), 2));
    let id = g.zext(g.extract(i, 0, 10), 32);
    let constants = [4, 0x1000, -8, 5 << 32 | 12].map(|by: i64| g.constant(64, by as u64));
    let varying = [
        ("q", q),
        ("zext", g.zext(i, 64)),
        ("sext", g.sext(i, 64)),
        ("scaled zext", scaled(g.zext(i, 64))),
        ("scaled sext", scaled(g.sext(i, 64))),
        ("sext of a scaled", g.sext(scaled(i), 64)),
        ("scaled sext of a sum", scaled(g.sext(g.offset(i, 3), 64))),
        ("sext of a half", g.sext(g.extract(i, 0, 16), 64)),
        ("scaled q", scaled(q)),
        ("work item", g.zext(scaled(id), 64)),
        ("constant high", g.concat(g.constant(32, 7), i)),
        ("zext of a sum", g.zext(g.offset(i, 1), 64)),
        ("sext of a sum", g.sext(g.add(i, j), 64)),
    ];
    let mut different = Vec::new();
    for (name, index) in varying
        .into_iter()
        .chain(constants.map(|by| ("constant", by)))
    {
        let (whole, halves) = (g.add(p, index), in_halves(&g, p, index));
        let mut pairs = vec![(halves, whole), (in_halves(&g, index, p), whole)];
        for by in constants {
            pairs.push((in_halves(&g, halves, by), g.add(whole, by)));
            pairs.push((in_halves(&g, in_halves(&g, p, by), index), g.add(whole, by)));
        }
        pairs.push((
            in_halves(&g, halves, g.zext(j, 64)),
            g.add(whole, g.zext(j, 64)),
        ));
        let failed = pairs.iter().enumerate().filter(|(_, (a, b))| a != b);
        different.extend(failed.map(|(form, _)| (name, form)));
    }
    assert_eq!(different, []);
}

#[test]
fn comparisons_and_classes_follow_llvms_numbering() {
    use std::num::FpCategory::{Infinite, Nan, Normal, Subnormal, Zero};
    let (g, format) = (Graph::new(), Format::F32);
    let [x, y] = ["x", "y"].map(|name| g.variable(name, Kind::Input, 32));
    let relations = (0..16).map(|relations| g.fcompare(format, relations, x, y));
    let classes = (0..10).map(|class| g.in_classes(format, x, g.constant(10, 1 << class)));
    let roots: Vec<Term> = relations.chain(classes).collect();
    let mut rng = SmallRng::seed_from_u64(2);
    for _ in 0..3000 {
        let row = [(); 2].map(|()| cases::float(&mut rng, format));
        let [a, b] = row.map(|bits| f32::from_bits(bits as u32));
        let relation = [a == b, a > b, a < b, true].iter().position(|&holds| holds);
        let outward = [Infinite, Normal, Subnormal, Zero];
        let class = match outward.iter().position(|&class| class == a.classify()) {
            Some(at) if a.is_sign_negative() => 2 + at,
            Some(at) => 9 - at,
            None => usize::from(a.classify() == Nan && row[0] & format.quiet_bit() != 0),
        };
        let related = (0..16).map(|relations| relations >> relation.unwrap() & 1);
        let expected: Vec<u64> = related
            .chain((0..10).map(|at| (at == class).into()))
            .collect();
        let values = scalar::evaluate(&g, &roots, |id, _| row[id.index()]);
        let actual: Vec<u64> = roots.iter().map(|root| values[root]).collect();
        assert_eq!(actual, expected, "{row:x?}");
    }
}
