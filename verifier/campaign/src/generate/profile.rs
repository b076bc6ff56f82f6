//! What each compiler can take.

use negzero_ir::{
    BinaryOp, CallingConv, CastOp, ConstrainedOp, Denormal, FloatKind, Function, Instruction,
    InstructionKind, Intrinsic, Type,
};
use negzero_isa::Generation::{self, Gfx6, Gfx8, Gfx9, Gfx10, Gfx11, Gfx12};

/// A compiler that cases are made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiler {
    /// The built-in compiler: straight-line code, in functions and kernels.
    BuiltIn,
    /// `llc` of this major version.
    Llvm(u32),
}

/// The part of the table that is generated. It leaves out the operations and types that the
/// compiler is known to refuse or crash on, and never what it is known to get wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Profile {
    /// The compiler.
    pub compiler: Compiler,
    /// The oldest target generation. Operations that came later are left out.
    pub oldest: Generation,
    /// The newest target generation. Operations that it has dropped are left out.
    pub newest: Generation,
    /// Whether `llc` runs with `-global-isel`.
    pub global_isel: bool,
    /// Whether the triple takes the graphics calling conventions, as amdhsa does not.
    pub graphics: bool,
}

impl Profile {
    /// The whole table, which no one target takes.
    pub const EVERYTHING: Self = Self {
        compiler: Compiler::Llvm(u32::MAX),
        oldest: Gfx12,
        newest: Gfx6,
        global_isel: false,
        graphics: true,
    };

    /// What the built-in compiler takes on every target.
    pub const BUILT_IN: Self = Self {
        compiler: Compiler::BuiltIn,
        oldest: Gfx6,
        newest: Gfx12,
        global_isel: false,
        graphics: false,
    };

    /// What this major version of `llc` takes on every target.
    pub fn llvm(version: u32) -> Self {
        Self {
            compiler: Compiler::Llvm(version),
            oldest: Gfx6,
            newest: Gfx12,
            global_isel: false,
            graphics: false,
        }
    }

    pub(super) fn since(self, version: u32) -> bool {
        !matches!(self.compiler, Compiler::Llvm(own) if own < version)
    }

    pub(super) fn has_format(self, kind: FloatKind) -> bool {
        kind != FloatKind::BFloat || self.since(16) && !(self.global_isel && self.since(20))
    }

    /// Whether it has constrained intrinsics and `llvm.set.rounding`.
    pub(super) fn has_strict_fp(self) -> bool {
        self.compiler != Compiler::BuiltIn && self.since(19)
    }

    pub(super) fn has_nofpclass(self) -> bool {
        self.since(17)
    }

    /// Whether all of the flags on integer instructions, and `range`, can be read.
    pub(super) fn has_integer_facts(self) -> bool {
        self.since(20)
    }

