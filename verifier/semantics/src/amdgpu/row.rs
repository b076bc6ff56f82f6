//! What a row of the instruction table can say, and what its meaning is given.
//!
//! Most rows are an [`Alu`]: the types of the sources and results, and a function from an
//! [`Operation`] to a term. The others name an [`Action`] that the emulator carries out itself.

use negzero_ir::AtomicOp;
use negzero_term::{Format, Predicate, Rounding, Term};

use super::machine::Machine;
use crate::event::{Level, Phase};
use crate::hardware::conversion::{Code, Conversion};
use crate::hardware::matrices::Matrix;

/// What an instruction does.
pub(super) enum Action {
    Alu(Alu),
    /// A move that can name an AGPR.
    Move,
    Swap(Type),
    Transfer(Transfer),
    Atomic(Atomic),
    Texel(TexelAccess),
    /// The parts of a barrier that it is.
    Barrier(&'static [Phase]),
    Convert(&'static Conversion),
    Matrix(&'static Matrix),
    /// A load that leaves what it reads in LDS.
    ToLocal(Transfer),
    /// A load from LDS whose 16-bit items are transposed among so many lanes.
    Transposing(Transfer, u32),
    Cache(Cache),
    Relative(Relative),
    Wait(Wait),
    Across(Across),
    /// Sets four bits of MODE.
    SetModeField {
        low: u32,
    },
    /// `s_set_vgpr_msb`
    SetBanks,
    SetHardwareRegister,
    GetHardwareRegister,
    Branch(Condition),
    /// `s_getpc_b64`
    GetAddress,
    /// `s_swappc_b64`
    Call,
    /// `s_setpc_b64`: a return, or a tail call.
    Return,
    EndProgram,
    Message,
    /// It changes no value.
    Nothing,
}

/// An instruction that reads or writes other lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Across {
    ReadFirst,
    Read,
    Write,
    /// Within a row, or from the other row of a pair. The selector is a VGPR if it `is_variable`.
    Permlane16 {
        crosses: bool,
        is_variable: bool,
    },
    Permlane64,
    /// Exchanges groups of so many lanes between two registers.
    Swap {
        lanes: u32,
    },
    Swizzle,
    /// `ds_bpermute`
    Pull {
        fetch_inactive: bool,
    },
    /// `ds_permute`
    Push,
}

/// Which counter an instruction waits on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wait {
    /// `s_waitcnt`, which names a count for each.
    Each,
    Vector,
    Scalar,
    /// `lgkmcnt`, which gfx12 splits in two.
    ScalarAndShared,
    Shared,
    /// `vscnt`, or gfx12's `storecnt`.
    Store,
    /// `storecnt` in the high byte, and `dscnt` in the low one.
    StoreAndShared,
    /// `loadcnt` in the high byte, and `dscnt` in the low one.
    VectorAndShared,
    Sample,
    /// gfx1250's `asynccnt`.
    Async,
    Idle,
}

/// How an instruction forms its address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    Scalar,
    Flat,
    Global,
    Scratch,
    Buffer,
    /// `ds_*`
    Local,
}

/// The part of its registers that an instruction fills or stores from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lanes {
    Whole,
    LowHalf,
    HighHalf,
}

#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub family: Family,
    pub stores: bool,
    /// In bytes.
    pub size: u32,
    /// Whether a narrow load is sign-extended.
    pub signed: bool,
    pub lanes: Lanes,
    /// For a form with two addresses, how many elements one step of its offsets is.
    pub stride: Option<u32>,
}

