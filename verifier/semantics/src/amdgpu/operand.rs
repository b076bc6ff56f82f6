//! Decoding a source operand: the part of the register that it names, then abs, then neg.
//!
//! SDWA, `op_sel` and the `.l` and `.h` suffixes are different ways to pick a field of a register.
//! All of them are resolved here, so that a row sees only a value of its source's type.

use negzero_isa::{Feature, Half, Operand, OperandKind, Program, SpecialRegister};
use negzero_term::{Term, mask};

use super::machine::{Machine, Outcome};
use super::row::Type;
use crate::address::AddressSpace;

/// Some bits of a 32-bit register.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Field {
    pub low: u32,
    pub width: u32,
}

impl Field {
    pub const DWORD: Field = Field { low: 0, width: 32 };

    /// The names of SDWA's selections.
    pub const SELECTIONS: [(&str, Field); 7] = [
        ("BYTE_0", Field::byte(0)),
        ("BYTE_1", Field::byte(1)),
        ("BYTE_2", Field::byte(2)),
        ("BYTE_3", Field::byte(3)),
        ("WORD_0", Field::half(false)),
        ("WORD_1", Field::half(true)),
        ("DWORD", Field::DWORD),
    ];

    const fn byte(at: u32) -> Field {
        let low = 8 * at;
        Field { low, width: 8 }
    }

    pub const fn half(high: bool) -> Field {
        let low = if high { 16 } else { 0 };
        Field { low, width: 16 }
    }
}

/// How the encoding picks a source's bits.
#[derive(Clone, Copy)]
pub(super) enum Selection {
    /// By the operand's `.l` or `.h`, or by this bit of `op_sel`.
    OpSel(Option<bool>),
    Sdwa(Field),
}

/// Whether code looks at where LDS or the stack lies among the flat addresses.
pub(crate) fn reads_apertures(program: &Program) -> bool {
    use SpecialRegister::{FlatScratchBaseHi, FlatScratchBaseLo, PrivateBase, SharedBase};
    let mut operands = program.instructions().flat_map(|it| &it.operands);
    operands.any(|operand| match &operand.kind {
        OperandKind::Special(SharedBase | PrivateBase | FlatScratchBaseLo | FlatScratchBaseHi) => {
            true
        }
        OperandKind::Call { .. } => operand.to_string().contains("SH_MEM_BASES"),
        _ => false,
    })
}

