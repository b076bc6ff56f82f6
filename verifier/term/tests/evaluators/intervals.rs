//! Enclosures against the scalar evaluator.

use negzero_term::interval::{ValueSet, apply};
use negzero_term::{Elementary, FloatOp, Format, Op, Rounding, mask};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::cases::{self, Case, Operand};

/// A set that holds `value`, at an end of a range or inside it.
fn around(rng: &mut SmallRng, width: u32, value: u64, other: u64) -> ValueSet {
    let mut reach = || {
        let bits = rng.random_range(0..=width);
        *[0, 1, 100, mask(bits), mask(bits / 2)].choose(rng).unwrap()
    };
    let range = (
        value.saturating_sub(reach()),
        value.saturating_add(reach()).min(mask(width)),
    );
    let extra = rng.random_ratio(1, 3).then_some((other, other));
    ValueSet::of_ranges(width, [range].into_iter().chain(extra))
}

#[test]
fn an_enclosure_holds_the_result_of_each_member() {
    use Elementary::*;
    let mut rng = SmallRng::seed_from_u64(1);
    let functions = [Exp, Exp2, Exp10, Log, Log2, Log10, Cos, SinTurns, CosTurns];
    let elementary = functions.map(|function| Case {
        op: Op::Elementary(function),
        width: 64,
        operands: vec![Operand::Float(Format::F64)],
    });
    for case in cases::all().into_iter().chain(elementary) {
        for _ in 0..150 {
            let (row, other) = (case.row(&mut rng), case.row(&mut rng));
            let sets: Vec<ValueSet> = (case.operands.iter().enumerate())
                .map(|(at, operand)| around(&mut rng, operand.width(), row[at], other[at]))
                .collect();
            let enclosure = apply(case.op, case.width, &Vec::from_iter(&sets));
            assert!(
                enclosure.contains(case.apply(&row)),
                "{case:?} at {row:x?} of {sets:x?} gives {enclosure:x?}"
            );
        }
    }
}

#[test]
fn an_enclosure_is_no_wider_than_the_extremes() {
    let format = Format::F32;
    let between =
        |low, high| ValueSet::between(format, format.from_f64(low), format.from_f64(high));
    let fma = Op::Float(FloatOp::Fma, format, Rounding::NearestEven);
    let operands = [&between(1.0, 2.0), &between(-4.0, -3.0), &between(0.5, 1.0)];
    assert_eq!(apply(fma, 32, &operands), between(-7.5, -2.0));
    let less = apply(Op::FloatLess(format), 1, &[operands[1], operands[0]]);
    assert_eq!(less.value(), Some(1));
}
