//! LLVM IR and MIR for negzero: data, readers and printers.

mod atomic;
mod attributes;
mod buffer;
mod builder;
mod constant;
mod constrained;
mod dialect;
mod dominators;
mod function;
mod inert;
mod instruction;
mod intrinsic;
mod keyword;
pub mod limits;
pub mod mir;
mod options;
mod print;
mod promises;
mod read;
mod signature;
mod symbol;
mod types;
mod verify;

pub use atomic::{Atomic, AtomicAccess, AtomicOp, Ordering};
pub use attributes::{
    CallingConv, Denormal, DenormalMode, FpClass, FunctionAttrs, IntRange, ValueAttrs,
};
pub use buffer::BufferAccess;
pub use builder::FunctionBuilder;
pub use constant::Constant;
pub use constrained::{Constrained, ConstrainedOp, Exceptions};
pub use dialect::{as_read_by, print_module_for};
pub use function::{
    Block, BlockId, Definition, Function, Module, Param, Unsupported, Value, ValueId,
};
pub use instruction::{
    BinaryOp, CastOp, FastMath, FloatPredicate, Instruction, InstructionKind, IntFlags,
    IntPredicate, Operand, Terminator,
};
pub use intrinsic::{ArbitraryFormat, Intrinsic, Rounding};
pub use options::{FpContract, OptionError, Options};
pub use print::{Printer, print_module};
pub use promises::{MemoryEffects, Permission, Promises};
pub use read::{ParseError, keep_functions, parse_module, salvage_module};
pub use symbol::{Callee, FunctionCall, Global};
pub use types::{FloatKind, Type, pointer_bits};
pub use verify::Invalid;
