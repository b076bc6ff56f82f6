//! A sample of the errors of an approximation, for a report's plot.

use negzero_check::{Sides, Witness};
use negzero_prove::{Allowed, Bits, Difference, Replay};
use negzero_semantics::format_of;
use negzero_term::scalar::rank;

/// Errors are measured at this many inputs, evenly spread over these powers of two, which f16 has.
const POINTS: u32 = 48;
const EXPONENTS: [f64; 2] = [-10.0, 14.0];

/// What the other arguments hold meanwhile: no power of two, which would make a quotient exact.
const HELD: f64 = 1.7;

/// An error in ULPs is largest where the result is near zero. So the first few changes of its sign
/// are narrowed down, each round into so many parts, and measured too.
const MOST_ZEROS: usize = 4;
const ROUNDS: usize = 6;
const PARTS: u32 = 8;

/// How far the code is from the correctly rounded result as the last argument varies, for a
/// function from floats to floats. Of a vector, the worst lane counts.
pub(super) fn errors(sides: &Sides) -> Option<Vec<[f64; 3]>> {
    let function = &sides.function;
    let result = format_of(&function.return_type)?;
    let types = function
        .params
        .iter()
        .map(|it| function.value_type(it.value));
    let shapes: Vec<_> = types
        .map(|ty| Some((format_of(ty)?, ty.lanes())))
        .collect::<Option<_>>()?;
    let (&varied, held) = shapes.split_last()?;
    let splat = |(format, lanes): (negzero_term::Format, u32), value| {
        Bits::join((0..lanes).map(|_| (format.width(), format.from_f64(value))))
    };
    let error = |difference: &Difference| {
        let format = difference.expected.format?;
        let [expected, actual] = [difference.expected.bits, difference.actual.bits];
        let ulps = rank(format, expected)?.abs_diff(rank(format, actual)?) as f64;
        let absolute = (format.to_f64(expected) - format.to_f64(actual)).abs();
        absolute.is_finite().then_some([ulps, absolute])
    };
    let input = |index: u32| {
        let [lowest, highest] = EXPONENTS;
        let exponent = lowest + (highest - lowest) * f64::from(index) / f64::from(POINTS - 1);
        varied.0.to_f64(varied.0.from_f64(exponent.exp2()))
    };
    let witness = |&input: &f64| {
        let held = held.iter().map(|&shape| splat(shape, HELD));
        Witness {
            args: held.chain([splat(varied, input)]).collect(),
            ..Witness::default()
        }
    };
    let point = |(input, replay): (f64, Option<Replay>)| {
        let replay = replay.filter(|it| !it.poison && it.allowed != Allowed::Undefined)?;
        let mut worst = [input, 0.0, 0.0];
        for difference in &replay.differences {
            let [ulps, absolute] = error(difference)?;
            worst = [input, worst[1].max(ulps), worst[2].max(absolute)];
        }
        Some(worst)
    };
    let run = |inputs: Vec<f64>| {
        let replays = negzero_prove::emulate(
            &sides.subject(),
            &Vec::from_iter(inputs.iter().map(witness)),
        );
        Some(Vec::from_iter(inputs.into_iter().zip(replays.ok()?)))
    };
    let changes_of_sign = |runs: &[(f64, Option<Replay>)]| {
        let value = |replay: &Option<Replay>| {
            Some(result.to_f64(replay.as_ref()?.expected.split([result.width()])?[0]))
        };
        let changes = |pair: &&[(f64, _)]| {
            value(&pair[0].1)
                .zip(value(&pair[1].1))
                .is_some_and(|(a, b)| a * b < 0.0)
        };
        Vec::from_iter(
            runs.windows(2)
                .filter(changes)
                .map(|pair| [pair[0].0, pair[1].0]),
        )
    };
    let mut runs = run((0..POINTS).map(input).collect())?;
    let mut zeros = changes_of_sign(&runs);
    zeros.truncate(MOST_ZEROS);
    for _ in 0..ROUNDS * usize::from(!zeros.is_empty()) {
        let inner = |[low, high]: [f64; 2]| {
            (0..=PARTS).map(move |at| low + (high - low) * f64::from(at) / f64::from(PARTS))
        };
        let inputs = zeros
            .iter()
            .copied()
            .flat_map(inner)
            .map(|it| varied.0.to_f64(varied.0.from_f64(it)));
        let finer = run(inputs.collect())?;
        let parts = finer.chunks(PARTS as usize + 1).zip(&zeros);
        zeros = parts
            .map(|(part, &whole)| changes_of_sign(part).first().copied().unwrap_or(whole))
            .collect();
    }
    if !zeros.is_empty() {
        runs.extend(run(zeros.iter().map(|it| it[0]).collect())?);
    }
    Some(runs.into_iter().filter_map(point).collect())
}
