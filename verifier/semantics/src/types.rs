//! IR types as the widths and formats of terms.
//!
//! A value of any type is a list of scalars. Each is one term, so it has at most 64 bits. An integer
//! of up to 128 bits, or a buffer descriptor, is two: the low 64 bits, and the rest.

use negzero_ir::{FloatKind, Type};
use negzero_term::{Format, Rounding};

use crate::Unsupported;

/// The format of a float type, or of a vector's float elements.
pub fn format_of(ty: &Type) -> Option<Format> {
    ty.float_kind().map(|kind| match kind {
        FloatKind::Half => Format::F16,
        FloatKind::BFloat => Format::BF16,
        FloatKind::Single => Format::F32,
        FloatKind::Double => Format::F64,
    })
}

/// Whether a scalar, or the element of a vector, takes two terms.
pub(crate) fn is_wide(ty: &Type) -> bool {
    matches!(ty.scalar(), Type::Int(65..=128) | Type::Ptr(8))
}

/// The types of the terms of one leaf.
pub(crate) fn limbs(leaf: Type) -> Vec<Type> {
    match is_wide(&leaf) {
        true => vec![Type::Int(64), Type::Int(leaf.bits() - 64)],
        false => vec![leaf],
    }
}

/// The type of each term of a value.
pub fn scalar_types(ty: &Type) -> Vec<Type> {
    let leaves = ty.leaves();
    match leaves.iter().any(is_wide) {
        true => leaves.into_iter().flat_map(limbs).collect(),
        false => leaves,
    }
}

/// The widths of a type's scalars, if terms can hold them.
pub(crate) fn leaf_widths(ty: &Type, line: u32) -> Result<Vec<u32>, Unsupported> {
    let width = |leaf: Type| match leaf.bits() {
        bits @ 1..=64 => Ok(bits),
        _ => Err(Unsupported::new(
            format!("the type `{leaf}`, which is wider than 128 bits"),
            line,
        )),
    };
    scalar_types(ty).into_iter().map(width).collect()
}

pub(crate) fn rounding_of(direction: negzero_ir::Rounding) -> Rounding {
    match direction {
        negzero_ir::Rounding::NearestEven => Rounding::NearestEven,
        negzero_ir::Rounding::NearestAway => Rounding::NearestAway,
        negzero_ir::Rounding::Up => Rounding::Up,
        negzero_ir::Rounding::Down => Rounding::Down,
        negzero_ir::Rounding::TowardZero => Rounding::TowardZero,
    }
}
