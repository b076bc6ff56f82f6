//! The arguments on which a function is measured.

use std::ops::RangeInclusive;

use negzero_term::Format;

use crate::choices::SplitMix;

/// The normal numbers of one format whose magnitudes lie in a range, with either sign.
#[derive(Clone, Copy)]
pub(super) struct Domain {
    pub format: Format,
    least: u64,
    /// The number of magnitudes.
    count: u64,
}

impl Domain {
    pub fn new(format: Format, magnitudes: &RangeInclusive<f64>) -> Option<Domain> {
        let (from, to) = (*magnitudes.start(), *magnitudes.end());
        let [least, most] = [from, to].map(|it| format.from_f64(it));
        let least = (least + u64::from(format.to_f64(least) < from)).max(format.smallest_normal());
        let most = most
            .checked_sub(u64::from(format.to_f64(most) > to))?
            .min(format.infinity() - 1);
        Some(Domain {
            format,
            least,
            count: most.checked_sub(least)? + 1,
        })
    }

    pub fn size(self) -> u64 {
        2 * self.count
    }

    /// Each number once as `position` goes through the size, in an order that spreads any prefix
    /// over the whole domain.
    pub fn nth(self, position: u64) -> u64 {
        /// Greater than any size that is gone through, so that it has no factor in common with one.
        const PRIME: u64 = 11_400_714_819_323_198_549;
        let stride = PRIME % self.count;
        let magnitude = self.least + position / 2 % self.count * stride % self.count;
        magnitude | (position % 2) << (self.format.width() - 1)
    }

    /// Half of the draws are spread over all exponents, and half lie within 2^±8 of one if they can.
    pub fn draw(self, rng: &mut SplitMix) -> u64 {
        let (format, spread) = (self.format, 8 * self.format.smallest_normal());
        let near = format.one() - spread + rng.bits() % (2 * spread);
        let magnitude = match rng.below(2) {
            0 if near.wrapping_sub(self.least) < self.count => near,
            _ => self.least + rng.bits() % self.count,
        };
        magnitude | rng.bits() & format.sign_bit()
    }
}