/// What an atomic leaves in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Update {
    Plain(AtomicOp),
    /// The operand minus what was there.
    ReverseSub,
    /// A compare-and-swap, whose operands start with the expected value or with the new one.
    Swap {
        is_expected_first: bool,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Atomic {
    pub family: Family,
    pub update: Update,
    /// In bytes.
    pub size: u32,
    /// The format of its floats. There are two if it is half as wide as the access.
    pub format: Option<Format>,
    /// Whether it gives the old value, unless a modifier says that.
    pub returns: Option<bool>,
    /// As in a [`Transfer`].
    pub stride: Option<u32>,
}

/// An access to an image, or to a buffer through a format.
#[derive(Clone, Copy)]
pub(super) enum TexelAccess {
    Image {
        stores: bool,
    },
    /// Its size is in `dmask`.
    ImageAtomic(Atomic),
    Buffer {
        is_typed: bool,
        stores: bool,
        count: u32,
        is_d16: bool,
    },
}

/// An instruction that maintains the vector caches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cache {
    /// Drops what may be stale for the threads of these levels, from the first to the last.
    Invalidate(Level, Level),
    /// The same up to the level that its modifiers name.
    InvalidateByScope,
    WriteBack,
}

/// An instruction that takes a register's number from M0.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Relative {
    Move {
        source: bool,
        destination: bool,
        dwords: u32,
    },
    /// `s_set_gpr_idx_on`
    On,
    Off,
}

/// When a branch is taken: always, or when a register is zero or is not.
#[derive(Clone, Copy)]
pub(super) enum Condition {
    Always,
    Scc { zero: bool },
    Vcc { zero: bool },
    Exec { zero: bool },
}

/// The type of a source or a result, which also says where an implicit one is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Type {
    Float(Format),
    Unsigned(u32),
    Signed(u32),
    /// Plain bits that take abs and neg, on the top one.
    SignedBits(u32),
    /// The lane's bit of a lane mask.
    Mask,
    /// `attr0.x` as a constant whose bytes are its index, its channel and the `high` flag.
    Attribute,
    /// `p10`, `p20` or `p0`, as 0, 1 or 2.
    Parameter,
    /// Implicit: the destination's old value.
    Old,
    /// Implicit: SCC.
    Scc,
    /// Implicit: the lane's bit of VCC.
    Vcc,
    /// Implicit: this many bits of EXEC.
    Exec(u32),
    /// Implicit: EXEC as a lane mask.
    ExecMask,
    /// Implicit: M0.
    M0,
    /// Implicit: the eight bits of `bitop3:`.
    TruthTable,
    /// Implicit: a constant whose bits are `clamp`, and `neg_lo` for the two factors.
    DotOptions,
}

pub(super) const F16: Type = Type::Float(Format::F16);
pub(super) const BF16: Type = Type::Float(Format::BF16);
pub(super) const F32: Type = Type::Float(Format::F32);
pub(super) const F64: Type = Type::Float(Format::F64);
pub(super) const B16: Type = Type::Unsigned(16);
pub(super) const B32: Type = Type::Unsigned(32);
pub(super) const B64: Type = Type::Unsigned(64);
pub(super) const I16: Type = Type::Signed(16);
pub(super) const I32: Type = Type::Signed(32);
pub(super) const I64: Type = Type::Signed(64);

impl Type {
    pub fn format(self) -> Option<Format> {
        match self {
            Type::Float(format) => Some(format),
            _ => None,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Type::Signed(_))
    }

    /// The width of a number, and 1 for anything else.
    pub fn width(self) -> u32 {
        match self {
            Type::Float(format) => format.width(),
            Type::Unsigned(width) | Type::Signed(width) | Type::SignedBits(width) => width,
            _ => 1,
        }
    }

    /// Whether it is a number in an operand.
    pub fn is_data(self) -> bool {
        self.width() > 1
    }

    /// Whether the assembly spells it out.
    pub fn is_operand(self) -> bool {
        self.is_data() || matches!(self, Type::Mask | Type::Attribute | Type::Parameter)
    }

    /// As in a mnemonic: `f16`, `u32`, `i64`.
    pub fn name(self) -> String {
        match self {
            Type::Float(format) => format.name().to_owned(),
            Type::Signed(width) => format!("i{width}"),
            _ => format!("u{}", self.width()),
        }
    }
}

/// Computes a result. For a float, it gives the number, unless the row says [`Nan::Own`].
pub(super) type Meaning = fn(&Operation) -> Term;

