//! The float formats of up to 16 bits that are converted and multiplied, but have no arithmetic.

use crate::{Format, mask};

/// In each name, `FN` marks a format without infinities, and `UZ` one without a negative zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum NarrowFormat {
    F16,
    BF16,
    E5M2,
    E5M2FNUZ,
    E4M3,
    E4M3FN,
    E4M3FNUZ,
    E4M3B11FNUZ,
    E3M4,
    /// Without a sign.
    E5M3FNU,
    E3M2FN,
    E2M3FN,
    E2M1FN,
}

/// Which codes are not numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Specials {
    /// The highest exponent holds the infinities and the NaNs.
    Ieee,
    /// The highest magnitude is a NaN.
    TopIsNan,
    /// What would be -0 is the one NaN.
    NegativeZeroIsNan,
    None,
}

/// What a code stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Parts {
    pub is_negative: bool,
    pub is_nan: bool,
    pub is_infinite: bool,
    pub significand: u64,
    /// That of the hidden bit. A denormal has the least normal one.
    pub exponent: i32,
    pub fraction_bits: i32,
}

impl Parts {
    /// Of a code with a sign, and with infinities and NaNs as in IEEE 754.
    fn of_fields(code: u64, exponent_bits: u32, fraction_bits: u32, bias: i32) -> Parts {
        let (field, fraction) = (
            code >> fraction_bits & mask(exponent_bits),
            code & mask(fraction_bits),
        );
        let is_top = field == mask(exponent_bits);
        Parts {
            is_negative: code >> (exponent_bits + fraction_bits) & 1 == 1,
            is_nan: is_top && fraction != 0,
            is_infinite: is_top && fraction == 0,
            significand: u64::from(field != 0) << fraction_bits | fraction,
            exponent: field.max(1) as i32 - bias,
            fraction_bits: fraction_bits as i32,
        }
    }

    pub fn of(format: Format, bits: u64) -> Parts {
        Parts::of_fields(
            bits,
            format.exponent_bits(),
            format.fraction_bits(),
            format.bias(),
        )
    }
}

impl NarrowFormat {
    pub const ALL: [NarrowFormat; 13] = {
        use NarrowFormat::*;
        [
            F16,
            BF16,
            E5M2,
            E5M2FNUZ,
            E4M3,
            E4M3FN,
            E4M3FNUZ,
            E4M3B11FNUZ,
            E3M4,
            E5M3FNU,
            E3M2FN,
            E2M3FN,
            E2M1FN,
        ]
    };

    /// The bits of the exponent and of the fraction, the bias, and the special codes.
    const fn layout(self) -> (u32, u32, i32, Specials) {
        use Specials::*;
        match self {
            Self::F16 => (5, 10, 15, Ieee),
            Self::BF16 => (8, 7, 127, Ieee),
            Self::E5M2 => (5, 2, 15, Ieee),
            Self::E5M2FNUZ => (5, 2, 16, NegativeZeroIsNan),
            Self::E4M3 => (4, 3, 7, Ieee),
            Self::E4M3FN => (4, 3, 7, TopIsNan),
            Self::E4M3FNUZ => (4, 3, 8, NegativeZeroIsNan),
            Self::E4M3B11FNUZ => (4, 3, 11, NegativeZeroIsNan),
            Self::E3M4 => (3, 4, 3, Ieee),
            Self::E5M3FNU => (5, 3, 15, TopIsNan),
            Self::E3M2FN => (3, 2, 3, None),
            Self::E2M3FN => (2, 3, 1, None),
            Self::E2M1FN => (2, 1, 1, None),
        }
    }

    pub const fn exponent_bits(self) -> u32 {
        self.layout().0
    }

    pub const fn fraction_bits(self) -> u32 {
        self.layout().1
    }

    pub const fn bias(self) -> i32 {
        self.layout().2
    }

    pub const fn specials(self) -> Specials {
        self.layout().3
    }

    pub const fn is_signed(self) -> bool {
        !matches!(self, Self::E5M3FNU)
    }

    pub const fn magnitude_bits(self) -> u32 {
        self.exponent_bits() + self.fraction_bits()
    }

    pub const fn width(self) -> u32 {
        self.magnitude_bits() + self.is_signed() as u32
    }

    /// The code of the largest finite number.
    pub const fn largest(self) -> u64 {
        let top = mask(self.magnitude_bits());
        match self.specials() {
            Specials::Ieee => top - (1 << self.fraction_bits()),
            Specials::TopIsNan => top - 1,
            Specials::NegativeZeroIsNan | Specials::None => top,
        }
    }

    /// The same format with arithmetic, if there is one.
    pub const fn as_format(self) -> Option<Format> {
        match self {
            Self::F16 => Some(Format::F16),
            Self::BF16 => Some(Format::BF16),
            _ => None,
        }
    }

    pub(crate) fn parts(self, code: u64) -> Parts {
        let (exponent_bits, fraction_bits, bias, specials) = self.layout();
        let parts = Parts::of_fields(code, exponent_bits, fraction_bits, bias);
        let top = mask(self.magnitude_bits());
        let is_nan = match specials {
            Specials::Ieee => return parts,
            Specials::TopIsNan => code & top == top,
            Specials::NegativeZeroIsNan => code == top + 1,
            Specials::None => false,
        };
        Parts {
            is_nan,
            is_infinite: false,
            ..parts
        }
    }
}
