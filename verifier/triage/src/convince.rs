//! Looks for the failing input that a reader will find most convincing.

use std::collections::BTreeSet;

use negzero_ir::{Constant, Operand};
use negzero_prove::{Bits, Replay, Scalar, Witness, emulate};
use negzero_term::work::{self, Limit, MILLISECOND};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::code::{Code, QUICK};
use crate::harm::Harm;
use crate::input::simplify_keeping;
use crate::input_class::{InputClass, Special};

/// Numbers that are easy to read, from the middle of each format to its ends.
const ORDINARY: [f64; 12] = [
    1.0, 2.0, 3.0, 0.5, 1.5, 10.0, 0.1, 1000.0, 1e10, 1e-10, 1e38, 1e-37,
];
/// A denormal of each format among them.
const ODD: [f64; 6] = [0.0, f64::INFINITY, 1e-5, 1e-40, 1e-310, f64::NAN];

/// How many inputs are made of those, and how many of the best of them are judged.
const VARIANTS: usize = 600;
const MOST_JUDGED: usize = 24;
/// Runs of sampled inputs that are searched too.
const RUNS: u64 = 3;
/// Larger functions get fewer variants.
const VARIANTS_WORK: u64 = 200 * MILLISECOND;

/// An input on which `code` is wrong, and which is at least as convincing as `start`.
pub(crate) fn most_convincing(code: &Code, start: &Replay) -> Replay {
    let rank = |it: &Replay| Harm::of(it).rank();
    let mut found = Vec::from_iter((0..RUNS).map_while(|run| code.search(run)));
    // The prover finds the rare input without any odd value, or with only the mildest.
    found.extend((2..=Special::ALL.len()).rev().find_map(|count| {
        let odd = Special::ALL[..count].iter().map(|&it| BTreeSet::from([it]));
        code.wrong_outside(&InputClass(odd.collect()), &QUICK)
    }));
    let mut variants = variants(code, start);
    variants.retain(|it| !it.differences.is_empty());
    variants.sort_by_key(|it| std::cmp::Reverse(rank(it)));
    // What differs may be allowed, and most likely then so is all of its kind.
    let kinds = variants.chunk_by(|a, b| rank(a).0 == rank(b).0);
    let mut tried = kinds.flat_map(|kind| kind.iter().take(4)).take(MOST_JUDGED);
    found.extend(tried.find_map(|it| code.wrong_at(&it.witness)));
    // Of equals the last is taken, and those are the easier to read.
    found.push(start.clone());
    let best = found
        .into_iter()
        .max_by_key(rank)
        .unwrap_or_else(|| start.clone());
    simplify_keeping(code, &best, |plainer| rank(plainer) >= rank(&best))
}

/// Both sides on inputs like `start`, with other floats as arguments.
fn variants(code: &Code, start: &Replay) -> Vec<Replay> {
    let constants = code
        .sides
        .function
        .operands()
        .filter_map(Operand::as_constant);
    let constants = Vec::from_iter(
        constants
            .flat_map(Constant::leaves)
            .filter_map(|it| it.to_f64()),
    );
    let random = &mut SmallRng::seed_from_u64(0);
    let mut witness = |_| {
        let mut other = |scalar: &Scalar| {
            let numbers = match random.random_range(0..10) {
                0..5 => &ORDINARY[..],
                5 | 6 => &ODD,
                7 => &constants,
                _ => &[],
            };
            let number = numbers
                .choose(random)
                .map(|&it| if random.random_ratio(1, 3) { -it } else { it });
            let bits = scalar
                .format
                .zip(number)
                .map(|(format, it)| format.from_f64(it));
            (scalar.width, bits.unwrap_or(scalar.bits))
        };
        let args = start
            .arguments
            .iter()
            .map(|it| Bits::join(Vec::from_iter(it.scalars.iter().map(&mut other))));
        Witness {
            args: args.collect(),
            ..start.witness.clone()
        }
    };
    let witnesses = Vec::from_iter((0..VARIANTS).map(&mut witness));
    let _limit = Limit::work(VARIANTS_WORK);
    let batches = witnesses
        .chunks(VARIANTS / 10)
        .take_while(|_| !work::is_over());
    let emulated = batches.map_while(|batch| emulate(&code.sides.subject(), batch).ok());
    emulated.flatten().flatten().collect()
}
