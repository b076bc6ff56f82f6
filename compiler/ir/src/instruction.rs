//! Instructions and their operands.

use std::sync::Arc;

use crate::keyword::keyword_enum;
use crate::{
    Atomic, BlockId, Constant, FunctionCall, Global, Intrinsic, Type, ValueAttrs, ValueId,
};

/// What an instruction reads.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A parameter or an instruction's result.
    Value(ValueId),
    /// A constant.
    Constant(Constant),
}

impl Operand {
    /// The value, unless this is a constant.
    pub fn as_value(&self) -> Option<ValueId> {
        match self {
            Self::Value(id) => Some(*id),
            Self::Constant(_) => None,
        }
    }

    /// The constant, if this is one.
    pub fn as_constant(&self) -> Option<&Constant> {
        match self {
            Self::Value(_) => None,
            Self::Constant(constant) => Some(constant),
        }
    }
}

impl From<ValueId> for Operand {
    fn from(id: ValueId) -> Self {
        Self::Value(id)
    }
}

impl From<Constant> for Operand {
    fn from(constant: Constant) -> Self {
        Self::Constant(constant)
    }
}

impl From<&Operand> for Operand {
    fn from(operand: &Operand) -> Self {
        operand.clone()
    }
}

bitflags::bitflags! {
    /// Fast-math flags. `fast` is all of them.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct FastMath: u8 {
        const REASSOC = 1;
        const NNAN = 2;
        const NINF = 4;
        const NSZ = 8;
        const ARCP = 16;
        const CONTRACT = 32;
        const AFN = 64;
    }

    /// The flags that make an integer or pointer operation poison on some operands.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct IntFlags: u8 {
        /// On `getelementptr`.
        const INBOUNDS = 1;
        /// On `getelementptr`.
        const NUSW = 2;
        /// On `add`, `sub`, `mul`, `shl`, `trunc` and `getelementptr`.
        const NUW = 4;
        /// On `add`, `sub`, `mul`, `shl` and `trunc`.
        const NSW = 8;
        /// On `udiv`, `sdiv`, `lshr` and `ashr`.
        const EXACT = 16;
        /// On `or`.
        const DISJOINT = 32;
        /// On `zext` and `uitofp`.
        const NNEG = 64;
        /// On `icmp`.
        const SAMESIGN = 128;
    }
}

keyword_enum! {
    /// An operation on two operands of the result's type.
    BinaryOp {
        Add = "add", Sub = "sub", Mul = "mul",
        UDiv = "udiv", SDiv = "sdiv", URem = "urem", SRem = "srem",
        Shl = "shl", LShr = "lshr", AShr = "ashr",
        And = "and", Or = "or", Xor = "xor",
        FAdd = "fadd", FSub = "fsub", FMul = "fmul", FDiv = "fdiv", FRem = "frem",
    }
}

impl BinaryOp {
    /// Whether the operands are floats.
    pub fn is_float(self) -> bool {
        matches!(
            self,
            Self::FAdd | Self::FSub | Self::FMul | Self::FDiv | Self::FRem
        )
    }
}

keyword_enum! {
    /// A conversion to the result's type.
    CastOp {
        Trunc = "trunc", ZExt = "zext", SExt = "sext",
        FpTrunc = "fptrunc", FpExt = "fpext",
        FpToUi = "fptoui", FpToSi = "fptosi", UiToFp = "uitofp", SiToFp = "sitofp",
        PtrToInt = "ptrtoint", IntToPtr = "inttoptr",
        Bitcast = "bitcast", AddrSpaceCast = "addrspacecast",
    }
}

keyword_enum! {
    /// The condition of an `icmp`.
    IntPredicate {
        Eq = "eq", Ne = "ne",
        Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule",
        Sgt = "sgt", Sge = "sge", Slt = "slt", Sle = "sle",
    }
}

keyword_enum! {
    /// The condition of an `fcmp`. Cast to an integer, it is a mask of the outcomes for
    /// which it holds: 1 equal, 2 greater, 4 less, 8 unordered.
    FloatPredicate {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge",
        Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge",
        Ult = "ult", Ule = "ule", Une = "une", True = "true",
    }
}

