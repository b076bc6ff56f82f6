//! Contents for the buffers of a launch.
//!
//! A reduction mixes all its inputs, so one NaN among them would hide every fault. Each fill
//! therefore keeps to one kind of number, and the fills differ in that kind.

use negzero_semantics::{Buffer, Launch};
use negzero_term::{Format, mask};

use super::random::SplitMix;
use super::sample::specials;

/// How many kinds of fill there are. Later fills repeat the kinds, with other numbers.
pub(crate) const FILLS: u64 = 11;

/// How far the integers of a fill range, which may be indices or counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Integers {
    /// Narrow ones are data, and wide ones are small.
    Usual,
    Any,
    Small,
    Zero,
}

fn float(format: Format, fill: u64, rng: &mut SplitMix) -> u64 {
    let sign = rng.bits() & format.sign_bit();
    let scaled = |rng: &mut SplitMix, factor: f64| {
        format.from_f64(format.to_f64(rng.ordinary_float(format, 6)) * factor)
    };
    match fill % FILLS {
        0 => rng.ordinary_float(format, 6),
        1 => rng.ordinary_float(format, 2),
        2 => rng.ordinary_float(format, 4),
        3 => rng.ordinary_float(format, 7),
        4 => scaled(rng, 100.0),
        5 => scaled(rng, 1.0 / 64.0),
        6 => {
            let kept = rng.pick(&[7, 10]);
            rng.ordinary_float(format, 6) & !mask(format.fraction_bits())
                | rng.tie(format.fraction_bits(), kept)
        }
        7 => sign | rng.bits() & mask(format.fraction_bits() + 1),
        8 if rng.below(64) > 0 => rng.ordinary_float(format, 6),
        10 => scaled(rng, 8.0),
        _ => sign | rng.pick(&specials(format)),
    }
}

fn filled(buffer: &Buffer, fill: u64, integers: Integers, rng: &mut SplitMix) -> Vec<u8> {
    let (element, mut bytes) = (buffer.element, vec![0; buffer.size()]);
    for index in 0..buffer.count {
        let bits = match (element.format(), integers) {
            (Some(format), _) => float(format, fill, rng),
            (_, Integers::Any) => rng.bits(),
            (_, Integers::Usual) if element.width() <= 16 => rng.bits(),
            (_, Integers::Zero) => 0,
            _ => rng.below(8).into(),
        };
        element.set(&mut bytes, index, bits);
    }
    bytes
}

/// The contents of every buffer: its own, or else those of a fill.
pub(crate) fn contents(launch: &Launch, fill: u64, integers: Integers) -> Vec<Vec<u8>> {
    let of_buffer = |(buffer, position): (&Buffer, u64)| {
        let made = || {
            filled(
                buffer,
                fill,
                integers,
                &mut SplitMix::new(&[fill, position]),
            )
        };
        buffer.contents.clone().unwrap_or_else(made)
    };
    launch.buffers.iter().zip(0..).map(of_buffer).collect()
}