/// How a meaning is applied to the operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    Single,
    /// To each of two sources by itself. The first one's result goes low.
    Pair,
    /// To the low halves and to the high halves, as `op_sel` and `op_sel_hi` pick them.
    Packed,
    /// Once, to the halves that `op_sel` picks.
    PackedMove,
    /// To f32 sources, any of which may be read in this 16-bit format.
    Mix(Format),
    /// To a source of 32 bits from each of two vectors, and an addend. It ends in [`Type::DotOptions`].
    Dot(DotForm),
}

/// What a dot instruction multiplies, and in which encoding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct DotForm {
    pub items: DotItems,
    /// Whether it is VOP3P, with modifiers for each half.
    pub is_packed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DotItems {
    Floats([Code; 2]),
    /// Their width, and whether they are signed, unless `neg_lo` says that.
    Integers(u32, Option<bool>),
}

/// Which denormals become zero.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Denormals {
    ByMode,
    InputsByMode,
    OutputByMode,
    /// Minimum, maximum and median: none before gfx9, and from then on the inputs by MODE.
    Selection,
    /// By MODE, or none.
    Unconfirmed,
    Flushed,
    Kept,
}

/// Where the bits of a NaN result come from.
#[derive(Clone, Copy)]
pub(super) enum Nan {
    /// This payload, quieted if the mode says so.
    From(Meaning),
    /// The meaning gives them.
    Own,
    /// The result is never a NaN.
    Never,
}

/// What a 16-bit result does to the other half of its VGPR, which gfx8 zeroes and gfx10 keeps.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum OtherHalf {
    ZeroedOnGfx9,
    KeptOnGfx9,
    DisputedOnGfx9,
    /// Zeroed on gfx9, kept from gfx11, and either in between.
    DisputedOnGfx10,
    /// The result goes to the high half, and the low one is kept.
    IsLow,
}

/// An instruction that computes values from registers and constants.
pub(super) struct Alu {
    pub result: Type,
    pub meaning: Meaning,
    /// Further results, such as a carry.
    pub extra: Vec<(Type, Meaning)>,
    /// At most four, in written order.
    pub sources: Vec<Type>,
    /// What an integer instruction means with `clamp`.
    pub saturated: Option<Meaning>,
    pub form: Form,
    pub denormals: Denormals,
    pub nan: Nan,
    pub other_half: OtherHalf,
    pub ignores_clamp: bool,
    /// When a comparison is true.
    pub predicate: Predicate,
    /// Tells apart other rows that share a meaning, such as the byte that a conversion reads.
    pub variant: u8,
}

impl Alu {
    pub fn new(result: Type, sources: &[Type], meaning: Meaning) -> Alu {
        Alu {
            result,
            meaning,
            extra: Vec::new(),
            sources: sources.to_vec(),
            saturated: None,
            form: Form::Single,
            denormals: Denormals::ByMode,
            nan: Nan::From(|o| o.first_nan()),
            other_half: OtherHalf::ZeroedOnGfx9,
            ignores_clamp: false,
            predicate: Predicate::NEVER,
            variant: 0,
        }
    }

    pub fn result_types(&self) -> impl Iterator<Item = Type> {
        std::iter::once(self.result).chain(self.extra.iter().map(|&(ty, _)| ty))
    }

    /// The type of the value of source number `at`.
    pub fn source_type(&self, at: usize) -> Type {
        match self.sources[at] {
            Type::Old => self.result,
            ty => ty,
        }
    }

    pub fn has_floats(&self) -> bool {
        (self.sources.iter().chain([&self.result])).any(|ty| ty.format().is_some())
    }
}

/// One application of an ALU row. It dereferences to the graph, to build terms.
#[derive(Clone, Copy)]
pub(super) struct Operation<'a, 'm> {
    pub machine: &'a Machine<'m>,
    pub row: &'a Alu,
    /// The sources in order, after their modifiers and flushing.
    pub a: Term,
    pub b: Term,
    pub c: Term,
    pub d: Term,
    /// The first result, for the meanings of the others.
    pub result: Term,
    /// What MODE's two rounding fields are taken to hold.
    pub roundings: [Rounding; 2],
}
