//! What the rules on hazards ask of an instruction: its unit, and the registers that it touches.

use negzero_isa::target::Version;
use negzero_isa::{
    Encoding, Instruction, Item, ModifierValue, Operand, OperandKind, RegisterFile,
    SpecialRegister, Target,
};

use crate::amdgpu::modifiers::Modifiers;
use crate::amdgpu::row::{Across, Action, Family, Form, TexelAccess, Type};
use crate::amdgpu::table::action_of;
use crate::hardware::matrices::{Input, Matrix};

/// Consecutive registers, in one numbering of all files.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Span(u16, u16);

pub(super) const VCC: Span = Span(106, 108);
pub(super) const M0: Span = Span(124, 125);
pub(super) const EXEC: Span = Span(126, 128);
pub(super) const SCALARS: Span = Span(0, 128);
pub(super) const VGPRS: Span = Span(256, 1280);
pub(super) const AGPRS: Span = Span(1280, 1536);
pub(super) const VECTORS: Span = Span(VGPRS.0, AGPRS.1);
const NOTHING: Span = Span(0, 0);

impl Span {
    fn of(operand: &Operand) -> Span {
        use SpecialRegister::*;
        let half = |pair: Span, at| Span(pair.0 + at, pair.0 + at + 1);
        match operand.kind {
            OperandKind::Register(register) => {
                let first = register.index
                    + match register.file {
                        RegisterFile::Scalar => 0,
                        RegisterFile::Trap => VCC.1,
                        RegisterFile::Vector => VGPRS.0,
                        RegisterFile::Accumulator => AGPRS.0,
                    };
                Span(first, first + register.count)
            }
            OperandKind::Special(Vcc) => VCC,
            OperandKind::Special(VccLo) => half(VCC, 0),
            OperandKind::Special(VccHi) => half(VCC, 1),
            OperandKind::Special(Exec) => EXEC,
            OperandKind::Special(ExecLo) => half(EXEC, 0),
            OperandKind::Special(ExecHi) => half(EXEC, 1),
            OperandKind::Special(SpecialRegister::M0) => self::M0,
            _ => NOTHING,
        }
    }

    fn within(self, other: Span) -> Span {
        Span(self.0.max(other.0), self.1.min(other.1))
    }

    pub fn meets(self, other: Span) -> bool {
        let common = self.within(other);
        common.0 < common.1
    }

    pub fn len(self) -> u16 {
        self.1 - self.0
    }
}

/// An instruction, or a dual pair.
pub(super) struct Step<'p> {
    pub instruction: &'p Instruction,
    pub action: &'static Action,
    pub version: Version,
    pub line: u32,
    /// The wait states that it supplies.
    pub states: u32,
    /// The operands in order, and then what is implicit.
    pub writes: Vec<Span>,
    pub reads: Vec<Span>,
}

impl<'p> Step<'p> {
    pub fn of(item: &'p Item, target: &Target) -> Option<Step<'p>> {
        let instruction = item.kind.instructions().first()?;
        let states = match (instruction.mnemonic.as_str(), &instruction.operands[..]) {
            (
                "s_nop",
                [
                    Operand {
                        kind: OperandKind::Integer(count),
                        ..
                    },
                ],
            ) => (count & 15) as u32 + 1,
            _ => 1,
        };
        let mut step = Step {
            instruction,
            action: action_of(instruction, target)?,
            version: target.version(),
            line: item.line,
            states,
            writes: Vec::new(),
            reads: Vec::new(),
        };
        for instruction in item.kind.instructions() {
            step.add(instruction, action_of(instruction, target)?);
        }
        Some(step)
    }

    fn add(&mut self, instruction: &Instruction, action: &Action) {
        let results = (action.results(instruction) as usize).min(instruction.operands.len());
        let (written, read) = instruction.operands.split_at(results);
        self.writes.extend(written.iter().map(Span::of));
        self.reads.extend(read.iter().map(Span::of));
        let destination = written.first().map(Span::of);
        match action {
            Action::Alu(row) => {
                let implicit = |ty: &Type| match ty {
                    Type::Old => destination,
                    Type::Vcc => Some(VCC),
                    _ => None,
                };
                self.reads.extend(row.sources.iter().filter_map(implicit));
                self.writes.extend(
                    row.result_types()
                        .any(|it| it == Type::ExecMask)
                        .then_some(EXEC),
                );
            }
            Action::Swap(_) | Action::Across(Across::Swap { .. }) => {
                self.reads.extend(written.iter().map(Span::of))
            }
            Action::Atomic(_) | Action::Texel(TexelAccess::ImageAtomic(_))
                if action.family() == Some(Family::Buffer) =>
            {
                self.reads.splice(..0, destination).for_each(drop)
            }
            _ => {}
        }
        if self.keeps_part() {
            self.reads.extend(destination);
        }
    }

    pub fn is_named(&self, starts: &[&str]) -> bool {
        starts
            .iter()
            .any(|it| self.instruction.mnemonic.starts_with(it))
    }

    /// Whether the vector ALU runs it.
    pub fn is_vector(&self) -> bool {
        self.instruction.mnemonic.starts_with("v_")
    }

    /// The same, other than a matrix instruction.
    pub fn is_valu(&self) -> bool {
        self.is_vector() && self.matrix().is_none()
    }

    pub fn is_salu(&self) -> bool {
        self.instruction.mnemonic.starts_with("s_") && self.action.family().is_none()
    }

    /// Whether it is a buffer, flat, global or scratch instruction.
    pub fn is_vmem(&self) -> bool {
        self.action
            .family()
            .is_some_and(|it| !matches!(it, Family::Scalar | Family::Local))
    }

    /// Whether it moves vector registers to or from any memory, or through the LDS unit.
    pub fn is_memory(&self) -> bool {
        self.is_vmem() || self.instruction.mnemonic.starts_with("ds_")
    }

    pub fn is_dpp(&self) -> bool {
        let is_control = |name: &str| {
            ["row_", "quad_perm", "wave_"]
                .iter()
                .any(|it| name.starts_with(it))
        };
        self.instruction.encoding == Encoding::Dpp
            || self
                .instruction
                .modifiers
                .iter()
                .any(|it| is_control(&it.name))
    }

    pub fn is_transcendental(&self) -> bool {
        self.is_named(&[
            "v_rcp_", "v_rsq_", "v_sqrt_", "v_exp_", "v_log_", "v_sin_", "v_cos_", "v_tanh_",
            "v_s_",
        ])
    }

    pub fn matrix(&self) -> Option<&'static Matrix> {
        match self.action {
            Action::Matrix(matrix) => Some(matrix),
            _ => None,
        }
    }

