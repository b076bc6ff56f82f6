//! IEEE 754 arithmetic in integers, for every format and rounding direction.
//!
//! Each operation computes its exact result, or enough bits of it and a sticky last bit, and
//! rounds that once. Every NaN result is [`Format::nan`].

use crate::{Format, Rounding, mask};

/// The number `±significand * 2^exponent`.
#[derive(Clone, Copy)]
struct Finite {
    negative: bool,
    significand: u128,
    exponent: i32,
}

#[derive(Clone, Copy)]
enum Value {
    Nan,
    Infinite { negative: bool },
    Finite(Finite),
}

/// Past this, a power of two takes every nonzero value out of every format's range.
const LARGEST_SCALE: i32 = 1 << 13;

fn unpack(format: Format, bits: u64) -> Value {
    let negative = bits & format.sign_bit() != 0;
    let magnitude = format.magnitude(bits);
    if magnitude >= format.infinity() {
        return if format.is_nan(bits) {
            Value::Nan
        } else {
            Value::Infinite { negative }
        };
    }
    let field = (magnitude >> format.fraction_bits()) as i32;
    let hidden = if field == 0 {
        0
    } else {
        format.smallest_normal()
    };
    Value::Finite(Finite {
        negative,
        significand: (magnitude & mask(format.fraction_bits()) | hidden).into(),
        exponent: field.max(1) - format.bias() - format.fraction_bits() as i32,
    })
}

impl Finite {
    /// The same number with its highest set bit at `top`, which must not be below where it is.
    fn normalised(self, top: u32) -> Finite {
        let shift = top - self.significand.ilog2();
        Finite {
            significand: self.significand << shift,
            exponent: self.exponent - shift as i32,
            ..self
        }
    }

    /// The magnitude as a rounded multiple of `2^unit`.
    fn multiple_of(self, unit: i32, rounding: Rounding) -> u128 {
        if unit <= self.exponent {
            return self.significand << (self.exponent - unit);
        }
        let shift = (unit - self.exponent) as u32;
        let whole = self.significand.checked_shr(shift).unwrap_or(0);
        let rest = self.significand - whole.checked_shl(shift).unwrap_or(0);
        let half = 1u128.checked_shl(shift - 1).unwrap_or(u128::MAX);
        let up = match rounding {
            Rounding::NearestEven => rest > half || rest == half && whole & 1 == 1,
            Rounding::NearestAway => rest >= half,
            Rounding::Up => rest != 0 && !self.negative,
            Rounding::Down => rest != 0 && self.negative,
            Rounding::TowardZero => false,
        };
        whole + u128::from(up)
    }
}

impl Value {
    fn is_zero(self) -> bool {
        matches!(self, Value::Finite(Finite { significand: 0, .. }))
    }

    fn is_negative(self) -> bool {
        matches!(
            self,
            Value::Infinite { negative: true } | Value::Finite(Finite { negative: true, .. })
        )
    }

    fn zero(negative: bool) -> Value {
        Value::Finite(Finite {
            negative,
            significand: 0,
            exponent: 0,
        })
    }

    fn scaled(self, by: i32) -> Value {
        let Value::Finite(x) = self else { return self };
        Value::Finite(Finite {
            exponent: x.exponent + by.clamp(-LARGEST_SCALE, LARGEST_SCALE),
            ..x
        })
    }

    fn times(self, other: Value) -> Value {
        let negative = self.is_negative() != other.is_negative();
        match (self, other) {
            (Value::Finite(a), Value::Finite(b)) => Value::Finite(Finite {
                negative,
                significand: a.significand * b.significand,
                exponent: a.exponent + b.exponent,
            }),
            (Value::Nan, _) | (_, Value::Nan) => Value::Nan,
            _ if self.is_zero() || other.is_zero() => Value::Nan,
            _ => Value::Infinite { negative },
        }
    }

    fn plus(self, other: Value, rounding: Rounding) -> Value {
        let opposite = self.is_negative() != other.is_negative();
        let cancelled = Value::zero(rounding == Rounding::Down);
        let (a, b) = match (self, other) {
            (Value::Nan, _) | (_, Value::Nan) => return Value::Nan,
            (Value::Infinite { .. }, Value::Infinite { .. }) if opposite => return Value::Nan,
            (Value::Infinite { .. }, _) => return self,
            (_, Value::Infinite { .. }) => return other,
            _ if self.is_zero() && other.is_zero() && opposite => return cancelled,
            _ if other.is_zero() => return self,
            _ if self.is_zero() => return other,
            (Value::Finite(a), Value::Finite(b)) => (a.normalised(125), b.normalised(125)),
        };
        let a_is_larger = (a.exponent, a.significand) >= (b.exponent, b.significand);
        let (large, small) = if a_is_larger { (a, b) } else { (b, a) };
        let shift = (large.exponent - small.exponent).min(127);
        let kept = small.significand >> shift;
        let aligned = kept | u128::from(kept << shift != small.significand);
        match if opposite {
            large.significand - aligned
        } else {
            large.significand + aligned
        } {
            0 => cancelled,
            significand => Value::Finite(Finite {
                significand,
                ..large
            }),
        }
    }

