//! Dropping the NaN bits of operands changes no result.

use negzero_term::{Class, FloatOp, Format, Graph, Kind, Op, Rounding, Term, scalar};
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

const FORMAT: Format = Format::F16;
const VALUES: [u64; 8] = [0, 0x8000, 0x3c00, 0xc200, 0x7c00, 0x7e00, 0x7c01, 0xfd55];

/// Floats with NaN bits under selections and sign operations, and tests of those.
fn terms(g: &Graph, rng: &mut SmallRng) -> [Vec<Term>; 2] {
    let mut floats = Vec::from(["a", "b", "c"].map(|name| g.variable(name, Kind::Input, 16)));
    let mut tests = vec![g.sign(floats[0])];
    for _ in 0..8 {
        let [a, b] = [(); 2].map(|()| *floats.choose(rng).unwrap());
        let test = *tests.choose(rng).unwrap();
        let made = [
            g.with_nan(FORMAT, a, b),
            g.quieted(FORMAT, a),
            g.ite(test, a, b),
            g.fneg(a),
            g.with_sign(a, test),
        ];
        let float = *made.choose(rng).unwrap();
        floats.push(float);
        tests.extend([
            g.is_nan(FORMAT, a),
            g.fequal(FORMAT, a, b),
            g.bit(float, 9),
            g.not(g.bit(float, 9)),
            g.sign(float),
        ]);
    }
    [floats, tests]
}

#[test]
fn an_operation_on_numbers_is_the_operation() {
    let (rng, mut changed) = (&mut SmallRng::seed_from_u64(0), 0);
    for _ in 0..2000 {
        let g = &Graph::new();
        let [floats, tests] = terms(g, rng);
        let mut pairs = Vec::new();
        for (op, width, pool, count) in [
            (
                Op::Float(FloatOp::Add, FORMAT, Rounding::NearestEven),
                16,
                &floats,
                2,
            ),
            (Op::WithNan(FORMAT), 16, &floats, 2),
            (Op::FloatLess(FORMAT), 1, &floats, 2),
            (Op::Is(Class::Nan, FORMAT), 1, &floats, 1),
            (Op::And, 1, &tests, 2),
        ] {
            let operands = Vec::from_iter((0..count).map(|_| *pool.choose(rng).unwrap()));
            pairs.push([
                g.build(op, width, &operands),
                g.build_on_numbers(op, width, &operands),
            ]);
        }
        changed += pairs.iter().filter(|[a, b]| a != b).count();
        for _ in 0..16 {
            let inputs = [(); 3].map(|()| *VALUES.choose(rng).unwrap());
            let values = scalar::evaluate(g, &pairs.concat(), |id, _| inputs[id.index()]);
            for [plain, on_numbers] in &pairs {
                assert_eq!(
                    values[plain],
                    values[on_numbers],
                    "{:?} on {inputs:x?}",
                    g.node(*plain).op
                );
            }
        }
    }
    assert!(changed > 200, "{changed}");
}
