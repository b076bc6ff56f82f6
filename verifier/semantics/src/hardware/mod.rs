//! Operations that the `llvm.amdgcn` intrinsics share with the instructions they stand for.
//!
//! Both sides call the same function here, so an intrinsic and its instruction become the same
//! term, and a proof need not look inside it. Each function gives only the number: the bits of a
//! NaN result are unspecified, and flushing by MODE is left to the caller.

pub mod approximate;
mod atomic;
mod buffer;
pub(crate) mod conversion;
pub(crate) mod copy;
mod division;
pub(crate) mod dot;
mod fields;
mod float;
mod interpolation;
pub(crate) mod matrices;
pub(crate) mod matrix;
pub(crate) mod mode;
pub(crate) mod narrow;
mod permute;
pub(crate) mod texel;

pub(crate) use atomic::integer_update;
pub(crate) use buffer::{BufferOperands, UNSETTLED_BUFFER};
pub use division::{div_fixup, div_fmas, div_scale};
pub use fields::{bfe, bit_field, perm};
pub(crate) use float::med3_outside_ieee_mode;
pub use float::{
    Extreme, MedianRules, approximation, extreme, first_match, fract, frexp_exp, frexp_mant, med3,
    mul_legacy, trigonometric,
};
pub use interpolation::Attribute;
pub(crate) use permute::{Controls, Fetch, Permuter, lower_lanes};
