//! Simplifies the values of a failing input.

use negzero_prove::{Bits, Replay, Scalar};

use crate::code::Code;
use crate::failure::mismatch;
use crate::input_class::{is_denormal, is_nan};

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
pub(crate) fn simplify(code: &Code, start: &Replay) -> Replay {
    let again = code.wrong_at(&start.witness);
    let is_alike = |replay: &Replay| mismatch(replay) == mismatch(start);
    replace(
        code,
        again.unwrap_or_else(|| start.clone()),
        plainer,
        is_alike,
    )
}

/// The same, where each plainer input has to pass a test.
pub(crate) fn simplify_keeping(
    code: &Code,
    start: &Replay,
    is_wanted: impl Fn(&Replay) -> bool,
) -> Replay {
    replace(code, start.clone(), plainer, is_wanted)
}

/// An input on which `code` is wrong, without those NaNs and denormals of `start` that it does not need.
pub(crate) fn without_special_values(code: &Code, start: &Replay) -> Replay {
    let numbers = |scalar: Scalar| match scalar.format {
        Some(format) if is_nan(&scalar) || is_denormal(&scalar) => {
            [1.5, -0.75, 0.0].map(|it| format.from_f64(it)).to_vec()
        }
        _ => Vec::new(),
    };
    replace(code, start.clone(), numbers, |_| true)
}

/// Gives each scalar in turn the first of its `others` on which `code` is wrong in a wanted way.
fn replace(
    code: &Code,
    mut best: Replay,
    others: impl Fn(Scalar) -> Vec<u64>,
    is_wanted: impl Fn(&Replay) -> bool,
) -> Replay {
    let places = best.arguments.iter().enumerate();
    let places = places
        .flat_map(|(argument, named)| (0..named.scalars.len()).map(move |lane| (argument, lane)));
    for (argument, lane) in Vec::from_iter(places.take(MOST_SCALARS)) {
        let mut scalars = best.arguments[argument].scalars.clone();
        let other = others(scalars[lane]).into_iter().find_map(|bits| {
            let mut witness = best.witness.clone();
            scalars[lane].bits = bits;
            witness.args[argument] = Bits::join(scalars.iter().map(|it| (it.width, it.bits)));
            code.wrong_at(&witness).filter(&is_wanted)
        });
        best = other.unwrap_or(best);
    }
    best
}
