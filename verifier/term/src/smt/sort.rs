//! SMT-LIB's float sorts and rounding modes.

use crate::{Format, Rounding};

/// A float sort: the bits of the exponent, and of the significand with its hidden one.
#[derive(Clone, Copy)]
pub(super) struct Sort(pub u32, pub u32);

impl Sort {
    pub fn of(format: Format) -> Sort {
        Sort(format.exponent_bits(), format.fraction_bits() + 1)
    }

    /// The next standard sort with more range and more than twice the precision.
    pub fn above(format: Format) -> Sort {
        match format {
            Format::F16 => Sort::of(Format::F32),
            Format::BF16 | Format::F32 => Sort::of(Format::F64),
            Format::F64 => Sort(15, 113),
        }
    }

    pub fn convert(self, rounding: Rounding, value: &str) -> String {
        let Sort(exponent, significand) = self;
        let mode = mode(rounding);
        format!("((_ to_fp {exponent} {significand}) {mode} {value})")
    }
}

pub(super) fn mode(rounding: Rounding) -> &'static str {
    match rounding {
        Rounding::NearestEven => "RNE",
        Rounding::NearestAway => "RNA",
        Rounding::Up => "RTP",
        Rounding::Down => "RTN",
        Rounding::TowardZero => "RTZ",
    }
}

pub fn from_bits(format: Format, bits: &str) -> String {
    let Sort(exponent, significand) = Sort::of(format);
    format!("((_ to_fp {exponent} {significand}) {bits})")
}
