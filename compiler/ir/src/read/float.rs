//! Float literals, in the old syntax and the new.

use rustc_apfloat::{Float, Round, Status, ieee};

use crate::{Constant, FloatKind};

/// The bits of a literal.
pub(crate) enum Literal {
    /// Every version reads it.
    Common(u64),
    /// LLVM 22 and earlier reject it.
    Newer(u64),
}

/// Reads a literal of this format, such as `1.0`, `0xH3C00`, `f0x3C00` or `+nan(0x1)`.
pub(crate) fn parse(kind: FloatKind, text: &str) -> Option<Literal> {
    let hex = |digits: &str| u64::from_str_radix(digits, 16).ok();
    let own_bits = |digits: &str| hex(digits).filter(|bits| bits >> (kind.bits() - 1) <= 1);
    if let Some(digits) = text.strip_prefix("f0x") {
        let whole = digits.len() as u32 * 4 == kind.bits();
        return own_bits(digits).filter(|_| whole).map(Literal::Newer);
    }
    if let Some(digits) = text
        .strip_prefix("0x")
        .filter(|rest| !rest.contains(['.', 'p', 'P']))
    {
        let bits = match (kind, digits.split_at_checked(1)?) {
            (FloatKind::Half, ("H", digits)) | (FloatKind::BFloat, ("R", digits)) => {
                own_bits(digits)
            }
            _ => narrow_exactly(kind, hex(digits)?),
        };
        return bits.map(Literal::Common);
    }
    let sign = if text.starts_with('-') {
        kind.sign_mask()
    } else {
        0
    };
    let magnitude = text.strip_prefix(['+', '-']).unwrap_or(text);
    if !magnitude.starts_with(|c: char| c.is_ascii_digit()) {
        return special(kind, magnitude)
            .filter(|_| magnitude != text)
            .map(|bits| Literal::Newer(sign | bits));
    }
    if !text.contains(['.', 'p', 'P']) {
        return None;
    }
    let exact = text
        .parse::<f64>()
        .ok()
        .and_then(|value| narrow_exactly(kind, value.to_bits()));
    exact
        .map(Literal::Common)
        .or_else(|| round(kind, text).map(Literal::Newer))
}

fn special(kind: FloatKind, word: &str) -> Option<u64> {
    let payload = |prefix: &str| {
        let digits = word
            .strip_prefix(prefix)?
            .strip_prefix("(0x")?
            .strip_suffix(')')?;
        u64::from_str_radix(digits, 16)
            .ok()
            .filter(|bits| bits >> (kind.fraction_bits() - 1) == 0)
    };
    match word {
        "inf" => Some(kind.infinity()),
        "qnan" => Some(kind.quiet_nan()),
        _ => payload("nan")
            .map(|bits| kind.quiet_nan() | bits)
            .or_else(|| {
                payload("snan")
                    .filter(|&bits| bits != 0)
                    .map(|bits| kind.infinity() | bits)
            }),
    }
}

/// The same value as the double `bits`, if the format has it.
fn narrow_exactly(kind: FloatKind, bits: u64) -> Option<u64> {
    let value = f64::from_bits(bits);
    if value.is_nan() {
        // By shifting, since a conversion would quiet a signalling NaN.
        let (fraction, dropped) = (bits & ((1 << 52) - 1), 52 - kind.fraction_bits());
        let narrow = ((bits >> 63) * kind.sign_mask()) | kind.infinity() | fraction >> dropped;
        return (fraction.trailing_zeros() >= dropped).then_some(narrow);
    }
    let narrow = Constant::float(kind, value);
    narrow.bits().filter(|_| narrow.to_f64() == Some(value))
}

/// The nearest value, unless that overflows or is a zero that the text is not.
fn round(kind: FloatKind, text: &str) -> Option<u64> {
    fn to<T: Float>(text: &str) -> Option<u64> {
        let rounded = T::from_str_r(text, Round::NearestTiesToEven).ok()?;
        let lost = rounded.status.contains(Status::INEXACT)
            && (rounded.value.is_zero() || rounded.value.is_infinite());
        (!lost).then(|| rounded.value.to_bits() as u64)
    }
    // The conversion takes quadratic time, and no printer writes this many digits.
    let text = Some(text).filter(|text| text.len() <= 1200)?;
    match kind {
        FloatKind::Half => to::<ieee::Half>(text),
        FloatKind::BFloat => to::<ieee::BFloat>(text),
        FloatKind::Single => to::<ieee::Single>(text),
        FloatKind::Double => to::<ieee::Double>(text),
    }
}
