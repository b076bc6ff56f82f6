//! Writes machine code as assembly, choosing each instruction's encoding.

use negzero_isa::{
    Encoding, Feature, Generation, Half, Instruction, Item, ItemKind, ModifierValue, Operand,
    OperandKind, Program, Register, RegisterFile,
};

use super::opcode::{Form, Opcode};
use super::{Code, Inst, Kind, Place, Source};
use crate::constants;
use crate::context::Context;
use crate::graph::{F64, I32, Ty};

pub(crate) fn run(context: &Context, code: &Code) -> Program {
    let mut emitter = Emitter {
        context,
        code,
        program: Program::new(&context.function.name, []),
    };
    code.insts.iter().for_each(|inst| emitter.inst(inst));
    emitter.program
}

struct Emitter<'a> {
    context: &'a Context<'a>,
    code: &'a Code,
    program: Program,
}

impl Emitter<'_> {
    fn item(&mut self, kind: ItemKind) {
        let line = self.program.items.len() as u32 + 1;
        self.program.items.push(Item { kind, line });
    }

    fn push(&mut self, instruction: Instruction) {
        self.item(ItemKind::Instruction(instruction));
    }

    fn operand(&self, place: Place, ty: Ty) -> Operand {
        match place {
            Place::Slots { first, count } => Register {
                count: count as u16,
                ..self.code.register(first)
            }
            .into(),
            Place::Special(register) => register.into(),
            Place::Const(bits) => {
                let literal = if ty == F64 { bits >> 32 } else { bits };
                let inline = constants::inline(self.context.target, ty, bits);
                inline
                    .unwrap_or(OperandKind::Integer(literal as i64))
                    .into()
            }
        }
    }

    fn plain_operands(&self, inst: &Inst) -> Vec<Operand> {
        let places = inst.dsts.iter().copied().chain(inst.reads());
        places.map(|place| self.operand(place, I32)).collect()
    }

    fn inst(&mut self, inst: &Inst) {
        match &inst.kind {
            Kind::Vector(opcode) => self.vector(inst, *opcode),
            Kind::Copy => self.copy(inst.written_slots().zip(inst.reads())),
            Kind::Fixed(fixed) => {
                let (mut instruction, at) = (fixed.template.clone(), fixed.leading);
                instruction
                    .operands
                    .splice(at..at, self.plain_operands(inst));
                self.push(instruction);
            }
            Kind::InlineAsm(template) => {
                let mut text = template.trim().to_owned();
                // Downwards, so that `$1` does not take the start of `$10`.
                for (index, operand) in self.plain_operands(inst).iter().enumerate().rev() {
                    for name in [format!("${index}"), format!("${{{index}}}")] {
                        text = text.replace(&name, &operand.to_string());
                    }
                }
                self.item(ItemKind::InlineAsm(text));
            }
            Kind::Return if self.context.has_caller() => {
                let address = Register::new(RegisterFile::Scalar, 30, 2);
                let is_renamed = self.context.target.version() >= (12, 5, 0);
                let mnemonic = if is_renamed {
                    "s_set_pc_i64"
                } else {
                    "s_setpc_b64"
                };
                self.push(Instruction::new(mnemonic, [address.into()]));
            }
            Kind::Return if inst.srcs.is_empty() => self.push(Instruction::new("s_endpgm", [])),
            Kind::Return => self.item(ItemKind::ReturnToEpilog),
        }
    }

    /// Orders simultaneous moves so that none overwrites what another has yet to read.
    fn copy(&mut self, moves: impl Iterator<Item = (usize, Place)>) {
        let resolve = |(to, from)| (self.code.register(to), self.operand(from, I32));
        let mut moves: Vec<(Register, Operand)> = moves.map(resolve).collect();
        loop {
            moves.retain(|(to, from)| from.register() != Some(*to));
            let is_read = |to| moves.iter().any(|(_, from)| from.register() == Some(to));
            if let Some(index) = moves.iter().position(|(to, _)| !is_read(*to)) {
                let (to, from) = moves.remove(index);
                let is_vector = to.file == RegisterFile::Vector;
                let mnemonic = if is_vector {
                    "v_mov_b32_e32"
                } else {
                    "s_mov_b32"
                };
                self.push(Instruction::new(mnemonic, [to.into(), from]));
                continue;
            }
            // Only cycles are left.
            let Some((to, from)) = moves.pop() else {
                return;
            };
            self.swap(to, &from);
            let readers = moves
                .iter_mut()
                .filter(|(_, read)| read.register() == Some(to));
            readers.for_each(|(_, read)| read.clone_from(&from));
        }
    }

    fn swap(&mut self, register: Register, other: &Operand) {
        let (a, b) = (&Operand::from(register), other);
        let xor = match register.file {
            RegisterFile::Vector if self.context.generation() >= Generation::Gfx9 => {
                return self.push(Instruction::new("v_swap_b32", [a.clone(), b.clone()]));
            }
            RegisterFile::Vector => "v_xor_b32_e32",
            _ => "s_xor_b32",
        };
        for to in [a, b, a] {
            self.push(Instruction::new(xor, [to, a, b].map(Operand::clone)));
        }
    }

    /// An operand of a vector instruction, which under true16 names its half of a VGPR.
    fn half_operand(&self, opcode: Opcode, ty: Ty, source: Source) -> Operand {
        let whole = opcode.form == Form::Packed && source.select_high;
        let mut operand = match source.place {
            Place::Const(bits) if whole => (bits as i64).into(),
            place => self.operand(place, ty),
        };
        let names_halves = self.context.has(Feature::RealTrue16) && opcode.form != Form::Packed;
        if let OperandKind::Register(register) = &mut operand.kind
            && names_halves
            && ty.bits() == 16
            && register.file == RegisterFile::Vector
        {
            register.half = Some(if source.high { Half::High } else { Half::Low });
        }
        if opcode.form != Form::Packed {
            (operand.neg, operand.abs) = (source.sign.neg, source.sign.abs);
        }
        operand
    }

    fn vector(&mut self, inst: &Inst, opcode: Opcode) {
        let target = self.context.target;
        self.copy(inst.written_slots().zip(inst.merge));
        let results = inst.dsts.iter().map(|&place| {
            let source = Source {
                high: inst.merge.is_some(),
                ..place.into()
            };
            self.half_operand(opcode, opcode.dst, source)
        });
        let sources = inst.srcs.iter().zip(opcode.src);
        let sources = sources.map(|(&source, ty)| self.half_operand(opcode, ty, source));
        let mut instruction = Instruction {
            mnemonic: [opcode.stem, opcode.suffix].concat(),
            encoding: match opcode.form {
                Form::Short if inst.needs_sdwa(target) => Encoding::Sdwa,
                Form::Short if inst.fits_32_bits(self.code, target) => Encoding::E32,
                Form::Short => Encoding::E64,
                _ => Encoding::None,
            },
            operands: results.chain(sources).collect(),
            modifiers: Vec::new(),
        };
        if matches!(opcode.form, Form::Packed | Form::Mix) {
            instruction = with_lane_lists(instruction, inst, opcode.form == Form::Packed);
        }
        if inst.clamp {
            instruction = instruction.with("clamp", ModifierValue::Flag);
        }
        if let Some((name, factor)) = inst.omod {
            instruction = instruction.with(name, ModifierValue::Integer(factor));
        }
        if instruction.encoding == Encoding::Sdwa {
            instruction = with_selectors(instruction, inst, opcode);
        }
        self.push(instruction);
    }
}

