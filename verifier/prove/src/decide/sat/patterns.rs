//! Simulates gates, on values that reach the corners of float circuits.

use negzero_term::{Format, mask};
use rand::Rng;
use rand::rngs::SmallRng;

use super::gates::{Bit, Gate, Gates};

/// Each gate's value on 64 patterns, one in each lane. The inputs must be the first gates.
pub struct Column {
    inputs: usize,
    values: Vec<u64>,
}

impl Column {
    /// With all of `inputs` bits clear.
    pub fn new(inputs: usize) -> Column {
        let values = vec![0; 1 + inputs];
        Column { inputs, values }
    }

    /// Inverts one input in the marked lanes, and forgets the other gates' values.
    pub fn flip(&mut self, input: usize, lanes: u64) {
        self.values.truncate(1 + self.inputs);
        self.values[1 + input] ^= lanes;
    }

    /// Gives the inputs of one lane the bits of `values`.
    pub fn set(&mut self, lane: u32, widths: &[u32], values: &[u64]) {
        let words = values.iter().zip(widths);
        let bits = words.flat_map(|(value, &width)| (0..width).map(move |at| value >> at & 1));
        for (input, bit) in bits.enumerate() {
            self.flip(input, (self.values[1 + input] ^ bit << lane) & 1 << lane);
        }
    }

    pub fn get(&self, bit: Bit) -> u64 {
        self.values[bit.index()] ^ u64::from(bit.is_inverted()).wrapping_neg()
    }

    /// Computes the gates that have no value yet.
    pub fn extend(&mut self, gates: &Gates) {
        for gate in &gates.list()[self.values.len()..] {
            self.values.push(match *gate {
                Gate::False | Gate::Input => unreachable!("inputs come first"),
                Gate::And([a, b]) => self.get(a) & self.get(b),
                Gate::Xor([a, b]) => self.get(a) ^ self.get(b),
                Gate::Mux([a, b, c]) => self.get(a) & self.get(b) | !self.get(a) & self.get(c),
            });
        }
    }
}

/// A value that is often at an edge, as an integer or as a float of this width.
pub fn value(rng: &mut SmallRng, width: u32) -> u64 {
    let format = match width {
        16 if rng.random() => Format::BF16,
        32 => Format::F32,
        64 => Format::F64,
        _ => Format::F16,
    };
    let (fraction, bias) = (format.fraction_bits(), format.bias() as u64);
    let few_bits = (rng.random::<u64>() << rng.random_range(0..=fraction)) & mask(fraction);
    let base = match rng.random_range(0..10) {
        0 => 0,
        1 => format.infinity(),
        2 => format.smallest_normal(),
        3 => rng.random_range(0..=u64::from(width)),
        4 => 1 << rng.random_range(0..width),
        5 => rng.random_range(0..=2 * bias + 1) << fraction | few_bits,
        6 | 7 => rng.random_range(bias - 3..bias + 12) << fraction | few_bits,
        _ => rng.random(),
    };
    let nudge = [0, 0, 1, u64::MAX][rng.random_range(0..4)];
    (base.wrapping_add(nudge) ^ u64::from(rng.random::<bool>()) << (width - 1)) & mask(width)
}

/// Values of these widths, which are often close to each other but for their signs.
pub fn values(rng: &mut SmallRng, widths: &[u32]) -> Vec<u64> {
    let mut values: Vec<u64> = widths.iter().map(|&width| value(rng, width)).collect();
    for (at, &width) in widths.iter().enumerate().skip(1) {
        let earlier = rng.random_range(0..at);
        if widths[earlier] == width && rng.random_ratio(1, 3) {
            let sign = rng.random_range(0..2) << (width - 1);
            let low_bits = [0, 1, rng.random_range(0..width)][rng.random_range(0..3)];
            values[at] = values[earlier] ^ sign ^ rng.random::<u64>() & mask(low_bits);
        }
    }
    values
}
