//! The binary float formats and rounding directions.
//!
//! A float is only its bit pattern, so an operation names the format in which it reads or writes
//! one. A format gives the widths of its fields and the patterns of its special values.

use crate::mask;

/// A binary floating-point format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Format {
    F16,
    BF16,
    F32,
    F64,
}

/// A rounding direction of IEEE 754.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Rounding {
    NearestEven,
    NearestAway,
    Up,
    Down,
    TowardZero,
}

impl Rounding {
    pub const ALL: [Rounding; 5] = [
        Self::NearestEven,
        Self::NearestAway,
        Self::Up,
        Self::Down,
        Self::TowardZero,
    ];

    /// The direction that rounds `-x` to the negation of what this one makes of `x`.
    pub const fn mirrored(self) -> Rounding {
        match self {
            Self::Up => Self::Down,
            Self::Down => Self::Up,
            symmetric => symmetric,
        }
    }
}

impl Format {
    pub const ALL: [Format; 4] = [Self::F16, Self::BF16, Self::F32, Self::F64];

    pub const fn name(self) -> &'static str {
        match self {
            Self::F16 => "f16",
            Self::BF16 => "bf16",
            Self::F32 => "f32",
            Self::F64 => "f64",
        }
    }

    pub const fn width(self) -> u32 {
        1 + self.exponent_bits() + self.fraction_bits()
    }

    pub const fn exponent_bits(self) -> u32 {
        match self {
            Self::F16 => 5,
            Self::BF16 | Self::F32 => 8,
            Self::F64 => 11,
        }
    }

    /// The stored bits of the significand, without the hidden one.
    pub const fn fraction_bits(self) -> u32 {
        match self {
            Self::F16 => 10,
            Self::BF16 => 7,
            Self::F32 => 23,
            Self::F64 => 52,
        }
    }

    pub const fn bias(self) -> i32 {
        (1 << (self.exponent_bits() - 1)) - 1
    }

    pub const fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    /// The bit that is set in a quiet NaN and clear in a signalling one.
    pub const fn quiet_bit(self) -> u64 {
        1 << (self.fraction_bits() - 1)
    }

    pub const fn infinity(self) -> u64 {
        mask(self.exponent_bits()) << self.fraction_bits()
    }

    /// The positive quiet NaN with no payload, which every float operation gives for a NaN.
    pub const fn nan(self) -> u64 {
        self.infinity() | self.quiet_bit()
    }

    pub const fn one(self) -> u64 {
        (self.bias() as u64) << self.fraction_bits()
    }

    pub const fn smallest_normal(self) -> u64 {
        1 << self.fraction_bits()
    }

    pub const fn magnitude(self, bits: u64) -> u64 {
        bits & (self.sign_bit() - 1)
    }

    pub const fn is_nan(self, bits: u64) -> bool {
        self.magnitude(bits) > self.infinity()
    }
}
