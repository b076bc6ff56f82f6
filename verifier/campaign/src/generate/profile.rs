//! What each compiler can take.

use negzero_ir::{
    BinaryOp, CallingConv, CastOp, FloatKind, Function, Instruction, InstructionKind, Intrinsic,
    Type,
};
use serde::{Deserialize, Serialize};

/// A compiler that cases are made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Compiler {
    /// The built-in compiler: straight-line code, in functions and kernels.
    BuiltIn,
    /// `llc` of this major version.
    Llvm(u32),
}

/// The part of the table that is generated. It leaves out the operations and types that the
/// compiler is known to refuse or crash on, and never what it is known to get wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    /// The compiler.
    pub compiler: Compiler,
    /// Whether every target is gfx9 or later, and so has the amdgcn intrinsics on `half`.
    pub gfx9_or_later: bool,
    /// Whether `llc` runs with `-global-isel`.
    pub global_isel: bool,
    /// Whether the triple takes the graphics calling conventions, as amdhsa does not.
    pub graphics: bool,
}

impl Profile {
    /// The whole table.
    pub const EVERYTHING: Self = Self {
        compiler: Compiler::Llvm(u32::MAX),
        gfx9_or_later: true,
        global_isel: false,
        graphics: true,
    };

    /// What the built-in compiler takes on every target.
    pub const BUILT_IN: Self = Self {
        compiler: Compiler::BuiltIn,
        gfx9_or_later: false,
        global_isel: false,
        graphics: false,
    };

    /// What this major version of `llc` takes on every target.
    pub fn llvm(version: u32) -> Self {
        Self {
            compiler: Compiler::Llvm(version),
            gfx9_or_later: false,
            global_isel: false,
            graphics: false,
        }
    }

    fn since(self, version: u32) -> bool {
        !matches!(self.compiler, Compiler::Llvm(own) if own < version)
    }

    pub(super) fn has_format(self, kind: FloatKind) -> bool {
        kind != FloatKind::BFloat || self.since(16) && !(self.global_isel && self.since(20))
    }

    pub(super) fn has_nofpclass(self) -> bool {
        self.since(17)
    }

    pub(super) fn has_nneg(self) -> bool {
        self.since(19)
    }

    pub(super) fn has_attribute_value(self, value: &str) -> bool {
        !value.contains("dynamic") || self.since(17)
    }

    pub(super) fn has_convention(self, convention: CallingConv) -> bool {
        match convention {
            CallingConv::Default | CallingConv::Kernel => true,
            _ if self.compiler == Compiler::BuiltIn => false,
            CallingConv::Fast => true,
            _ => self.graphics,
        }
    }

    /// Whether a shader may return this scalar. Integers and doubles go in scalar registers,
    /// and older versions cannot move a divergent value there.
    pub(super) fn shader_returns(self, ty: &Type) -> bool {
        [Type::F32, Type::F16].contains(ty) || [Type::I32, Type::F64].contains(ty) && self.since(22)
    }

    pub(super) fn allows_flags(self, function: &Function, instruction: &Instruction) -> bool {
        let is_cast = matches!(instruction.kind, InstructionKind::Cast { .. });
        function.allows_fast_math(instruction) && (!is_cast || self.since(20))
    }

    /// How many of a function's instructions are outside the profile.
    pub(super) fn refusals(self, function: &Function) -> usize {
        function
            .instructions()
            .filter(|instruction| !self.admits(function, instruction))
            .count()
    }

    fn admits(self, function: &Function, instruction: &Instruction) -> bool {
        let result = function.result_type(instruction);
        let operand = instruction
            .kind
            .operands()
            .last()
            .map(|last| function.operand_type(last));
        let built_in = self.compiler == Compiler::BuiltIn;
        let has_bfloat = [Some(result), operand.as_ref()]
            .into_iter()
            .flatten()
            .any(|ty| *ty.scalar() == Type::BF16);
        match &instruction.kind {
            _ if has_bfloat && !self.has_format(FloatKind::BFloat) => false,
            InstructionKind::Cast { .. } if has_bfloat && self.global_isel => false,
            InstructionKind::Phi(_)
            | InstructionKind::Binary {
                op: BinaryOp::FRem, ..
            } => !built_in,
            InstructionKind::Cast {
                op: CastOp::SiToFp | CastOp::UiToFp,
                ..
            } if has_bfloat => self.since(18),
            InstructionKind::Call {
                intrinsic, args, ..
            } => {
                let first = args
                    .first()
                    .map_or(Type::Void, |first| function.operand_type(first));
                let last = operand.unwrap_or(Type::Void);
                self.has_intrinsic(*intrinsic, [&first, &last, result])
            }
            _ => true,
        }
    }

    /// Whether the compiler takes an intrinsic whose first argument, last argument and result
    /// have these types.
    fn has_intrinsic(self, intrinsic: Intrinsic, [first, last, result]: [&Type; 3]) -> bool {
        use Intrinsic::*;
        let llvm = self.compiler != Compiler::BuiltIn;
        let (is_double, is_bfloat) = (*first.scalar() == Type::F64, *first.scalar() == Type::BF16);
        // The hardware's own operations take scalars of the formats that it has.
        let native = *first == Type::F32 || *first == Type::F16 && self.gfx9_or_later;
        let native_or_double = native || *first == Type::F64;
        let in_format = !is_bfloat || self.since(18) || intrinsic == Fabs;
        in_format
            && match intrinsic {
                FpToSiSat | FpToUiSat | NearbyInt if self.global_isel => false,
                Minimum | Maximum | MinimumNum | MaximumNum | ReduceFMinimum | ReduceFMaximum
                    if self.global_isel =>
                {
                    self.since(22)
                }
                Minimum | Maximum => self.since(19),
                MinimumNum | MaximumNum => self.since(20),
                Ldexp => self.since(17) && (last.scalar().bits() == 32 || !is_bfloat),
                Frexp => self.since(17) && first.lanes() != 3,
                RoundEven | NearbyInt => self.since(17) || *first == Type::F32,
                ArithmeticFence => *first == Type::F32 || *first == Type::F64,
                IsFpClass => self.since(16),
                Sin | Cos | Exp2 | Log2 => !is_double,
                Exp | Log | Log10 => llvm && !is_double,
                Exp10 => llvm && !is_double && self.since(18),
                LRound | LRint => self.since(20) && result.scalar().bits() >= 32 && !is_bfloat,
                FpTruncRound(_) => llvm && self.since(20) && self.gfx9_or_later && native,
                ReduceFAdd | ReduceFMul | ReduceFMin | ReduceFMax => llvm,
                ReduceFMinimum | ReduceFMaximum => llvm && self.since(19),
                AmdFract | AmdRcp | AmdRsq | AmdSqrt | AmdClass | AmdFrexpMant => native_or_double,
                AmdFrexpExp => {
                    llvm && native_or_double && (*first == Type::F16) == (*result == Type::I16)
                }
                AmdSin | AmdCos | AmdFmed3 => native,
                AmdExp2 | AmdLog => native && self.since(17),
                AmdFmulLegacy => *first == Type::F32,
                AmdCvtPkrtz => llvm,
                _ => true,
            }
    }
}
