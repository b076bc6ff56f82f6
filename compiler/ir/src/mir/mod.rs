//! Machine IR: data, a reader, and the translation of generic MIR to IR.
//!
//! Generic and selected instructions are read alike, into plain data. Only [`to_ir`] gives
//! them a meaning.

mod body;
mod file;
mod integers;
mod operations;
mod register;
mod translate;
mod whole;

use std::collections::BTreeMap;

pub use body::parse_body;
pub use file::{parse_file, salvage_file};
pub use register::Unit;
pub use translate::{Output, Side, Translation, to_ir};
pub use whole::{Appended, Entry, append};

use crate::{
    Constant, Denormal, DenormalMode, FastMath, FloatPredicate, FunctionAttrs, IntFlags,
    IntPredicate, Type,
};

/// One machine function.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    /// The name.
    pub name: String,
    /// The line of `name:`, from 1.
    pub line: u32,
    /// The `mode:` of `machineFunctionInfo`.
    pub mode: Mode,
    /// The attributes of the IR function of the same name, if the file has one.
    pub attrs: FunctionAttrs,
    /// The code.
    pub body: Body,
}

/// The MODE register on entry. A denormal field is true where denormals are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode {
    /// `ieee`
    pub ieee: bool,
    /// `dx10-clamp`
    pub dx10_clamp: bool,
    /// `fp32-input-denormals`
    pub f32_input_denormals: bool,
    /// `fp32-output-denormals`
    pub f32_output_denormals: bool,
    /// `fp64-fp16-input-denormals`
    pub f64_f16_input_denormals: bool,
    /// `fp64-fp16-output-denormals`
    pub f64_f16_output_denormals: bool,
}

impl Default for Mode {
    fn default() -> Self {
        Self {
            ieee: true,
            dx10_clamp: true,
            f32_input_denormals: true,
            f32_output_denormals: true,
            f64_f16_input_denormals: true,
            f64_f16_output_denormals: true,
        }
    }
}

impl Function {
    /// The IR function's attributes, with MODE written into them.
    fn effective_attrs(&self) -> FunctionAttrs {
        let (mut attrs, mode) = (self.attrs.clone(), self.mode);
        // These speak of the IR function's values and accesses, which are not the machine function's.
        attrs.plain.retain(|word| word == "null_pointer_is_valid");
        attrs
            .strings
            .retain(|key, _| !key.starts_with(crate::promises::PROMISES));
        attrs.set(FunctionAttrs::IEEE, mode.ieee);
        attrs.set(FunctionAttrs::DX10_CLAMP, mode.dx10_clamp);
        // Passes consult both, so flushing is allowed where either asks for it.
        let merged = |kind, keeps_output, keeps_input| {
            let declared = self.attrs.denormal_mode(kind);
            let pick = |keeps, declared| {
                if keeps {
                    declared
                } else {
                    Denormal::PreserveSign
                }
            };
            DenormalMode {
                output: pick(keeps_output, declared.output),
                input: pick(keeps_input, declared.input),
            }
        };
        let wide = merged(
            crate::FloatKind::Double,
            mode.f64_f16_output_denormals,
            mode.f64_f16_input_denormals,
        );
        let single = merged(
            crate::FloatKind::Single,
            mode.f32_output_denormals,
            mode.f32_input_denormals,
        );
        attrs.set(FunctionAttrs::DENORMAL, wide);
        attrs.set(FunctionAttrs::DENORMAL_F32, single);
        attrs
    }
}

/// The blocks of a function, and what is known of its virtual registers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body {
    /// The blocks, entry first.
    pub blocks: Vec<Block>,
    /// The virtual registers, by name without `%`.
    pub registers: BTreeMap<String, VirtualRegister>,
}

impl Body {
    /// The instructions of every block.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.instructions)
    }

    /// The physical registers that are explicit operands before they are written, sorted.
    pub fn inputs(&self) -> Vec<Unit> {
        let units = |register: &Register| register.units().unwrap_or_default();
        let (mut inputs, mut written) = (Vec::new(), std::collections::BTreeSet::new());
        for instruction in self.instructions() {
            let read = instruction
                .operands
                .iter()
                .filter_map(Operand::as_register)
                .flat_map(units);
            inputs.extend(read.filter(|unit| !written.contains(unit)));
            written.extend(instruction.defs.iter().flat_map(units));
        }
        inputs.sort();
        inputs.dedup();
        inputs
    }
}

/// What the text says of a virtual register, at any of its mentions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VirtualRegister {
    /// Its class, such as `vgpr_32`, or its bank, such as `vgpr`.
    pub class: Option<String>,
    /// Its low-level type. `s32` is held as `i32`.
    pub ty: Option<Type>,
}

/// A basic block.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    /// The number in `bb.N`.
    pub number: u32,
    /// The physical registers of `liveins:`.
    pub live_ins: Vec<Register>,
    /// The instructions, without those for debuggers.
    pub instructions: Vec<Instruction>,
}

/// An instruction.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instruction {
    /// The registers before `=`.
    pub defs: Vec<Register>,
    /// The opcode, such as `G_FADD` or `V_ADD_F32_e64`.
    pub opcode: String,
    /// Its fast-math flags.
    pub fast_math: FastMath,
    /// `nuw`, `exact` and the like.
    pub int_flags: IntFlags,
    /// The explicit operands.
    pub operands: Vec<Operand>,
    /// The `implicit` operands.
    pub implicit_uses: Vec<Register>,
    /// The `implicit-def` operands.
    pub implicit_defs: Vec<Register>,
    /// The line as written, with any memory operands, without comments.
    pub text: String,
    /// Its line, from 1.
    pub line: u32,
}

/// A register operand.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    /// The name without `$` or `%`, such as `vgpr0_vgpr1`, `3` or `COPY1`.
    pub name: String,
    /// Whether it is written with `$`.
    pub is_physical: bool,
    /// The subregister index, such as `sub0` or `lo16`.
    pub subregister: Option<String>,
    /// Whether it has the flag `undef`: what it held before does not matter.
    pub is_undef: bool,
}

/// An explicit operand.
#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    /// A register.
    Register(Register),
    /// A bare number.
    Immediate(i64),
    /// A typed number, such as `i32 16` or `half 0xH3118`.
    Constant(Constant),
    /// `intrinsic(@name)`, without `@`.
    Intrinsic(String),
    /// `intpred(...)`
    IntPredicate(IntPredicate),
    /// `floatpred(...)`
    FloatPredicate(FloatPredicate),
    /// `%subreg.name`
    SubregisterIndex(String),
    /// `%bb.N`
    Block(u32),
    /// `shufflemask(...)`. `None` is an undefined lane.
    ShuffleMask(Vec<Option<u32>>),
    /// Anything else, as written.
    Other(String),
}

impl Operand {
    /// The register, if this is one.
    pub fn as_register(&self) -> Option<&Register> {
        match self {
            Self::Register(register) => Some(register),
            _ => None,
        }
    }
}
