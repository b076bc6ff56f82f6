//! The constants that an instruction can name without a literal.

use negzero_isa::{Feature, OperandKind, Target};

use crate::graph::Ty;

/// Each positive inline float as it is written, then as f16, f32 and f64.
const FLOATS: [(f64, [u64; 3]); 4] = [
    (0.5, [0x3800, 0x3f00_0000, 0x3fe0 << 48]),
    (1.0, [0x3c00, 0x3f80_0000, 0x3ff0 << 48]),
    (2.0, [0x4000, 0x4000_0000, 0x4000 << 48]),
    (4.0, [0x4400, 0x4080_0000, 0x4010 << 48]),
];
const INVERSE_TWO_PI: [(f64, u64); 3] = [
    (0.15915494, 0x3118),
    (0.15915494, 0x3e22_f983),
    (0.159_154_943_091_895_32, 0x3fc4_5f30_6dc9_c882),
];

/// The inline constant that gives an operand of this type these bits.
pub(crate) fn inline(target: &Target, ty: Ty, bits: u64) -> Option<OperandKind> {
    let integer = ty.sign_extended(bits) as i64;
    if (-16..=64).contains(&integer) {
        return Some(OperandKind::Integer(integer));
    }
    let column = match ty {
        // What a float constant gives a 16-bit integer operand is disputed.
        Ty::Int(16) => return None,
        _ => ty.bits() as usize / 32,
    };
    let (written, pattern) = INVERSE_TWO_PI[column];
    if bits == pattern && target.has(Feature::Inv2PiInline) {
        return Some(OperandKind::Float(written));
    }
    let magnitude = bits & !ty.sign_bit();
    let (value, _) = FLOATS.iter().find(|row| row.1[column] == magnitude)?;
    Some(OperandKind::Float(if bits == magnitude {
        *value
    } else {
        -value
    }))
}

pub(crate) fn is_inline(target: &Target, ty: Ty, bits: u64) -> bool {
    inline(target, ty, bits).is_some()
}

/// The f32 with the value, or the NaN payload, of a half.
pub(crate) fn widen_half(bits: u64) -> u64 {
    let half = half::f16::from_bits(bits as u16);
    // The conversion would quiet a NaN.
    match half.is_nan() {
        true => bits >> 15 << 31 | (bits & 0x7fff) << 13 | 0x7f80_0000,
        false => half.to_f32().to_bits().into(),
    }
}
