//! LLVM IR and MIR for negzero: data, readers and printers.

mod attributes;
mod builder;
mod constant;
mod function;
mod instruction;
mod intrinsic;
mod keyword;
mod options;
mod types;

pub use attributes::{
    CallingConv, Denormal, DenormalMode, FpClass, FunctionAttrs, IntRange, ValueAttrs,
};
pub use builder::FunctionBuilder;
pub use constant::Constant;
pub use function::{
    Block, BlockId, Definition, Function, Module, Param, Unsupported, Value, ValueId,
};
pub use instruction::{
    BinaryOp, CastOp, FastMath, FloatPredicate, Instruction, InstructionKind, IntFlags,
    IntPredicate, Operand, Terminator,
};
pub use intrinsic::{Intrinsic, Rounding};
pub use options::{FpContract, OptionError, Options};
pub use types::{FloatKind, Type, pointer_bits};
