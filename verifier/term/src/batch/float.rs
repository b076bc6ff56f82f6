//! Kernels that use the host's f32 and f64 arithmetic. Each gives the canonical NaN.
//!
//! To round *to odd* is to truncate, and set the last bit if anything was lost. Rounding that
//! again, to a format at least two bits shorter, gives what rounding once would have.

use std::hint::black_box;

use super::frame::Frame;
use super::half;
use super::kernel::{FloatKernel, Native};
use super::slot::Size;
use crate::{Format, Rounding, mask, signed, softfloat};

impl FloatKernel {
    pub fn cost(self) -> u64 {
        use FloatKernel::*;
        match self {
            Native(self::Native::Div | self::Native::Sqrt) | ToOddSingle | OddFma => 4,
            HalfSum | HalfProduct => 4,
            FullScale | FromLongInt { .. } | ToInt { .. } => 6,
            _ => 1,
        }
    }
}

/// Whether this thread rounds to nearest, and flushes neither operands nor results.
pub(super) fn environment_is_default() -> bool {
    let sum = |a: f32, b: f32| (black_box(a) + black_box(b)).to_bits();
    let (one, smallest) = (1f32.to_bits(), f32::from_bits(1));
    sum(1.0, 1e-10) == one && sum(1.0, -1e-10) == one && sum(smallest, smallest) == 2
}

/// Defines `$bits`, which gives a float's bits with a canonical NaN, and the [`Native`] kernels.
macro_rules! native {
    ($name:ident, $bits:ident, $float:ty, $lane:ty, $format:expr) => {
        #[inline(always)]
        fn $bits(value: $float) -> $lane {
            // On the bits: to the compiler, one NaN is as good as another.
            let bits = value.to_bits();
            let infinity = const { $format.infinity() as $lane };
            if (bits & <$lane>::MAX >> 1).cast_signed() > infinity.cast_signed() {
                const { $format.nan() as $lane }
            } else {
                bits
            }
        }

        fn $name(operation: Native, frame: Frame) {
            let float = <$float>::from_bits;
            match operation {
                Native::Canonical => frame.map1(|a| $bits(float(a))),
                Native::Add => frame.map2(|a, b| $bits(float(a) + float(b))),
                Native::Mul => frame.map2(|a, b| $bits(float(a) * float(b))),
                Native::Div => frame.map2(|a, b| $bits(float(a) / float(b))),
                Native::Sqrt => frame.map1(|a| $bits(float(a).sqrt())),
                Native::Fma => frame.map3(|a, b, c| $bits(float(a).mul_add(float(b), float(c)))),
                Native::Integral(rounding) => match rounding {
                    Rounding::NearestEven => frame.map1(|a| $bits(float(a).round_ties_even())),
                    Rounding::NearestAway => frame.map1(|a| $bits(float(a).round())),
                    Rounding::Up => frame.map1(|a| $bits(float(a).ceil())),
                    Rounding::Down => frame.map1(|a| $bits(float(a).floor())),
                    Rounding::TowardZero => frame.map1(|a| $bits(float(a).trunc())),
                },
            }
        }
    };
}
native!(in_single, single_bits, f32, u32, Format::F32);
native!(in_double, double_bits, f64, u64, Format::F64);

