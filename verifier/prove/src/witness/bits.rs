//! Bit patterns of any width, written in hexadecimal.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A bit pattern. A vector or struct is one number, with its first element lowest.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bits(Vec<bool>);

/// Text that is not a hexadecimal bit pattern.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a bit pattern such as 0x3f800000")]
pub struct NotBits(String);

impl Bits {
    /// The scalars side by side, each given as its width and value.
    pub fn join(scalars: impl IntoIterator<Item = (u32, u64)>) -> Bits {
        let bits = |(width, value): (u32, u64)| {
            (0..width).map(move |at| value.checked_shr(at).unwrap_or(0) & 1 == 1)
        };
        Bits(scalars.into_iter().flat_map(bits).collect())
    }

    /// The number of bits written, leading zeros included.
    pub fn width(&self) -> usize {
        self.0.len()
    }

    /// The scalars of these widths, or `None` if a bit above them is set.
    pub fn split(&self, widths: impl IntoIterator<Item = u32>) -> Option<Vec<u64>> {
        let mut bits = self.0.iter();
        let mut scalar = |width: u32| {
            (0..width.min(64))
                .map(|at| u64::from(bits.next() == Some(&true)) << at)
                .sum()
        };
        let scalars = widths.into_iter().map(&mut scalar).collect();
        bits.all(|&bit| !bit).then_some(scalars)
    }
}

impl fmt::Display for Bits {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let digit = |bits: &[bool]| {
            bits.iter()
                .rev()
                .fold(0, |digit, &bit| digit << 1 | u8::from(bit))
        };
        out.write_str(if self.0.is_empty() { "0x0" } else { "0x" })?;
        self.0
            .chunks(4)
            .rev()
            .try_for_each(|bits| write!(out, "{:x}", digit(bits)))
    }
}

impl FromStr for Bits {
    type Err = NotBits;

    fn from_str(text: &str) -> Result<Bits, NotBits> {
        let digits = text
            .trim()
            .strip_prefix("0x")
            .or_else(|| text.trim().strip_prefix("0X"))
            .filter(|digits| !digits.is_empty());
        let nibble = |digit: char| Some((4, digit.to_digit(16)?.into()));
        let nibbles: Option<Vec<_>> =
            digits.and_then(|digits| digits.chars().rev().map(nibble).collect());
        nibbles
            .map(Bits::join)
            .ok_or_else(|| NotBits(text.to_owned()))
    }
}

impl Serialize for Bits {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Bits {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Bits, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(de::Error::custom)
    }
}
