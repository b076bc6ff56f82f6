//! Random numbers for the sampler, and the kinds of float that it draws from them.

use negzero_term::{Format, mask};

/// A stream of random numbers that any key can start (SplitMix64).
pub(crate) struct SplitMix(u64);

impl SplitMix {
    pub fn new(keys: &[u64]) -> SplitMix {
        SplitMix(
            keys.iter()
                .fold(0, |state, &key| SplitMix(state ^ key).bits()),
        )
    }

    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: u32) -> u32 {
        (((self.bits() >> 32) * u64::from(limit)) >> 32) as u32
    }

    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u32) as usize]
    }

    pub fn near(&mut self, value: u64) -> u64 {
        value.wrapping_add_signed(self.pick(&[0, 0, 1, -1]))
    }

    /// A float of moderate size. In half of the lanes all have few digits, so that sums and
    /// products are exact in any order. In a quarter all are positive, for roots and logarithms.
    pub fn ordinary_float(&mut self, format: Format, lane: u64) -> u64 {
        let size = match lane % 4 {
            0 => f64::from(1 + self.below(8)),
            1 => f64::from(1 + self.below(15)) / 4.0,
            way => {
                let spread = if way == 2 { 2 } else { 6 };
                let digits = 1.0 + (self.bits() >> 12) as f64 * f64::EPSILON;
                digits * 2f64.powi(self.below(2 * spread) as i32 - spread as i32)
            }
        };
        let is_negative = !(lane / 4).is_multiple_of(4) && self.below(2) == 0;
        format.from_f64(if is_negative { -size } else { size })
    }

    /// `width` bits that lie halfway between two values of `kept` bits, or next to that.
    pub fn tie(&mut self, width: u32, kept: u32) -> u64 {
        let dropped = width.saturating_sub(kept).max(1);
        let top = if self.below(4) == 0 {
            u64::MAX
        } else {
            self.bits()
        };
        let nudge = self.pick(&[0, 1, -1]) << (self.below(dropped) * self.below(2)).min(62);
        (top << dropped | 1 << (dropped - 1)).wrapping_add_signed(nudge) & mask(width)
    }

    /// Two halves whose product is near a tie, and an addend that all but closes the gap. Rounded
    /// to f32 first, the sum is the tie, which neither a fused nor an unfused operation sees.
    pub fn just_short_of_a_tie(&mut self) -> [u64; 3] {
        let half = |value: f64| Format::F16.from_f64(value);
        loop {
            let [a, b] = [(); 2].map(|()| 1024 + self.below(1024));
            let unit = 1 << ((a * b).ilog2() - 10);
            let gap = (a * b % unit).abs_diff(unit / 2);
            if (1..=16).contains(&gap) {
                let [a, b] = [a, b].map(|factor| half(f64::from(factor) / 16.0));
                return [a, b, half(f64::from(gap) / 256.0) - 1];
            }
        }
    }
}
