//! The batch evaluator and the circuits against the scalar evaluator, one operation at a time.

use negzero_term::batch::{Evaluator, Program};
use negzero_term::{FloatOp, Format, Graph, Kind, Op, Rounding, Term, UnknownId, circuit, mask};
use rand::SeedableRng;
use rand::rngs::SmallRng;

use crate::cases::{self, Case};

/// Runs `root`, whose unknowns are numbered as the places in a row are, on every row.
pub fn on_rows(evaluator: &mut Evaluator, root: usize, rows: &[[u64; 4]]) -> Vec<u64> {
    let mut results = Vec::new();
    for batch in rows.chunks(evaluator.lanes()) {
        evaluator.run(&mut |id: UnknownId, _: &[&[u64]], out: &mut [u64]| {
            for (lane, row) in out.iter_mut().zip(batch) {
                *lane = row[id.index()];
            }
        });
        results.extend(&evaluator.column(root)[..batch.len()]);
    }
    results
}

fn compare(way: &str, case: &Case, rows: &[[u64; 4]], mut evaluator: Evaluator) {
    for (row, result) in rows.iter().zip(on_rows(&mut evaluator, 0, rows)) {
        assert_eq!(result, case.apply(row), "{way}: {case:?} of {row:x?}");
    }
}

fn compare_circuit(g: &Graph, case: &Case, rows: &[[u64; 4]], circuit: Term) {
    for term in g.cone(&[circuit]) {
        assert!(!is_float(g.node(term).op), "{case:?} is not all bits");
    }
    let program = Program::compile(g, &[circuit]);
    compare("circuit", case, rows, Evaluator::new(&program));
}

fn is_float(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Is(..) | FloatLess(_) | FloatEqual(_) | WithNan(_) | ToInt { .. } | Float(..)
    )
}

#[test]
fn batches_match_on_both_paths() {
    for case in cases::all() {
        let g = Graph::new();
        let program = Program::compile(&g, &[case.on_variables(&g)]);
        let rows = case.rows(2048);
        compare("best", &case, &rows, Evaluator::new(&program));
        let portable = Evaluator::new(&program).portable();
        compare("portable", &case, &rows, portable);
    }
}

#[test]
fn circuits_match() {
    use FloatOp::{Div, Fma, Mul, Rem, ScaledFma, Sqrt};
    for case in cases::all().iter().filter(|case| is_float(case.op)) {
        let g = Graph::new();
        match circuit::expand(&g, case.on_variables(&g)) {
            Some(circuit) => compare_circuit(&g, case, &case.rows(4096), circuit),
            None => assert!(
                matches!(
                    case.op,
                    Op::Float(Div | Sqrt | Rem | ScaledFma, ..)
                        | Op::Float(Mul | Fma, Format::F64, _)
                ),
                "{case:?} has no circuit"
            ),
        }
    }
}

#[test]
fn circuits_match_where_operands_are_constant() {
    let mut rng = SmallRng::seed_from_u64(1);
    let several = |case: &&Case| is_float(case.op) && case.operands.len() > 1;
    for case in cases::all().iter().filter(several) {
        let mut rows = case.rows(32);
        for fixed in (1..mask(case.operands.len() as u32)).cycle().take(24) {
            let (g, constants) = (Graph::new(), case.row(&mut rng));
            let mut operands = Vec::new();
            for (at, operand) in case.operands.iter().enumerate() {
                operands.push(g.fresh("operand", Kind::Input, operand.width()));
                if fixed >> at & 1 == 1 {
                    operands[at] = g.constant(operand.width(), constants[at]);
                    rows.iter_mut().for_each(|row| row[at] = constants[at]);
                }
            }
            if let Some(circuit) = circuit::expand(&g, g.build(case.op, case.width, &operands)) {
                compare_circuit(&g, case, &rows, circuit);
            }
            rows.iter_mut().for_each(|row| *row = case.row(&mut rng));
        }
    }
}

#[test]
fn sixteen_bit_results_are_rounded_once() {
    use Format::{BF16, F16, F64};
    let above_tie = (1.0 + 2f64.powi(-11) + 2f64.powi(-40)).to_bits();
    let known = [
        (
            FloatOp::Convert { from: F64 },
            F16,
            64,
            [above_tie, 0, 0],
            0x3c01,
        ),
        (
            FloatOp::FromInt { signed: false },
            BF16,
            32,
            [0x8080_0001, 0, 0],
            0x4f01,
        ),
        (
            FloatOp::FromInt { signed: false },
            BF16,
            64,
            [0x8080 << 48 | 1, 0, 0],
            0x5f01,
        ),
        // 1.5 * (1 + ulp) is a tie, which the smallest negative number breaks.
        (FloatOp::Fma, F16, 16, [0x6200, 0x3c01, 0x8001], 0x6201),
        (FloatOp::Fma, BF16, 16, [0x3fc0, 0x3f81, 0x8001], 0x3fc1),
    ];
    for (op, format, width, [a, b, c], expected) in known {
        let g = Graph::new();
        let arity = if op == FloatOp::Fma { 3 } else { 1 };
        let operands = [(); 3].map(|()| g.fresh("operand", Kind::Input, width));
        let term = g.float(op, format, Rounding::NearestEven, &operands[..arity]);
        let program = Program::compile(&g, &[term]);
        let results = on_rows(&mut Evaluator::new(&program), 0, &[[a, b, c, 0]]);
        assert_eq!(results, [expected], "{op:?} in {format:?}");
    }
}

#[test]
fn an_oracle_sees_arguments_and_is_cut_to_width() {
    let g = Graph::new();
    let x = g.variable("x", Kind::Input, 7);
    let applied = g.function("f", Kind::Fact, 20, &[x, g.constant(40, 1 << 39)]);
    let roots = [applied, g.equals(x, 5), g.bool(false), x, x];
    let program = Program::compile(&g, &roots);
    let mut evaluator = Evaluator::with_lanes(&program, 192);
    evaluator.run(&mut |_, arguments: &[&[u64]], out: &mut [u64]| {
        for (lane, value) in out.iter_mut().enumerate() {
            *value = match arguments {
                [a, b] => !(a[lane] + (b[lane] >> 30)),
                _ => lane as u64,
            };
        }
    });
    assert_eq!(evaluator.value(0, 131), !(3 + 512) & mask(20));
    assert_eq!(evaluator.set_lanes(1).collect::<Vec<_>>(), [5, 133]);
    assert_eq!(evaluator.set_lanes(2).count(), 0);
    assert_eq!((evaluator.maximum(3), evaluator.value(4, 191)), (127, 63));
}
