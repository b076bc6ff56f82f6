//! The enclosure of each operation.

use super::float;
use super::set::{ValueSet, for_each_pick};
use crate::{Node, Op, mask, scalar};

/// Up to this many combinations of operands are simply all evaluated.
const MOST_LISTED: u64 = 64;

/// A set that holds every `width`-bit result of `op` on members of `operands`.
///
/// # Panics
/// For [`Op::Unknown`], which has no value of its own.
pub fn apply(op: Op, width: u32, operands: &[&ValueSet]) -> ValueSet {
    let counts = operands.iter().map(|set| set.count());
    if counts.fold(1, u64::saturating_mul) <= MOST_LISTED {
        return listed(op, width, operands);
    }
    let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
    let pairs = || a.ranges().flat_map(|x| b.ranges().map(move |y| (x, y)));
    match op {
        Op::Ite => match a.value() {
            Some(taken) => operands[2 - taken as usize].clone(),
            None => b.union(operands[2]),
        },
        Op::Not => {
            let inverted = |(first, last)| (mask(width) - last, mask(width) - first);
            ValueSet::of_ranges(width, a.ranges().map(inverted))
        }
        Op::And => ValueSet::of_ranges(width, [(0, a.greatest().min(b.greatest()))]),
        Op::Or | Op::Xor if a.value() == Some(0) => b.clone(),
        Op::Or | Op::Xor if b.value() == Some(0) => a.clone(),
        Op::Add => wrapping(
            width,
            pairs().map(|(x, y)| (x.0.wrapping_add(y.0), span(x).saturating_add(span(y)))),
        ),
        Op::Sub => wrapping(
            width,
            pairs().map(|(x, y)| (x.0.wrapping_sub(y.1), span(x).saturating_add(span(y)))),
        ),
        Op::Extract { low } => {
            let shifted = a.ranges().map(|(first, last)| (first >> low, last >> low));
            wrapping(width, shifted.map(|range| (range.0, span(range))))
        }
        Op::Concat => concatenation(a, b),
        Op::SignExtend => {
            let (largest, ones) = (mask(a.width() - 1), mask(width) - mask(a.width()));
            let negative = a.within(largest + 1, u64::MAX);
            let negative = negative.map(|(first, last)| (first | ones, last | ones));
            ValueSet::of_ranges(width, a.within(0, largest).chain(negative))
        }
        Op::Eq => truths(true, a.meets(b)),
        Op::Ult => truths(a.greatest() >= b.least(), a.least() < b.greatest()),
        Op::Is(class, format) => float::is(class, format, a),
        Op::FloatLess(format) => float::less(format, a, b),
        Op::FloatEqual(format) => truths(true, float::may_be_equal(format, a, b)),
        Op::WithNan(format) => float::with_any_nan(format, a),
        Op::Float(op, format, rounding) => float::rounded(op, format, rounding, operands),
        Op::ToInt { format, signed } => float::to_integer(format, signed, width, a),
        Op::Elementary(function) => float::elementary(function, a),
        _ => ValueSet::all(width),
    }
}

fn listed(op: Op, width: u32, operands: &[&ValueSet]) -> ValueSet {
    let lists = Vec::from_iter(operands.iter().map(|set| Vec::from_iter(set.values())));
    let first_width = operands.first().map_or(width, |set| set.width());
    let (mut results, mut values) = (Vec::new(), [0; Node::MAX_OPERANDS]);
    for_each_pick(&lists, |pick| {
        values[..pick.len()].copy_from_slice(pick);
        results.push(scalar::apply(op, width, first_width, &values));
    });
    ValueSet::of_values(width, results)
}

fn truths(may_be_false: bool, may_be_true: bool) -> ValueSet {
    ValueSet::of_ranges(1, [((!may_be_false).into(), may_be_true.into())])
}

fn span((first, last): (u64, u64)) -> u64 {
    last - first
}

/// Runs of values modulo `2^width`, each given by its first member and the number of further ones.
fn wrapping(width: u32, runs: impl Iterator<Item = (u64, u64)>) -> ValueSet {
    let most = mask(width);
    let ranges = runs.flat_map(|(first, further)| {
        let (first, last) = (first & most, first.wrapping_add(further) & most);
        if further >= most {
            [(0, most); 2]
        } else if first <= last {
            [(first, last); 2]
        } else {
            [(first, most), (0, last)]
        }
    });
    ValueSet::of_ranges(width, ranges)
}

fn concatenation(high: &ValueSet, low: &ValueSet) -> ValueSet {
    let (width, shift) = (high.width() + low.width(), low.width());
    if high.count() <= MOST_LISTED {
        let below = |top: u64| {
            (low.ranges()).map(move |(first, last)| (top << shift | first, top << shift | last))
        };
        return ValueSet::of_ranges(width, high.values().flat_map(below));
    }
    let hull = |(first, last)| (first << shift | low.least(), last << shift | low.greatest());
    ValueSet::of_ranges(width, high.ranges().map(hull))
}