    pub fn modifiers(&self) -> Modifiers<'p> {
        Modifiers::of(self.instruction)
    }

    fn word(&self, name: &str) -> Option<&'p str> {
        self.modifiers().take(name, |value| match value {
            ModifierValue::Identifier(word) => Some(word.as_str()),
            _ => None,
        })
    }

    /// Whether it merges its result into what its destination holds.
    fn keeps_part(&self) -> bool {
        match self.action {
            Action::Convert(conversion) => !conversion.widens && conversion.selects_part(),
            Action::Alu(row) => {
                matches!(row.form, Form::Mix(_)) && row.result.width() == 16
                    || self.word("dst_unused") == Some("UNUSED_PRESERVE")
            }
            _ => false,
        }
    }

    /// Whether SDWA or `op_sel` moves its result within the register.
    pub fn shifts_result(&self) -> bool {
        let op_sel = self.modifiers().list("op_sel", 4);
        match self.action {
            Action::Convert(conversion) => {
                !conversion.widens && (op_sel.is_set(2) || op_sel.is_set(3))
            }
            Action::Alu(row) if row.form == Form::Single => {
                let sources = row.sources.iter().filter(|it| it.is_data()).count();
                self.word("dst_sel").is_some_and(|it| it != "DWORD") || op_sel.is_set(sources)
            }
            _ => false,
        }
    }

    /// Whether it is VOP3P with the first bit of `op_sel_hi`, which llc takes for that of a result.
    pub fn seems_to_shift_result(&self) -> bool {
        let high = self.modifiers().list("op_sel_hi", 3).get(0);
        match self.action {
            Action::Alu(row) if row.form == Form::Packed => {
                !row.sources.contains(&Type::Old) && high != Some(false)
            }
            Action::Alu(row) => matches!(row.form, Form::Mix(_)) && high == Some(true),
            _ => false,
        }
    }

    /// The data of a store, if it has over 64 bits and is read late.
    pub fn wide_data(&self) -> Option<Span> {
        let stores = matches!(self.action, Action::Transfer(it) if it.stores)
            || matches!(
                self.action,
                Action::Atomic(_) | Action::Texel(TexelAccess::Buffer { stores: true, .. })
            );
        let data = match self.action.family().filter(|_| stores && self.is_vmem())? {
            Family::Buffer if self.instruction.operands.last()?.register().is_some() => {
                return None;
            }
            Family::Buffer => self.source(0),
            _ => self.source(1),
        };
        (data.len() > 2).then_some(data)
    }

    pub fn source(&self, at: usize) -> Span {
        self.reads.get(at).copied().unwrap_or(NOTHING)
    }

    pub fn result(&self) -> Span {
        self.writes.first().copied().unwrap_or(NOTHING)
    }

    pub fn writes_to(&self, span: Span) -> bool {
        self.writes.iter().any(|it| it.meets(span))
    }

    /// Whether it writes a register among `file` that `later` reads.
    pub fn feeds(&self, later: &Step, file: Span) -> bool {
        later.reads.iter().any(|it| self.writes_to(it.within(file)))
    }

    /// The passes of an MFMA, of four cycles each.
    pub fn passes(&self) -> u32 {
        let Some(matrix) = self.matrix() else {
            return 0;
        };
        let has_bytes = |name| self.modifiers().integer(name, |_| true).unwrap_or(0) < 2;
        let is_slow = match matrix.inputs[0] {
            Input::Float(_) => true,
            Input::Named => has_bytes("cbsz") || has_bytes("blgp"),
            _ => matrix.blocks > 1 || self.version < (9, 4, 0),
        };
        match matrix.size {
            4 => 2,
            size => (size / 4) << u32::from(is_slow),
        }
    }
}
