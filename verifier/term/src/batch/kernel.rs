//! The operations that a program can apply to whole columns.

use crate::{Format, Op, Rounding, UnknownId};

#[derive(Clone, Copy, Debug)]
pub(super) enum Kernel {
    Integer(IntegerKernel),
    Float(FloatKernel),
    Unknown {
        id: UnknownId,
        width: u32,
    },
    /// [`crate::scalar::apply`], lane by lane.
    Scalar {
        op: Op,
        width: u32,
        first_width: u32,
    },
}

/// Bits of an operand on their way to the result: `operand >> right << left & mask`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Field {
    pub right: u8,
    pub left: u8,
    pub mask: u64,
}

/// A number in a variant is the width of the first operand.
#[derive(Clone, Copy, Debug)]
pub(super) enum IntegerKernel {
    /// The field, with some bits of the result flipped.
    Move(Field, u64),
    /// The field of the first operand, xor the second.
    Merge(Field),
    SignExtend {
        from: u32,
        to: u32,
    },
    And,
    Or,
    Xor,
    Add(u32),
    Sub(u32),
    Mul(u32),
    Carry(u32),
    Shl(u32),
    LShr(u32),
    AShr(u32),
    LeadingZeros(u32),
    Eq,
    Ult,
    Slt(u32),
    Ite,
    /// Whether a float's magnitude is from `lowest` to `highest`.
    Within {
        lowest: u64,
        highest: u64,
    },
    FloatLess(Format),
    FloatEqual(Format),
    WithNan(Format),
}

/// Rounds to nearest even unless it says otherwise.
#[derive(Clone, Copy, Debug)]
pub(super) enum FloatKernel {
    /// In f32 or in f64, by the size of the result.
    Native(Native),
    /// In f16, by way of f32.
    HalfSum,
    HalfProduct,
    /// From f16 to f32. Alone among the kernels, it may give any NaN.
    FromHalf,
    /// From f32, whose NaN must be canonical.
    ToHalf,
    /// From f32, whose NaN must be canonical.
    ToBrain,
    ToDouble,
    ToSingle,
    ToOddSingle,
    /// Three f32s to an f64 that is rounded to odd.
    OddFma,
    /// Scales an f64 that is near the range of f32, exactly where that range can tell.
    Scale,
    /// Scales an f64 of any size.
    FullScale,
    /// From an integer of up to 32 bits in a 32-bit lane to f64, which is exact.
    FromShortInt {
        signed: bool,
        width: u32,
    },
    /// From an integer in a 64-bit lane to f64.
    FromLongInt {
        signed: bool,
        width: u32,
        odd: bool,
    },
    /// From f64 to an integer, in a lane of at least 32 bits.
    ToInt {
        signed: bool,
        width: u32,
    },
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Native {
    Canonical,
    Add,
    Mul,
    Div,
    Sqrt,
    Fma,
    Integral(Rounding),
}
