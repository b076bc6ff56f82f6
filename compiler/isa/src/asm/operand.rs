//! Registers and operands.

use std::hash::{Hash, Hasher};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum RegisterFile {
    /// `v0`
    Vector,
    /// `s0`
    Scalar,
    /// `a0`
    Accumulator,
    /// `ttmp0`
    Trap,
}

impl RegisterFile {
    /// What stands before a register's number.
    pub(crate) fn prefix(self) -> &'static str {
        match self {
            RegisterFile::Vector => "v",
            RegisterFile::Scalar => "s",
            RegisterFile::Accumulator => "a",
            RegisterFile::Trap => "ttmp",
        }
    }
}

/// Sixteen bits of a register: `.l` or `.h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Half {
    Low,
    High,
}

/// A run of 32-bit registers, or half of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register {
    pub file: RegisterFile,
    pub index: u16,
    pub count: u16,
    pub half: Option<Half>,
}

impl Register {
    pub const fn new(file: RegisterFile, index: u16, count: u16) -> Self {
        Register {
            file,
            index,
            count,
            half: None,
        }
    }

    /// One VGPR.
    pub const fn vector(index: u16) -> Self {
        Self::new(RegisterFile::Vector, index, 1)
    }

    /// One SGPR.
    pub const fn scalar(index: u16) -> Self {
        Self::new(RegisterFile::Scalar, index, 1)
    }

    /// Each whole 32-bit register that this one touches, lowest first.
    pub fn dwords(self) -> impl Iterator<Item = Register> {
        (0..self.count).map(move |offset| Self::new(self.file, self.index + offset, 1))
    }
}

macro_rules! special_registers {
    ($($variant:ident $name:literal $(| $alias:literal)*,)*) => {
        /// A register that has a name and no number.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum SpecialRegister {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
        }

        impl SpecialRegister {
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name $(| $alias)* => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

special_registers! {
    Vcc "vcc",
    VccLo "vcc_lo",
    VccHi "vcc_hi",
    Exec "exec",
    ExecLo "exec_lo",
    ExecHi "exec_hi",
    M0 "m0",
    Scc "scc" | "src_scc",
    Null "null",
    FlatScratch "flat_scratch",
    FlatScratchLo "flat_scratch_lo",
    FlatScratchHi "flat_scratch_hi",
    XnackMask "xnack_mask",
    XnackMaskLo "xnack_mask_lo",
    XnackMaskHi "xnack_mask_hi",
    Vccz "src_vccz" | "vccz",
    Execz "src_execz" | "execz",
    SharedBase "src_shared_base" | "shared_base",
    SharedLimit "src_shared_limit" | "shared_limit",
    PrivateBase "src_private_base" | "private_base",
    FlatScratchBaseLo "src_flat_scratch_base_lo",
    FlatScratchBaseHi "src_flat_scratch_base_hi",
    PrivateLimit "src_private_limit" | "private_limit",
    PopsExitingWaveId "src_pops_exiting_wave_id" | "pops_exiting_wave_id",
    LdsDirect "src_lds_direct" | "lds_direct",
}

#[derive(Clone, Debug)]
pub enum OperandKind {
    Register(Register),
    Special(SpecialRegister),
    /// As written: `-1` is −1 and `0xffffffff` is 4294967295.
    Integer(i64),
    /// As written, sign included: `-1.0` is not a `neg` modifier. `0.15915494` stays rounded.
    Float(f64),
    /// `off`
    Off,
    /// A label, an expression such as `f@rel32@lo+4`, or a keyword such as `mrt0` or `p10`.
    Symbol(String),
    /// `attr0.x`; channels x, y, z and w are 0 to 3.
    Attribute {
        index: u8,
        channel: u8,
    },
    /// `hwreg(HW_REG_MODE, 4, 2)`. Names among the arguments are symbols.
    Call {
        name: String,
        arguments: Vec<OperandKind>,
    },
}

impl OperandKind {
    /// The value of `lit64(...)`, which is all 64 bits of its operand.
    pub fn whole_literal(&self) -> Option<i64> {
        match self {
            Self::Call { name, arguments } if name == "lit64" => match arguments[..] {
                [Self::Integer(bits)] => Some(bits),
                _ => None,
            },
            _ => None,
        }
    }
}

// Written out because floats must compare by their bits: 0.0 and -0.0 are different operands.
impl PartialEq for OperandKind {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Register(a), Self::Register(b)) => a == b,
            (Self::Special(a), Self::Special(b)) => a == b,
            (Self::Integer(a), Self::Integer(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Float(_), _) | (_, Self::Float(_)) => false,
            _ => {
                std::mem::discriminant(self) == std::mem::discriminant(other)
                    && self.to_string() == other.to_string()
            }
        }
    }
}

impl Eq for OperandKind {}

impl Hash for OperandKind {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Register(register) => register.hash(state),
            Self::Special(register) => register.hash(state),
            Self::Integer(value) => value.hash(state),
            Self::Float(value) => value.to_bits().hash(state),
            _ => self.to_string().hash(state),
        }
    }
}

/// An operand with its source modifiers. `abs` applies before `neg`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    pub kind: OperandKind,
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
}

impl Operand {
    /// The numbered register, if this is one.
    pub fn register(&self) -> Option<Register> {
        match self.kind {
            OperandKind::Register(register) => Some(register),
            _ => None,
        }
    }
}

impl From<OperandKind> for Operand {
    fn from(kind: OperandKind) -> Self {
        Operand {
            kind,
            neg: false,
            abs: false,
            sext: false,
        }
    }
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        OperandKind::Register(register).into()
    }
}

impl From<SpecialRegister> for Operand {
    fn from(register: SpecialRegister) -> Self {
        OperandKind::Special(register).into()
    }
}

impl From<i64> for Operand {
    fn from(value: i64) -> Self {
        OperandKind::Integer(value).into()
    }
}