pub(super) fn run(kernel: FloatKernel, frame: Frame) {
    use FloatKernel::*;
    let double = f64::from_bits;
    let widened = |single: u32| f64::from(f32::from_bits(single));
    match kernel {
        Native(operation) if frame.call.result.size == Size::U32 => in_single(operation, frame),
        Native(operation) => in_double(operation, frame),
        HalfSum => half::combine(frame, |a, b| a + b),
        HalfProduct => half::combine(frame, |a, b| a * b),
        FromHalf => half::widen(frame),
        ToHalf => half::narrow(frame),
        ToBrain => {
            frame.map1(|a: u32| (a.wrapping_add(0x7fff).wrapping_add(a >> 16 & 1) >> 16) as u16)
        }
        ToDouble => frame.map1(|a| double_bits(widened(a))),
        ToSingle => frame.map1(|a| single_bits(double(a) as f32)),
        ToOddSingle => frame.map1(|a| odd_single(double(a))),
        OddFma => frame.map3(|a, b, c| odd_sum(widened(a) * widened(b), widened(c))),
        // Operands lie within 2^±300, so this reaches past both ends of f32 and neither of f64.
        Scale => frame.map2(|a, power: u32| {
            double_bits(double(a) * power_of_two(power.cast_signed().clamp(-600, 600)))
        }),
        FullScale => frame.map2(|a, power: u32| match power.cast_signed() {
            power @ -1022..=1023 => double_bits(double(a) * power_of_two(power)),
            power => softfloat::scale(Format::F64, Rounding::NearestEven, a, power),
        }),
        FromShortInt { signed, width } => {
            let sign = u32::from(signed) << (width - 1);
            frame.map1(move |a: u32| (f64::from(a ^ sign) - f64::from(sign)).to_bits());
        }
        FromLongInt { signed, width, odd } => {
            frame.map1(move |a| from_long_int(a, signed, width, odd));
        }
        ToInt { signed, width } => to_int(frame, signed, width),
    }
}

#[inline(always)]
fn power_of_two(power: i32) -> f64 {
    f64::from_bits((power.wrapping_add(Format::F64.bias()) as u64) << 52)
}

#[inline(always)]
fn odd_single(value: f64) -> u32 {
    let nearest = value as f32;
    let (exact, rounded) = (value.abs(), f64::from(nearest).abs());
    let (outward, inward) = (rounded > exact, rounded < exact);
    single_bits(nearest).wrapping_sub(outward.into()) | u32::from(outward | inward)
}

/// `a + b` rounded to odd, for a sum that does not overflow.
#[inline(always)]
fn odd_sum(a: f64, b: f64) -> u64 {
    let sum = a + b;
    // Knuth's two-sum. The error is a NaN where the sum is not finite, and so changes nothing.
    let from_b = sum - a;
    let error = (a - (sum - from_b)) + (b - from_b);
    let inexact = error.abs() > 0.0;
    let outward = inexact & (error.is_sign_negative() != sum.is_sign_negative());
    double_bits(sum).wrapping_sub(outward.into()) | u64::from(inexact)
}

#[inline(always)]
fn from_long_int(bits: u64, is_signed: bool, width: u32, odd: bool) -> u64 {
    let (high, low) = if is_signed {
        let value = signed(bits, width);
        (f64::from((value >> 32) as i32), value as u32)
    } else {
        (f64::from((bits >> 32) as u32), bits as u32)
    };
    let (high, low) = (high * power_of_two(32), f64::from(low));
    if odd {
        odd_sum(high, low)
    } else {
        (high + low).to_bits()
    }
}

fn to_int(frame: Frame, signed: bool, width: u32) {
    let (kept, highest) = (mask(width), mask(width - u32::from(signed)));
    let lowest = if signed { !highest.cast_signed() } else { 0 };
    if width <= 32 {
        let (lowest, highest) = (lowest as f64, highest as f64);
        frame.map1(move |a| {
            let value = f64::from_bits(a);
            let value = if value.is_nan() { 0.0 } else { value };
            let value = if value < lowest { lowest } else { value };
            let value = if value > highest { highest } else { value };
            // The sum's last place is 1, so its low bits are the integer in two's complement.
            ((value.trunc() + 1.5 * power_of_two(52)).to_bits() & kept) as u32
        });
    } else if signed {
        frame.map1(move |a| (f64::from_bits(a) as i64).clamp(lowest, !lowest) as u64 & kept);
    } else {
        frame.map1(move |a| (f64::from_bits(a) as u64).min(highest));
    }
}
