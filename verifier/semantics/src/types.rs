//! IR types as the widths and formats of terms.
//!
//! A value of any type is a list of scalars, its leaves. Each leaf is one term, so it has at most
//! 64 bits.

use negzero_ir::{FloatKind, Type};
use negzero_term::Format;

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

/// The widths of a type's scalars, if terms can hold them.
pub(crate) fn leaf_widths(ty: &Type, line: u32) -> Result<Vec<u32>, Unsupported> {
    let width = |leaf: Type| match leaf.bits() {
        bits @ 1..=64 => Ok(bits),
        _ => Err(Unsupported::new(
            format!("the type `{leaf}`, which is wider than 64 bits"),
            line,
        )),
    };
    ty.leaves().into_iter().map(width).collect()
}