impl Machine<'_> {
    /// Whether a 16-bit operand is a high half. `.h` and `op_sel` say the same thing.
    pub(super) fn is_high(&self, operand: &Operand, op_sel: Option<bool>) -> Outcome<bool> {
        match (operand.register().and_then(|found| found.half), op_sel) {
            (Some(Half::Low), Some(true)) => self.refuse(format!("op_sel against `{operand}`")),
            (half, _) => Ok(half == Some(Half::High) || op_sel == Some(true)),
        }
    }

    /// The 32 bits, or for a 64-bit type the 64, that an operand supplies. `used` marks those
    /// that matter to the instruction.
    pub(super) fn read_bits(
        &mut self,
        operand: &Operand,
        ty: Type,
        used: u32,
        packed: bool,
    ) -> Outcome<Term> {
        let g = self.g;
        let width = ty.width().max(32);
        let truth = match operand.kind {
            OperandKind::Integer(value) => return self.integer_constant(value, ty),
            OperandKind::Float(value) => return self.float_constant(value, ty, packed),
            OperandKind::Special(SpecialRegister::Scc) => self.scc(),
            OperandKind::Special(SpecialRegister::Vccz) => self.wave.tidy(g.equals(self.vcc(), 0)),
            OperandKind::Special(SpecialRegister::Execz) => {
                self.wave.tidy(g.equals(self.exec(), 0))
            }
            OperandKind::Special(SpecialRegister::SharedBase) if width == 64 => {
                return Ok(g.concat(self.aperture(AddressSpace::Local)?, g.constant(32, 0)));
            }
            OperandKind::Special(SpecialRegister::PrivateBase)
                if width == 64 && !self.target.has(Feature::GlobalScratch) =>
            {
                return Ok(g.concat(self.aperture(AddressSpace::Private)?, g.constant(32, 0)));
            }
            OperandKind::Special(SpecialRegister::FlatScratchBaseLo) => {
                return Ok(g.zext(self.scratch_base()?, width));
            }
            OperandKind::Special(SpecialRegister::FlatScratchBaseHi) if width == 32 => {
                return Ok(g.extract(self.scratch_base()?, 32, 32));
            }
            ref kind
                if width == 64
                    && self.target.has(Feature::Literal64)
                    && kind.whole_literal().is_some() =>
            {
                return Ok(g.constant(64, kind.whole_literal().unwrap_or(0) as u64));
            }
            OperandKind::Symbol(_) => {
                let Some(part) = operand
                    .relocation()
                    .filter(|it| it.kind == format!("abs{width}"))
                else {
                    return self.refuse(format!("the operand `{}`", operand.kind));
                };
                let address = g.zext(self.environment.symbol(part.symbol, false), 64);
                return Ok(g.extract(
                    g.offset(address, part.addend),
                    32 * u32::from(part.is_high),
                    width,
                ));
            }
            _ => {
                return Ok(match self.locations(operand, width / 32)?[..] {
                    [] => g.constant(width, 0),
                    [location] => self.read(location, used),
                    ref pair => self.read_joined(pair),
                });
            }
        };
        Ok(g.zext(truth, width))
    }

    /// The high word of the flat addresses of LDS or of the stack.
    pub(super) fn aperture(&self, space: AddressSpace) -> Outcome<Term> {
        let word = self.environment.apertures().map(|it| it.high_word(space));
        word.map_or_else(|| self.refuse("an aperture before gfx9"), Ok)
    }

    /// The flat address of the first lane's stack.
    fn scratch_base(&self) -> Outcome<Term> {
        let word = self
            .environment
            .apertures()
            .and_then(|it| it.scratch_base());
        let Some(word) = word else {
            return self.refuse(format!(
                "the flat base of the stack on {}",
                self.target.name()
            ));
        };
        self.assume("the code does not depend on the low word of the stack's flat base");
        Ok(self.g.concat(word, self.g.constant(32, 0)))
    }

    /// An operand of the scalar unit.
    pub(super) fn read_scalar(&mut self, operand: &Operand, ty: Type) -> Outcome<Term> {
        self.require_scalar(operand)?;
        self.require_plain(operand)?;
        self.read_source(operand, ty, Selection::OpSel(None))
    }

    /// An operand as a value of `ty`, with its modifiers applied.
    pub(super) fn read_source(
        &mut self,
        operand: &Operand,
        ty: Type,
        selection: Selection,
    ) -> Outcome<Term> {
        let g = self.g;
        let width = ty.width();
        let field = match selection {
            Selection::Sdwa(_) if width == 64 => return self.refuse("SDWA on a 64-bit operand"),
            Selection::Sdwa(field) => Some(field),
            Selection::OpSel(_) if operand.sext => return self.refuse("sext without SDWA"),
            Selection::OpSel(bit) if width == 16 => Some(Field::half(self.is_high(operand, bit)?)),
            Selection::OpSel(Some(true)) => return self.refuse(format!("op_sel on `{operand}`")),
            Selection::OpSel(_) => self.require_whole(operand).map(|()| None)?,
        };
        let value = match field {
            None => self.read_bits(operand, ty, u32::MAX, false)?,
            Some(field) => {
                let used = (mask(field.width) << field.low) as u32;
                let bits = self.read_bits(operand, ty, used, false)?;
                let part = g.extract(bits, field.low, field.width);
                if operand.sext {
                    g.sext(part, width)
                } else {
                    g.zext(part, width)
                }
            }
        };
        if !operand.abs && !operand.neg {
            return Ok(value);
        }
        if !matches!(ty, Type::Float(_) | Type::SignedBits(_)) {
            return self.refuse(format!("the float modifier of the integer `{operand}`"));
        }
        if matches!(selection, Selection::Sdwa(field) if field != Field::DWORD) {
            self.assume("SDWA applies abs and neg at the width of the operation");
        }
        Ok(self.signed(value, operand.abs, operand.neg))
    }

    pub(super) fn signed(&self, value: Term, abs: bool, neg: bool) -> Term {
        let value = if abs { self.g.fabs(value) } else { value };
        if neg { self.g.fneg(value) } else { value }
    }
}
