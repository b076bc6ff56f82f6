//! Enclosures of float operations.
//!
//! A set is cut into *pieces*: each zero, each infinity, the NaNs, and the other numbers of each
//! sign. While every operand stays within one piece, each operation here but the remainder is
//! monotonic in each operand, and rounding is too. So its extremes lie at the pieces' ends.

use std::f64::consts::TAU;

use super::set::{ValueSet, for_each_pick};
use crate::{Class, Elementary, FloatOp, Format, Node, Op, Rounding, mask, scalar, signed};

/// How many steps `libm` may stray from being monotonic. Its errors are below two units.
const LIBM_STEPS: u64 = 8;

impl ValueSet {
    /// The floats from `low` to `high`, neither of which is a NaN. With one zero come both.
    pub fn between(format: Format, low: u64, high: u64) -> ValueSet {
        let ends = [low, high].map(|end| scalar::rank(format, end).expect("an end is no NaN"));
        let ranges = ranks(format, ends[0], ends[1]).into_iter().flatten();
        ValueSet::of_ranges(format.width(), ranges)
    }

    /// For each range of numbers, its least and its greatest. NaNs are left out.
    pub fn numbers(&self, format: Format) -> impl Iterator<Item = (f64, f64)> {
        let sign = format.sign_bit();
        let negative = self.within(sign, sign | format.infinity());
        let ranges =
            (negative.map(|(first, last)| (last, first))).chain(self.within(0, format.infinity()));
        ranges.map(move |(low, high)| (format.to_f64(low), format.to_f64(high)))
    }

    pub fn has_nan(&self, format: Format) -> bool {
        (self.ranges()).any(|(first, last)| {
            format.is_nan(last) || first < format.sign_bit() && last >= format.sign_bit()
        })
    }

    /// The set with all numbers that are at most `steps` floats away from one of its own.
    pub fn widened(&self, format: Format, steps: u64) -> ValueSet {
        let (sign, infinity) = (format.sign_bit(), format.infinity());
        let (most, steps) = (infinity as i64, steps.min(infinity) as i64);
        let numbers = (self.within(0, infinity)).chain(self.within(sign, sign | infinity));
        let wider = numbers.flat_map(|(first, last)| {
            let [a, b] = [first, last].map(|end| scalar::rank(format, end).unwrap_or_default());
            let (low, high) = (
                a.min(b).saturating_sub(steps),
                a.max(b).saturating_add(steps),
            );
            ranks(format, low.max(-most), high.min(most))
        });
        ValueSet::of_ranges(format.width(), self.ranges().chain(wider.flatten()))
    }
}

/// The patterns of each sign whose [`scalar::rank`] is from `low` to `high`.
fn ranks(format: Format, low: i64, high: i64) -> [Option<(u64, u64)>; 2] {
    let negative = |rank: i64| format.sign_bit() | rank.unsigned_abs();
    [
        (high >= 0).then(|| (low.max(0) as u64, high as u64)),
        (low <= 0).then(|| (negative(high.min(0)), negative(low))),
    ]
}

/// The two ends of the members that lie from `low` to `high`, or the one such member.
fn ends(set: &ValueSet, low: u64, high: u64) -> Option<[u64; 2]> {
    let first = set.within(low, high).next()?.0;
    Some([first, set.within(low, high).last()?.1])
}

fn pieces(format: Format, set: &ValueSet) -> Vec<[u64; 2]> {
    let infinity = format.infinity();
    let classes = [(0, 0), (1, infinity - 1), (infinity, infinity)];
    let of_sign = |sign| classes.map(|(low, high)| ends(set, sign | low, sign | high));
    let nan = set.has_nan(format).then_some([format.nan(); 2]);
    let numbers = [0, format.sign_bit()].into_iter().flat_map(of_sign);
    numbers.chain([nan]).flatten().collect()
}

/// The integers of each sign.
fn integer_pieces(set: &ValueSet) -> Vec<[u64; 2]> {
    let largest = mask(set.width() - 1);
    let halves = [ends(set, 0, largest), ends(set, largest + 1, u64::MAX)];
    halves.into_iter().flatten().collect()
}

/// For each way to pick a piece of each operand, the results of `op` at the corners.
fn corners(op: Op, width: u32, first_width: u32, pieces: &[Vec<[u64; 2]>]) -> Vec<Vec<u64>> {
    let mut all = Vec::new();
    for_each_pick(pieces, |pick| {
        let distinct = |&[first, last]: &[u64; 2]| match first == last {
            true => vec![first],
            false => vec![first, last],
        };
        let (mut results, mut values) = (Vec::new(), [0; Node::MAX_OPERANDS]);
        for_each_pick(&Vec::from_iter(pick.iter().map(distinct)), |corner| {
            values[..corner.len()].copy_from_slice(corner);
            results.push(scalar::apply(op, width, first_width, &values));
        });
        all.push(results);
    });
    all
}

