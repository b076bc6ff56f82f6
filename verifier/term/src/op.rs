//! The operations of the term language. [`crate::scalar`] defines what each one computes.
//!
//! The set is kept small, because every evaluator and every solver encoding must implement all of
//! it. Everything else is built from these by the constructors of the graph.

use crate::{Dot, Format, Rounding};

/// Names an [`Unknown`](crate::Unknown) of a [`Graph`](crate::Graph).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct UnknownId(pub(crate) u32);

impl UnknownId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An operation. Integer operations mean what they do in SMT-LIB, for shifts past the width and
/// division by zero too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Const(u64),
    /// An unknown value, or with operands an unknown function of them.
    Unknown(UnknownId),
    Not,
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    UDiv,
    URem,
    /// Whether the sum of two unsigned values wraps.
    Carry,
    Shl,
    LShr,
    AShr,
    LeadingZeros,
    /// The bits from `low` upward, as many as the node is wide.
    Extract {
        low: u32,
    },
    /// The first operand above the second.
    Concat,
    SignExtend,
    Eq,
    Ult,
    Slt,
    /// Condition, value if it is set, value if it is clear.
    Ite,
    Is(Class, Format),
    /// Ordered comparison: false if either operand is a NaN.
    FloatLess(Format),
    FloatEqual(Format),
    /// The first operand, unless it is a NaN. Then the second, with its exponent bits set, and
    /// its quiet bit set if it has no fraction: always a NaN.
    WithNan(Format),
    /// A float of the given format as an integer of the node's width: truncated and saturated,
    /// and 0 for a NaN.
    ToInt {
        format: Format,
        signed: bool,
    },
    /// An operation that is rounded once to the given format.
    Float(FloatOp, Format, Rounding),
    /// A function of an f64, as the `libm` crate computes it. Solvers know nothing about it.
    Elementary(Elementary),
    /// A step of a dot product. Solvers know nothing about it either.
    Dot(Dot),
}

/// A class of float values, of either sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Nan,
    Infinite,
    Zero,
    Denormal,
}

/// An operation with a float result. Float operands have the result's format unless stated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Mul,
    Fma,
    /// `(a * b + c) * 2^n`, for a signed 32-bit `n`.
    ScaledFma,
    Div,
    Sqrt,
    /// C's `fmod`, which is exact.
    Rem,
    /// Round to a whole number, in the node's direction.
    Integral,
    /// `a * 2^n`, for a signed 32-bit `n`.
    Scale,
    Convert {
        from: Format,
    },
    FromInt {
        signed: bool,
    },
}

/// A transcendental function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Elementary {
    Exp,
    Exp2,
    Exp10,
    Log,
    Log2,
    Log10,
    Sin,
    Cos,
    /// The sine of an angle in whole turns.
    SinTurns,
    CosTurns,
}

impl Op {
    /// Whether the first two operands can change places. For a float operation this is a lemma of
    /// the prover, whose proof is too long for an f64 multiplier in each rounding direction.
    pub fn commutes(self) -> bool {
        use FloatOp::{Add, Fma, Mul};
        matches!(
            self,
            Op::And
                | Op::Or
                | Op::Xor
                | Op::Add
                | Op::Mul
                | Op::Carry
                | Op::Eq
                | Op::FloatEqual(_)
                | Op::Float(Add, ..)
                | Op::Float(Mul | Fma, Format::F16 | Format::BF16 | Format::F32, _)
                | Op::Float(Mul | Fma, Format::F64, Rounding::NearestEven)
        )
    }
}