/// Adds the per-source lists of a packed or mix instruction, leaving out the defaults.
fn with_lane_lists(mut instruction: Instruction, inst: &Inst, packed: bool) -> Instruction {
    type Bit = fn(&Source) -> bool;
    let lists: [(&str, bool, Bit); 4] = [
        ("op_sel", false, |source| source.high),
        ("op_sel_hi", packed, |source| source.select_high),
        ("neg_lo", false, |source| source.sign.neg),
        ("neg_hi", false, |source| source.neg_high),
    ];
    for (name, default, bit) in lists.into_iter().take(if packed { 4 } else { 2 }) {
        if inst.srcs.iter().any(|source| bit(source) != default) {
            let bits = inst.srcs.iter().map(|source| bit(source).into());
            instruction = instruction.with(name, ModifierValue::List(bits.collect()));
        }
    }
    instruction
}

fn with_selectors(instruction: Instruction, inst: &Inst, opcode: Opcode) -> Instruction {
    let part = |high| if high { "WORD_1" } else { "DWORD" };
    let unused = if inst.merge.is_some() {
        "UNUSED_PRESERVE"
    } else {
        "UNUSED_PAD"
    };
    let result = [
        ("dst_sel", part(inst.merge.is_some())),
        ("dst_unused", unused),
    ];
    let sources = ["src0_sel", "src1_sel"].into_iter().zip(&inst.srcs);
    let result = result.into_iter().filter(|_| opcode.dst.bits() > 1);
    let fields = result.chain(sources.map(|(name, source)| (name, part(source.high))));
    fields.fold(instruction, |instruction, (name, value)| {
        instruction.with(name, ModifierValue::Identifier(value.to_owned()))
    })
}