/// All floats between the least and the greatest of each list. A list of NaNs gives the one NaN.
fn hulls(format: Format, lists: Vec<Vec<u64>>) -> ValueSet {
    let mut ranges = Vec::new();
    for results in lists {
        let numbers = results
            .iter()
            .filter_map(|&bits| scalar::rank(format, bits));
        if results.iter().all(|&bits| bits == results[0]) && numbers.clone().next() != Some(0) {
            ranges.push((results[0], results[0]));
        } else if let (Some(low), Some(high)) = (numbers.clone().min(), numbers.clone().max())
            && numbers.count() == results.len()
        {
            // Results of one sign stay of that sign in between, even where they are zeros.
            let signs = [0, format.sign_bit()]
                .map(|sign| results.iter().any(|bits| bits & format.sign_bit() == sign));
            let sides = ranks(format, low, high).into_iter().zip(signs);
            ranges.extend(sides.filter_map(|(side, is_met)| side.filter(|_| is_met)));
        } else {
            return ValueSet::all(format.width());
        }
    }
    ValueSet::of_ranges(format.width(), ranges)
}

pub(super) fn rounded(
    op: FloatOp,
    format: Format,
    rounding: Rounding,
    operands: &[&ValueSet],
) -> ValueSet {
    let (from, floats) = match op {
        FloatOp::Scale | FloatOp::ScaledFma | FloatOp::FromInt { .. } => {
            (format, operands.len() - 1)
        }
        FloatOp::Convert { from } => (from, 1),
        FloatOp::Rem => return ValueSet::all(format.width()),
        _ => (format, operands.len()),
    };
    let (floats, integers) = operands.split_at(floats);
    let floats = floats.iter().map(|set| pieces(from, set));
    let pieces = Vec::from_iter(floats.chain(integers.iter().map(|set| integer_pieces(set))));
    let op = Op::Float(op, format, rounding);
    hulls(
        format,
        corners(op, format.width(), operands[0].width(), &pieces),
    )
}

pub(super) fn to_integer(format: Format, is_signed: bool, width: u32, set: &ValueSet) -> ValueSet {
    let op = Op::ToInt {
        format,
        signed: is_signed,
    };
    let lists = corners(op, width, format.width(), &[pieces(format, set)]);
    let ranges = lists.into_iter().flat_map(|results| {
        let (a, b) = (results[0], results[results.len() - 1]);
        let (low, high) = (a.min(b), a.max(b));
        // Negative floats run from zero down, which wraps round.
        match is_signed && low == 0 && signed(high, width) < 0 {
            true => [(0, 0), (high, mask(width))],
            false => [(low, high); 2],
        }
    });
    ValueSet::of_ranges(width, ranges)
}

pub(super) fn elementary(function: Elementary, set: &ValueSet) -> ValueSet {
    const DOUBLE: Format = Format::F64;
    let (op, pieces) = (Op::Elementary(function), pieces(DOUBLE, set));
    let lists = corners(op, 64, 64, std::slice::from_ref(&pieces));
    let slope = match function {
        Elementary::Sin | Elementary::Cos => 1.0,
        Elementary::SinTurns | Elementary::CosTurns => TAU,
        _ => return hulls(DOUBLE, lists).widened(DOUBLE, LIBM_STEPS),
    };
    // A sine is not monotonic, but moves no faster than its slope allows.
    let nearby = |(piece, results): (&[u64; 2], &Vec<u64>)| {
        if piece[0] == piece[1] {
            return ValueSet::single(64, results[0]);
        }
        let [first, last, value] = [piece[0], piece[1], results[0]].map(f64::from_bits);
        let reach = (last - first).abs() * slope * 1.001 + 1e-14;
        let [low, high] = [(value - reach).max(-1.0), (value + reach).min(1.0)].map(f64::to_bits);
        ValueSet::between(DOUBLE, low, high)
    };
    let sets = pieces.iter().zip(&lists).map(nearby);
    sets.reduce(|a, b| a.union(&b)).expect("a set has a member")
}

pub(super) fn is(class: Class, format: Format, set: &ValueSet) -> ValueSet {
    let (low, high) = match class {
        Class::Zero => (0, 0),
        Class::Denormal => (1, format.smallest_normal() - 1),
        Class::Infinite => (format.infinity(), format.infinity()),
        Class::Nan => (format.infinity() + 1, format.sign_bit() - 1),
    };
    let inside = [0, format.sign_bit()].map(|sign| set.within(sign | low, sign | high));
    let inside = ValueSet::of_ranges(format.width(), inside.into_iter().flatten());
    ValueSet::of_ranges(1, [((inside == *set).into(), (inside.count() > 0).into())])
}

pub(super) fn less(format: Format, a: &ValueSet, b: &ValueSet) -> ValueSet {
    let pairs = || {
        a.numbers(format)
            .flat_map(|x| b.numbers(format).map(move |y| (x, y)))
    };
    let always = !a.has_nan(format) && !b.has_nan(format) && pairs().all(|(x, y)| x.1 < y.0);
    ValueSet::of_ranges(1, [(always.into(), pairs().any(|(x, y)| x.0 < y.1).into())])
}

pub(super) fn may_be_equal(format: Format, a: &ValueSet, b: &ValueSet) -> bool {
    (a.numbers(format)).any(|x| b.numbers(format).any(|y| x.0 <= y.1 && y.0 <= x.1))
}

/// The set with every NaN, if it has one.
pub(super) fn with_any_nan(format: Format, set: &ValueSet) -> ValueSet {
    let nans = [0, format.sign_bit()].map(|sign| {
        (
            sign | (format.infinity() + 1),
            sign | (format.sign_bit() - 1),
        )
    });
    let nans = nans.into_iter().filter(|_| set.has_nan(format));
    ValueSet::of_ranges(format.width(), set.ranges().chain(nans))
}