/// What an instruction does. The result's type is in the function's table of values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum InstructionKind {
    /// Integer or float arithmetic.
    Binary {
        op: BinaryOp,
        lhs: Operand,
        rhs: Operand,
    },
    /// `fneg`
    FNeg(Operand),
    /// `icmp`, of integers or pointers.
    ICmp {
        predicate: IntPredicate,
        lhs: Operand,
        rhs: Operand,
    },
    /// `fcmp`
    FCmp {
        predicate: FloatPredicate,
        lhs: Operand,
        rhs: Operand,
    },
    /// `select`. The condition is an `i1`, or has one for each lane.
    Select {
        condition: Operand,
        if_true: Operand,
        if_false: Operand,
    },
    /// A conversion.
    Cast { op: CastOp, value: Operand },
    /// `extractelement`. An index past the end gives poison.
    ExtractElement { vector: Operand, index: Operand },
    /// `insertelement`. An index past the end gives poison.
    InsertElement {
        vector: Operand,
        element: Operand,
        index: Operand,
    },
    /// `shufflevector`. `None` in the mask is a poison lane.
    ShuffleVector {
        lhs: Operand,
        rhs: Operand,
        mask: Vec<Option<u32>>,
    },
    /// `extractvalue`; see [`Type::member_at`].
    ExtractValue {
        aggregate: Operand,
        indices: Vec<u32>,
    },
    /// `insertvalue`; see [`Type::member_at`].
    InsertValue {
        aggregate: Operand,
        element: Operand,
        indices: Vec<u32>,
    },
    /// `freeze`
    Freeze(Operand),
    /// `phi`: the value that comes from each predecessor.
    Phi(Vec<(Operand, BlockId)>),
    /// `load`. `attrs` holds `!range`, `!noundef` and the like.
    Load {
        pointer: Operand,
        align: u64,
        volatile: bool,
        invariant: bool,
        attrs: Box<ValueAttrs>,
    },
    /// `store`
    Store {
        value: Operand,
        pointer: Operand,
        align: u64,
        volatile: bool,
    },
    /// `getelementptr`. The first index steps over whole `element`s.
    GetElementPtr {
        element: Type,
        pointer: Operand,
        indices: Vec<Operand>,
    },
    /// `alloca` of one `ty`. A constant count is folded into an array type.
    Alloca { ty: Type, align: u64 },
    /// A call of a known intrinsic. The attributes are those of the call and of the
    /// declaration together; `arg_attrs` is as long as `args`.
    Call {
        intrinsic: Intrinsic,
        args: Vec<Operand>,
        arg_attrs: Vec<ValueAttrs>,
        return_attrs: Box<ValueAttrs>,
    },
    /// A call of inline assembly. Escapes in the strings are decoded.
    InlineAsm {
        template: String,
        constraints: String,
        side_effects: bool,
        args: Vec<Operand>,
    },
    /// Anything else, such as a call of an intrinsic that [`Intrinsic`] does not list. `what` names
    /// it, as in `call to @llvm.trap`.
    Opaque {
        what: String,
        operands: Vec<Operand>,
    },
    /// An atomic access or a fence. The pointer is the first operand.
    Atomic {
        atomic: Box<Atomic>,
        operands: Vec<Operand>,
    },
    /// A call of a function that is not an intrinsic.
    CallFunction {
        call: FunctionCall,
        operands: Vec<Operand>,
    },
    /// The address of a global, which the text writes in place of each use.
    Address(Arc<Global>),
}

/// One body for the shared and the mutable list of operands.
macro_rules! operands_of {
    ($kind:expr, $iter:ident) => {{
        use InstructionKind::*;
        match $kind {
            Alloca { .. } | Address(_) => vec![],
            FNeg(a) | Freeze(a) | Cast { value: a, .. } | Load { pointer: a, .. } => vec![a],
            ExtractValue { aggregate, .. } => vec![aggregate],
            Binary { lhs, rhs, .. } | ICmp { lhs, rhs, .. } | FCmp { lhs, rhs, .. } => {
                vec![lhs, rhs]
            }
            ShuffleVector { lhs, rhs, .. } => vec![lhs, rhs],
            ExtractElement { vector, index } => vec![vector, index],
            InsertValue {
                aggregate, element, ..
            } => vec![aggregate, element],
            Store { value, pointer, .. } => vec![value, pointer],
            Select {
                condition,
                if_true,
                if_false,
            } => vec![condition, if_true, if_false],
            InsertElement {
                vector,
                element,
                index,
            } => vec![vector, element, index],
            Phi(incoming) => incoming.$iter().map(|(value, _)| value).collect(),
            GetElementPtr {
                pointer, indices, ..
            } => std::iter::once(pointer).chain(indices).collect(),
            Call { args, .. } | InlineAsm { args, .. } => args.$iter().collect(),
            Opaque { operands, .. } | Atomic { operands, .. } | CallFunction { operands, .. } => {
                operands.$iter().collect()
            }
        }
    }};
}

impl InstructionKind {
    /// A call with no attributes.
    pub fn call(intrinsic: Intrinsic, args: Vec<Operand>) -> Self {
        let arg_attrs = vec![ValueAttrs::default(); args.len()];
        Self::Call {
            intrinsic,
            args,
            arg_attrs,
            return_attrs: Box::default(),
        }
    }