    /// Whether it has, or upgrades, an intrinsic that later versions lack.
    fn until(self, version: u32) -> bool {
        matches!(self.compiler, Compiler::Llvm(own) if own <= version || own == u32::MAX)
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

    /// Whether it has a function's convention and all of its instructions.
    pub(crate) fn takes(self, function: &Function) -> bool {
        self.has_convention(function.calling_conv) && self.refusals(function) == 0
    }

    /// How many of a function's instructions are outside the profile.
    pub(super) fn refusals(self, function: &Function) -> usize {
        function
            .instructions()
            .filter(|instruction| !self.admits(function, instruction))
            .count()
    }

    fn admits(self, function: &Function, instruction: &Instruction) -> bool {
        use BinaryOp::{FRem, SDiv, SRem, UDiv, URem};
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
            | InstructionKind::Atomic { .. }
            | InstructionKind::Alloca { .. }
            | InstructionKind::Binary { op: FRem, .. } => !built_in,
            // A wider division is a loop.
            InstructionKind::Binary {
                op: UDiv | SDiv | URem | SRem,
                ..
            } => !built_in && result.scalar().bits() <= 32,
            InstructionKind::Cast {
                op: CastOp::SiToFp | CastOp::UiToFp,
                ..
            } if has_bfloat => self.since(18),
            InstructionKind::Call {
                intrinsic: Intrinsic::Canonicalize,
                ..
            } if built_in => {
                let mode = result
                    .float_kind()
                    .map(|kind| function.attrs.denormal_mode(kind));
                mode.is_none_or(|it| {
                    it.input != Denormal::Dynamic && it.output != Denormal::Dynamic
                })
            }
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

    fn has_constrained(self, op: ConstrainedOp, first: &Type, result: &Type) -> bool {
        use ConstrainedOp::*;
        let is_native = |ty: &Type| match *ty.scalar() {
            Type::F16 => self.oldest >= Gfx8,
            Type::F32 | Type::F64 | Type::I32 => true,
            _ => false,
        };
        let is_scalar = first.scalar() == first;
        is_native(first)
            && is_native(result)
            && match op {
                FAdd | FSub | FMul | Fma => true,
                Ldexp => *first == Type::F32,
                _ if self.global_isel => false,
                FMulAdd => true,
                Floor | Ceil | Trunc | RoundEven => {
                    is_scalar && (self.oldest > Gfx6 || *first != Type::F64)
                }
                FpTrunc | FpExt => is_scalar && [first, result].contains(&&Type::F32),
                SiToFp | UiToFp => *first == Type::I32 && *result == Type::F32,
                Sqrt | Exp2 | Log2 => *first == Type::F16,
                _ => false,
            }
    }

    /// Whether the compiler takes an intrinsic whose first argument, last argument and result
    /// have these types.
    fn has_intrinsic(self, intrinsic: Intrinsic, [first, last, result]: [&Type; 3]) -> bool {
        use Intrinsic::*;
        let llvm = self.compiler != Compiler::BuiltIn;
        let (is_double, is_bfloat) = (*first.scalar() == Type::F64, *first.scalar() == Type::BF16);
        // The hardware's own operations take scalars of the formats that it has.
        let native = *first == Type::F32 || *first == Type::F16 && self.oldest >= Gfx9;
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
                Pow => llvm && (*first == Type::F32 || *first == Type::F16),
                LRound | LRint => self.since(20) && result.scalar().bits() >= 32 && !is_bfloat,
                LlRound | LlRint => {
                    llvm && self.since(20) && result.scalar().bits() == 64 && !is_bfloat
                }
                ConvertToFp16 => self.until(22) && !self.global_isel && *first == Type::F32,
                ConvertFromFp16 => self.until(22) && !self.global_isel,
                Bswap => llvm && first.scalar().bits() >= 16,
                Ctlz | Cttz | Ctpop | BitReverse | Fshl | Fshr | SAddSat | UAddSat | SSubSat
                | USubSat | Assume => llvm,
                ReadFirstLane => llvm && self.since(19) && [Type::F32, Type::I32].contains(first),
                // A mask of 64 bits fits either size of wave, but not in older versions.
                Ballot => llvm && (self.newest <= Gfx9 || self.since(19)),
                AmdFcmp | AmdIcmp => {
                    llvm && (self.newest <= Gfx9 || self.since(19) && !self.global_isel)
                }
                UpdateDpp | DsBpermute | DsPermute => llvm && self.oldest >= Gfx8,
                // Through LLVM 18 these have other names, without a type.
                ReadLane => llvm && self.since(19),
                Permlane16 | PermlaneX16 => llvm && self.since(19) && self.oldest >= Gfx10,
                MovDpp8 => llvm && self.oldest >= Gfx10,
                WaveUMin | WaveUMax => llvm && self.since(17),
                WaveSMin | WaveSMax | WaveAdd | WaveSub | WaveAnd | WaveOr | WaveXor => {
                    llvm && self.since(22)
                }
                AmdUbfe | AmdSbfe => llvm && *first == Type::I32,
                AmdPerm => llvm && self.oldest >= Gfx8,
                // Before gfx8 it is an instruction that the emulator lacks.
                AmdRsqClamp => {
                    llvm && self.oldest >= Gfx8 && [Type::F32, Type::F64].contains(first)
                }
                AmdDivScale | AmdDivFmas => llvm && [Type::F32, Type::F64].contains(first),
                AmdDivFixup => llvm && native_or_double,
                AmdLdexp => self.until(18) && native_or_double,
                AmdFmaLegacy => llvm && self.oldest >= Gfx11,
                AmdFmadFtz => llvm && self.newest <= Gfx8 && *first == Type::F32,
                FpTruncRound(_) => llvm && self.since(20) && self.oldest >= Gfx9 && native,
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
                SetRounding | GetRounding | GetFpMode => !self.global_isel,
                Constrained(it) => self.has_constrained(it.op, first, result),
                _ => true,
            }
    }
}
