//! The formats at which each lemma has a finished proof.
//!
//! The rewrites ask here before they apply a lemma, and `lemmas` proves each one at exactly these
//! formats. At any other format the operation is left as it is.

use negzero_term::FloatOp;
use negzero_term::Format::{self, BF16, F16, F32, F64};

#[derive(Clone, Copy)]
pub struct Formats(pub &'static [Format]);

impl Formats {
    pub fn holds_at(self, format: Format) -> bool {
        self.0.contains(&format)
    }
}

pub const COMMUTATIVE: Formats = Formats(&Format::ALL);
/// The rewrites that only select and move bits. They do not ask, so this must be every format.
pub const STRUCTURE: Formats = Formats(&Format::ALL);
pub const BFLOAT_BITS: Formats = Formats(&[BF16]);
/// Only [`POWER_OF_TWO`] and [`WIDENING`] look into a selected operand.
pub const SELECTED_OPERAND: Formats = POWER_OF_TWO;
pub const COMPARISON: Formats = Formats(&Format::ALL);
pub const SUM: Formats = Formats(&Format::ALL);
pub const PRODUCT: Formats = Formats(&Format::ALL);
pub const QUOTIENT: Formats = Formats(&[F16, F32, F64]);
pub const FUSED: Formats = Formats(&Format::ALL);
pub const UNARY: Formats = Formats(&Format::ALL);
pub const ROUND: Formats = Formats(&[F32, F64]);
pub const POWER_OF_TWO: Formats = Formats(&[F16, F32, F64]);
pub const ZERO: Formats = Formats(&[F16, F32, F64]);
pub const PLAIN_FUSED: Formats = Formats(&[F16, BF16, F32]);
pub const WIDENING: Formats = Formats(&[F16]);
pub const THROUGH_SINGLE: Formats = Formats(&[F16, BF16]);
pub const QUOTIENT_THROUGH_SINGLE: Formats = Formats(&[F16, BF16]);
pub const EXACT_PRODUCT: Formats = Formats(&[F16]);
pub const SCALED_SUM: Formats = Formats(&[F16]);
pub const SPECIAL_CASES: Formats = Formats(&Format::ALL);
pub const CONVERSION_CIRCUIT: Formats = Formats(&Format::ALL);
pub const SUM_CIRCUIT: Formats = Formats(&Format::ALL);
pub const PRODUCT_CIRCUIT: Formats = Formats(&[F16, BF16, F32]);

/// The factors that [`EXACT_PRODUCT`] covers: the hardware's inline constants, a sweep each.
pub const EXACT_FACTORS: [f64; 3] = [0.5, 2.0, 4.0];

/// The lemma by which a 16-bit `op` may go by way of f32.
pub fn through_single(op: FloatOp) -> Formats {
    match op {
        FloatOp::Div => QUOTIENT_THROUGH_SINGLE,
        _ => THROUGH_SINGLE,
    }
}