    /// The opcode, or for a call of an intrinsic its name without suffixes.
    pub fn opcode(&self) -> &'static str {
        match self {
            Self::Binary { op, .. } => op.name(),
            Self::Cast { op, .. } => op.name(),
            Self::Call { intrinsic, .. } => intrinsic.name(),
            Self::FNeg(_) => "fneg",
            Self::ICmp { .. } => "icmp",
            Self::FCmp { .. } => "fcmp",
            Self::Select { .. } => "select",
            Self::ExtractElement { .. } => "extractelement",
            Self::InsertElement { .. } => "insertelement",
            Self::ShuffleVector { .. } => "shufflevector",
            Self::ExtractValue { .. } => "extractvalue",
            Self::InsertValue { .. } => "insertvalue",
            Self::Freeze(_) => "freeze",
            Self::Phi(_) => "phi",
            Self::Load { .. } => "load",
            Self::Store { .. } => "store",
            Self::GetElementPtr { .. } => "getelementptr",
            Self::Alloca { .. } => "alloca",
            Self::InlineAsm { .. } | Self::Opaque { .. } | Self::CallFunction { .. } => "call",
            Self::Atomic { atomic, .. } => atomic.opcode(),
            Self::Address(_) => "global",
        }
    }

    /// The operands, in the order of the text.
    pub fn operands(&self) -> Vec<&Operand> {
        operands_of!(self, iter)
    }

    /// The operands, in the order of the text, to change.
    pub fn operands_mut(&mut self) -> Vec<&mut Operand> {
        operands_of!(self, iter_mut)
    }

    /// Whether the instruction matters even when its result is unused.
    pub(crate) fn has_side_effects(&self) -> bool {
        match self {
            Self::Store { .. } | Self::Opaque { .. } => true,
            Self::Atomic { .. } | Self::CallFunction { .. } => true,
            Self::Load { volatile, .. } => *volatile,
            Self::InlineAsm { side_effects, .. } => *side_effects,
            Self::Call { intrinsic, .. } => intrinsic.signature().starts_with("void"),
            _ => false,
        }
    }

    /// The integer flags that LLVM allows on this instruction.
    pub fn allowed_int_flags(&self) -> IntFlags {
        use BinaryOp::*;
        match self {
            Self::Binary {
                op: Add | Sub | Mul | Shl,
                ..
            }
            | Self::Cast {
                op: CastOp::Trunc, ..
            } => IntFlags::NUW | IntFlags::NSW,
            Self::Binary {
                op: UDiv | SDiv | LShr | AShr,
                ..
            } => IntFlags::EXACT,
            Self::Binary { op: Or, .. } => IntFlags::DISJOINT,
            Self::Cast {
                op: CastOp::ZExt | CastOp::UiToFp,
                ..
            } => IntFlags::NNEG,
            Self::ICmp { .. } => IntFlags::SAMESIGN,
            Self::GetElementPtr { .. } => IntFlags::INBOUNDS | IntFlags::NUSW | IntFlags::NUW,
            _ => IntFlags::empty(),
        }
    }
}

/// An instruction that does not end a block.
#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    /// The value it defines; `None` if its type is `void`.
    pub result: Option<ValueId>,
    /// What it does.
    pub kind: InstructionKind,
    /// Its own fast-math flags, without those of the function.
    pub fast_math: FastMath,
    /// `nuw`, `exact`, `inbounds` and the like.
    pub int_flags: IntFlags,
    /// The error in ULPs that `!fpmath` allows.
    pub fpmath: Option<f32>,
    /// Its line in the source, from 1; 0 if it has none.
    pub line: u32,
}

impl Instruction {
    /// An instruction with no flags and no line.
    pub fn new(result: Option<ValueId>, kind: InstructionKind) -> Self {
        let (fast_math, int_flags) = Default::default();
        Self {
            result,
            kind,
            fast_math,
            int_flags,
            fpmath: None,
            line: 0,
        }
    }
}

/// How a block ends.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Terminator {
    /// `ret`
    Ret(Option<Operand>),
    /// `br label`
    Br(BlockId),
    /// `br i1`
    CondBr {
        condition: Operand,
        if_true: BlockId,
        if_false: BlockId,
    },
    /// `switch`. The cases' values are zero-extended.
    Switch {
        value: Operand,
        default: BlockId,
        cases: Vec<(u64, BlockId)>,
    },
    /// `unreachable`
    Unreachable,
}

impl Terminator {
    /// The returned value or the condition.
    pub fn operand(&self) -> Option<&Operand> {
        match self {
            Self::Ret(value) => value.as_ref(),
            Self::CondBr {
                condition: value, ..
            }
            | Self::Switch { value, .. } => Some(value),
            Self::Br(_) | Self::Unreachable => None,
        }
    }

    /// The returned value or the condition, to change.
    pub(crate) fn operand_mut(&mut self) -> Option<&mut Operand> {
        match self {
            Self::Ret(value) => value.as_mut(),
            Self::CondBr {
                condition: value, ..
            }
            | Self::Switch { value, .. } => Some(value),
            Self::Br(_) | Self::Unreachable => None,
        }
    }

    /// The target of each edge. A block is listed once for each edge to it.
    pub fn successors(&self) -> Vec<BlockId> {
        match self {
            Self::Ret(_) | Self::Unreachable => vec![],
            Self::Br(target) => vec![*target],
            Self::CondBr {
                if_true, if_false, ..
            } => vec![*if_true, *if_false],
            Self::Switch { default, cases, .. } => std::iter::once(*default)
                .chain(cases.iter().map(|case| case.1))
                .collect(),
        }
    }
}
