//! How convincing a failing input is: how plain its values are, and how far off the result.

use std::cmp::Reverse;

use negzero_prove::{Mismatch, Replay, Scalar};
use negzero_term::scalar::rank;

use crate::input_class::{Special, is_nan};

/// The oddest of an input's floats, from the oddest kind to the plainest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Values {
    SignallingNan,
    Nan,
    Denormal,
    Infinity,
    Zero,
    Ordinary,
}

/// What is wrong with a result, from the slightest to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Effect {
    NanBits,
    ZeroSign,
    Rounding,
    Value,
}

/// What one failing input shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Harm {
    pub values: Values,
    pub effect: Effect,
    /// How many of the arguments are not ordinary.
    oddities: usize,
    /// The number of bits in the distance between the results.
    size: u32,
}

/// An error of fewer steps than two to this power is one of rounding, for all that a reader cares.
const SLIGHT_BITS: u32 = 3;

impl Values {
    pub fn of(scalar: &Scalar) -> Values {
        match Special::of(scalar) {
            Some(Special::Nan)
                if scalar
                    .format
                    .is_some_and(|it| scalar.bits & it.quiet_bit() == 0) =>
            {
                Values::SignallingNan
            }
            Some(Special::Nan) => Values::Nan,
            Some(Special::Denormal) => Values::Denormal,
            Some(Special::Infinity) => Values::Infinity,
            Some(Special::Zero) => Values::Zero,
            None => Values::Ordinary,
        }
    }

    pub fn points(self) -> i32 {
        [-1, 0, 1, 2, 2, 3][self as usize]
    }

    pub fn words(self) -> &'static str {
        [
            "a signalling NaN",
            "a NaN",
            "a denormal",
            "an infinity",
            "a zero",
            "ordinary numbers",
        ][self as usize]
    }
}

impl Effect {
    pub fn points(self) -> i32 {
        [0, 1, 2, 4][self as usize]
    }

    pub fn words(self) -> &'static str {
        [
            "other bits in a NaN",
            "a zero of the wrong sign",
            "a wrong rounding",
            "a wrong value",
        ][self as usize]
    }
}

impl Harm {
    pub fn of(replay: &Replay) -> Harm {
        let given = replay
            .arguments
            .iter()
            .flat_map(|it| &it.scalars)
            .map(Values::of);
        // A zero on the way is no demand on the input, but anything odder mostly is.
        let computed = replay
            .source_trace
            .iter()
            .flat_map(|it| &it.scalars)
            .map(Values::of);
        let oddities = given.clone().filter(|it| *it != Values::Ordinary).count();
        let values = given.chain(computed.filter(|it| *it != Values::Zero)).min();
        let (effect, size) = replay
            .differences
            .first()
            .map_or((Effect::Value, 0), |first| {
                let ranks = [first.expected, first.actual]
                    .map(|it| it.format.and_then(|format| rank(format, it.bits)));
                let size = match ranks {
                    [Some(a), Some(b)] => u64::BITS - a.abs_diff(b).leading_zeros(),
                    _ => first.expected.width,
                };
                let effect = match first.kind {
                    Mismatch::Memory => Effect::Value,
                    Mismatch::ZeroSign => Effect::ZeroSign,
                    _ if is_nan(&first.expected) && is_nan(&first.actual) => Effect::NanBits,
                    _ if size <= SLIGHT_BITS && first.expected.format.is_some() => Effect::Rounding,
                    _ => Effect::Value,
                };
                (effect, size)
            });
        Harm {
            values: values.unwrap_or(Values::Ordinary),
            effect,
            oddities,
            size,
        }
    }

    /// Plain values come first, but a wrong value on a denormal beats a slip in the last place.
    pub fn rank(self) -> ((i32, Effect, Values, Reverse<usize>), u32) {
        let points = self.values.points() + self.effect.points();
        (
            (points, self.effect, self.values, Reverse(self.oddities)),
            self.size,
        )
    }
}
