//! AMDGPU targets, calling conventions and assembly syntax.
//!
//! This is all that the built-in compiler and the verifier share about the machine. What an
//! instruction computes is deliberately not here.

pub mod asm;
pub mod convention;
pub mod selected;
pub mod target;

pub use asm::{
    Encoding, Half, Instruction, Item, ItemKind, Listing, Modifier, ModifierValue, Operand,
    OperandKind, Program, Register, RegisterFile, SpecialRegister,
};
pub use convention::{Abi, Layout, Selector};
pub use target::{Feature, Generation, Os, Processor, Target, TargetError};