    fn pack(self, format: Format, rounding: Rounding) -> u64 {
        let sign = if self.is_negative() {
            format.sign_bit()
        } else {
            0
        };
        let x = match self {
            Value::Nan => return format.nan(),
            Value::Infinite { .. } => return sign | format.infinity(),
            _ if self.is_zero() => return sign,
            Value::Finite(x) => x,
        };
        let field = (x.significand.ilog2() as i32 + x.exponent + format.bias()).max(1);
        let unit = field - format.bias() - format.fraction_bits() as i32;
        // The hidden bit, and a carry out of the significand, add into the exponent field.
        let magnitude =
            ((field as u128 - 1) << format.fraction_bits()) + x.multiple_of(unit, rounding);
        let inward = if x.negative {
            Rounding::Up
        } else {
            Rounding::Down
        };
        let saturates = rounding == Rounding::TowardZero || rounding == inward;
        sign | magnitude.min((format.infinity() - u64::from(saturates)).into()) as u64
    }
}

pub fn convert(from: Format, to: Format, rounding: Rounding, a: u64) -> u64 {
    unpack(from, a).pack(to, rounding)
}

pub fn scale(format: Format, rounding: Rounding, a: u64, power: i32) -> u64 {
    unpack(format, a).scaled(power).pack(format, rounding)
}

pub fn mul(format: Format, rounding: Rounding, a: u64, b: u64) -> u64 {
    unpack(format, a)
        .times(unpack(format, b))
        .pack(format, rounding)
}

/// `(a * b + c) * 2^power`.
pub fn fma(format: Format, rounding: Rounding, a: u64, b: u64, c: u64, power: i32) -> u64 {
    let product = unpack(format, a).times(unpack(format, b));
    product
        .plus(unpack(format, c), rounding)
        .scaled(power)
        .pack(format, rounding)
}

pub fn div(format: Format, rounding: Rounding, a: u64, b: u64) -> u64 {
    let (a, b) = (unpack(format, a), unpack(format, b));
    let negative = a.is_negative() != b.is_negative();
    let quotient = match (a, b) {
        (Value::Nan, _) | (_, Value::Nan) | (Value::Infinite { .. }, Value::Infinite { .. }) => {
            Value::Nan
        }
        _ if a.is_zero() && b.is_zero() => Value::Nan,
        (Value::Infinite { .. }, _) => Value::Infinite { negative },
        (_, Value::Infinite { .. }) => Value::zero(negative),
        _ if b.is_zero() => Value::Infinite { negative },
        _ if a.is_zero() => Value::zero(negative),
        (Value::Finite(a), Value::Finite(b)) => {
            let a = a.normalised(125);
            let significand =
                (a.significand / b.significand) | u128::from(a.significand % b.significand != 0);
            Value::Finite(Finite {
                negative,
                significand,
                exponent: a.exponent - b.exponent,
            })
        }
    };
    quotient.pack(format, rounding)
}

pub fn sqrt(format: Format, rounding: Rounding, a: u64) -> u64 {
    let root = match unpack(format, a) {
        value if value.is_zero() => value,
        value if value.is_negative() => Value::Nan,
        Value::Finite(x) => {
            let x = x.normalised(124);
            let x = if x.exponent % 2 == 0 {
                x
            } else {
                x.normalised(125)
            };
            let root = x.significand.isqrt();
            let significand = root | u128::from(root * root != x.significand);
            Value::Finite(Finite {
                negative: false,
                significand,
                exponent: x.exponent / 2,
            })
        }
        value => value,
    };
    root.pack(format, rounding)
}

pub fn integral(format: Format, rounding: Rounding, a: u64) -> u64 {
    let whole = match unpack(format, a) {
        Value::Finite(x) if x.exponent < 0 => Value::Finite(Finite {
            significand: x.multiple_of(0, rounding),
            exponent: 0,
            ..x
        }),
        value => value,
    };
    whole.pack(format, rounding)
}

pub fn from_int(format: Format, rounding: Rounding, value: i128) -> u64 {
    Value::Finite(Finite {
        negative: value < 0,
        significand: value.unsigned_abs(),
        exponent: 0,
    })
    .pack(format, rounding)
}

/// Truncates and saturates to `width` bits; a NaN gives 0.
pub fn to_int(format: Format, signed: bool, width: u32, a: u64) -> u64 {
    let value = unpack(format, a);
    let magnitude = match value {
        Value::Nan => 0,
        Value::Finite(x) if x.exponent <= 64 => x.multiple_of(0, Rounding::TowardZero) as i128,
        _ => i128::MAX,
    };
    let (lowest, highest) = if signed {
        (-1 << (width - 1), mask(width - 1))
    } else {
        (0, mask(width))
    };
    (if value.is_negative() {
        -magnitude
    } else {
        magnitude
    })
    .clamp(lowest, highest.into()) as u64
        & mask(width)
}

impl Format {
    /// The nearest value of this format.
    pub fn from_f64(self, value: f64) -> u64 {
        convert(Self::F64, self, Rounding::NearestEven, value.to_bits())
    }

    /// An integer, rounded to this format.
    pub fn from_int(self, rounding: Rounding, value: i128) -> u64 {
        from_int(self, rounding, value)
    }

    /// The same number as a host float; a NaN loses its payload.
    pub fn to_f64(self, bits: u64) -> f64 {
        f64::from_bits(convert(self, Self::F64, Rounding::NearestEven, bits))
    }
}
