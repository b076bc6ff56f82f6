//! Making a failing input plain.

use negzero_prove::{Bits, Replay, Scalar};

use crate::triage::mismatch;
use crate::triage::setup::Code;

/// Scalars after this many are left as they are.
const MOST_SCALARS: usize = 32;

/// Values that are easier to read than `scalar`, easiest first.
fn plainer(scalar: Scalar) -> Vec<u64> {
    let (mut values, digits) = match scalar.format {
        Some(format) => {
            let numbers = [
                1.0,
                0.0,
                -0.0,
                -1.0,
                2.0,
                3.0,
                0.5,
                -0.5,
                f64::INFINITY,
                f64::NEG_INFINITY,
            ];
            let numbers = numbers.into_iter().map(|number| format.from_f64(number));
            (
                numbers.chain([format.nan()]).collect(),
                format.fraction_bits(),
            )
        }
        None => (vec![0, 1], scalar.width),
    };
    let shortened = (1..=digits.min(63))
        .rev()
        .step_by(digits.div_ceil(4) as usize);
    values.extend(shortened.map(|cleared| scalar.bits >> cleared << cleared));
    values
        .into_iter()
        .take_while(|&bits| bits != scalar.bits)
        .collect()
}

/// An input with plainer arguments, on which `code` is wrong in the same way as on `start`.
pub(super) fn simplify(code: &Code, start: &Replay) -> Replay {
    let mut best = code
        .wrong_at(&start.witness)
        .unwrap_or_else(|| start.clone());
    let places = start.arguments.iter().enumerate();
    let places = places
        .flat_map(|(argument, named)| (0..named.scalars.len()).map(move |lane| (argument, lane)));
    for (argument, lane) in places.take(MOST_SCALARS) {
        let mut scalars = best.arguments[argument].scalars.clone();
        let simpler = plainer(scalars[lane]).into_iter().find_map(|bits| {
            let mut witness = best.witness.clone();
            scalars[lane].bits = bits;
            witness.args[argument] = Bits::join(scalars.iter().map(|it| (it.width, it.bits)));
            code.wrong_at(&witness)
                .filter(|replay| mismatch(replay) == mismatch(start))
        });
        best = simpler.unwrap_or(best);
    }
    best
}
