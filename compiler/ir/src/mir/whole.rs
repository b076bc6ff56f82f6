//! A whole function of generic MIR as IR, with its branches and its memory.
//!
//! It is read for one lane. So the masks of `SI_IF` and its kin become truth values, which say
//! whether this lane is among them.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::translate::{OrUnsupported, Translator, as_integers, ends_function, lanes_of, misfit};
use super::{Function, Instruction, Operand as MirOperand, Output, Side, Unit};
use crate::{
    BinaryOp, BlockId, CastOp, Constant, FunctionBuilder, InstructionKind, Operand, Terminator,
    Type, Unsupported,
};

/// What a function finds on entry.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    /// An `i32` for each register that it reads.
    pub registers: BTreeMap<Unit, Operand>,
    /// The first of the registers that point to a kernel's arguments.
    pub kernarg_pointer: Option<Unit>,
    /// Those arguments, as one `i8` for each byte.
    pub kernargs: Vec<Operand>,
}

/// A function that lacks only its return.
pub struct Appended {
    /// It is at the end of the block that returns.
    pub builder: FunctionBuilder,
    /// The last value that was written to each register.
    pub registers: BTreeMap<Unit, Operand>,
}

struct Whole<'f> {
    translator: Translator<'f>,
    entry: &'f Entry,
    blocks: FxHashMap<u32, BlockId>,
    /// The virtual registers that point into the kernel's arguments, with their offsets.
    kernarg_offsets: FxHashMap<&'f str, u64>,
    phis: Vec<(Operand, &'f Instruction)>,
}

/// Appends the code of `function` to the block that `builder` is in.
pub fn append(
    mut builder: FunctionBuilder,
    function: &Function,
    entry: &Entry,
) -> Result<Appended, Unsupported> {
    let body = &function.body;
    let blocks = FxHashMap::from_iter(
        body.blocks
            .iter()
            .map(|it| (it.number, builder.add_block())),
    );
    builder.terminate(Terminator::Br(BlockId(1)));
    let mut whole = Whole {
        translator: Translator::new(builder, Side::Target, body, entry.registers.clone()),
        entry,
        blocks,
        kernarg_offsets: FxHashMap::default(),
        phis: Vec::new(),
    };
    let exit = whole.run();
    let Translator {
        mut builder,
        outputs,
        ..
    } = whole.translator;
    builder.block = exit.map_err(|reason| Unsupported {
        line: builder.line,
        reason,
    })?;
    let registers = outputs
        .into_iter()
        .filter_map(|(output, value)| match output {
            Output::Register(unit) => Some((unit, value)),
            _ => None,
        });
    Ok(Appended {
        builder,
        registers: registers.collect(),
    })
}

impl<'f> Whole<'f> {
    /// Gives the block that returns.
    fn run(&mut self) -> OrUnsupported<BlockId> {
        let (body, mut exit) = (self.translator.body, None);
        for (at, block) in body.blocks.iter().enumerate() {
            let own = self.blocks[&block.number];
            let mut next = body.blocks.get(at + 1).map(|it| self.blocks[&it.number]);
            self.translator.builder.block = own;
            let mut branch = None;
            for instruction in &block.instructions {
                self.translator.builder.line = instruction.line;
                match instruction.opcode.as_str() {
                    "G_BR" => next = Some(self.target(instruction)?),
                    opcode if ends_function(opcode) && exit.replace(own).is_some() => {
                        return Err("a second return".to_owned());
                    }
                    opcode => {
                        let taken = self
                            .step(instruction)
                            .map_err(|what| format!("{opcode}{what}"))?;
                        if let Some(condition) = taken {
                            branch = Some((condition, self.target(instruction)?));
                        }
                    }
                }
            }
            self.translator
                .builder
                .terminate(match (branch, next.filter(|_| exit != Some(own))) {
                    (Some((condition, if_true)), Some(if_false)) => Terminator::CondBr {
                        condition,
                        if_true,
                        if_false,
                    },
                    (_, next) => next.map_or(Terminator::Unreachable, Terminator::Br),
                });
        }
        self.connect_phis()?;
        exit.ok_or("a function that does not return".to_owned())
    }

    fn target(&self, instruction: &Instruction) -> OrUnsupported<BlockId> {
        match instruction.operands.last() {
            Some(MirOperand::Block(number)) => self.blocks.get(number).copied().ok_or_else(misfit),
            _ => Err(misfit()),
        }
    }

    fn connect_phis(&mut self) -> OrUnsupported<()> {
        for (result, phi) in std::mem::take(&mut self.phis) {
            let incoming = phi.operands.chunks(2).map(|pair| match pair {
                [MirOperand::Register(value), MirOperand::Block(from)] => {
                    let value = self.translator.virtuals.get(value.name.as_str());
                    value.cloned().zip(self.blocks.get(from).copied())
                }
                _ => None,
            });
            let incoming = incoming.collect::<Option<_>>().ok_or_else(misfit)?;
            let mut all = self.translator.builder.function.instructions_mut();
            let made = all.find(|it| it.result == result.as_value());
            made.ok_or_else(misfit)?.kind = InstructionKind::Phi(incoming);
        }
        Ok(())
    }

    /// Translates an instruction. For a branch, gives the condition on which it is taken.
    fn step(&mut self, instruction: &'f Instruction) -> OrUnsupported<Option<Operand>> {
        let name = match instruction.operands.first() {
            Some(MirOperand::Intrinsic(name)) => name.as_str(),
            _ => instruction.opcode.as_str(),
        };
        if self.follow_kernarg_pointer(instruction, name) {
            return Ok(None);
        }
        let (results, taken) = match name {
            "G_PHI" => {
                let def = instruction.defs.first().ok_or_else(misfit)?;
                let ty = as_integers(&self.translator.declared_type(def)?);
                let phi = self
                    .translator
                    .builder
                    .push(ty, InstructionKind::Phi(Vec::new()));
                self.phis.push((phi.clone(), instruction));
                (vec![phi], None)
            }
            "G_LOAD" | "G_ZEXTLOAD" | "G_SEXTLOAD" => (vec![self.load(instruction)?], None),
            "G_AMDGPU_CLAMP" | "G_AMDGPU_FMIN_LEGACY" | "G_AMDGPU_FMAX_LEGACY" => {
                (vec![self.translator.nearly(instruction)?], None)
            }
            "G_ASSERT_ZEXT" | "G_ASSERT_SEXT" | "G_ASSERT_ALIGN" => {
                (self.translator.sources(instruction)?, None)
            }
            "G_STORE" => return self.store(instruction).map(|()| None),
            "llvm.amdgcn.end.cf" | "SI_END_CF" => return Ok(None),
            "G_BRCOND"
            | "SI_IF"
            | "SI_ELSE"
            | "SI_LOOP"
            | "llvm.amdgcn.if"
            | "llvm.amdgcn.else"
            | "llvm.amdgcn.loop"
            | "llvm.amdgcn.if.break" => self.masks(instruction, name)?,
            _ => return self.translator.instruction(instruction).map(|()| None),
        };
        for (def, value) in instruction.defs.iter().zip(results) {
            self.translator.write(def, value)?;
        }
        Ok(taken)
    }

    fn masks(
        &mut self,
        instruction: &Instruction,
        name: &str,
    ) -> OrUnsupported<(Vec<Operand>, Option<Operand>)> {
        let translator = &mut self.translator;
        let sources = translator.sources(instruction)?.into_iter();
        let sources = Vec::from_iter(sources.map(|it| translator.truth(it)));
        let first = sources.first().ok_or_else(misfit)?.clone();
        let opposite = translator
            .builder
            .binary(BinaryOp::Xor, &first, Constant::int(1, 1));
        let (truths, taken) = match (name, &sources[..]) {
            ("G_BRCOND", _) => (Vec::new(), Some(first)),
            ("llvm.amdgcn.if.break", [a, b]) => {
                (vec![translator.builder.binary(BinaryOp::Or, a, b)], None)
            }
            _ if name.starts_with("SI_") => (vec![opposite.clone()], Some(opposite)),
            _ => (vec![first, opposite], None),
        };
        let widened = instruction.defs.iter().zip(truths).map(|(def, truth)| {
            let ty = as_integers(&translator.declared_type(def)?);
            Ok(translator.resize(truth, &ty))
        });
        Ok((widened.collect::<OrUnsupported<_>>()?, taken))
    }

    fn kernarg_offset(&self, operand: Option<&MirOperand>) -> Option<u64> {
        let register = operand?.as_register()?;
        match register.units() {
            Some(units) => {
                (units.len() == 2 && Some(units[0]) == self.entry.kernarg_pointer).then_some(0)
            }
            None => self.kernarg_offsets.get(register.name.as_str()).copied(),
        }
    }

    /// Notes an instruction that gives a pointer into the kernel's arguments, if this is one.
    fn follow_kernarg_pointer(&mut self, instruction: &'f Instruction, name: &str) -> bool {
        let base = self.kernarg_offset(instruction.operands.first());
        let step = || {
            let step = instruction.operands.get(1)?.as_register()?;
            let mut all = self.translator.body.instructions();
            match &all
                .find(|it| it.defs.iter().any(|def| def.name == step.name))?
                .operands[..]
            {
                [MirOperand::Constant(step)] => step.bits(),
                _ => None,
            }
        };
        let offset = match name {
            "llvm.amdgcn.kernarg.segment.ptr" => Some(0),
            "COPY" => base,
            "G_PTR_ADD" => base.and_then(|base| base.checked_add(step()?)),
            _ => None,
        };
        let known = instruction.defs.first().zip(offset);
        self.kernarg_offsets
            .extend(known.map(|(def, offset)| (def.name.as_str(), offset)));
        known.is_some()
    }

    fn pointer(&mut self, operand: Option<&MirOperand>) -> OrUnsupported<Operand> {
        let register = operand
            .and_then(MirOperand::as_register)
            .ok_or_else(misfit)?;
        let (ty, address) = (
            self.translator.declared_type(register)?,
            self.translator.read(register)?,
        );
        Ok(self.translator.builder.cast(CastOp::IntToPtr, address, ty))
    }

    /// MIR's alignments are not read, so no access claims one.
    fn without_alignment(&mut self) {
        if let Some(InstructionKind::Load { align, .. } | InstructionKind::Store { align, .. }) =
            self.translator.builder.last_mut().map(|it| &mut it.kind)
        {
            *align = 1;
        }
    }

    fn load(&mut self, instruction: &Instruction) -> OrUnsupported<Operand> {
        let def = instruction.defs.first().ok_or_else(misfit)?;
        let wanted = as_integers(&self.translator.declared_type(def)?);
        let bytes = instruction
            .loaded_type()
            .ok_or_else(misfit)?
            .bits()
            .div_ceil(8);
        let held = match wanted.bits() == 8 * bytes {
            true => wanted.clone(),
            false => Type::Int(8 * bytes),
        };
        let value = match self.kernarg_offset(instruction.operands.first()) {
            Some(offset) => {
                let own = self
                    .entry
                    .kernargs
                    .iter()
                    .skip(offset as usize)
                    .take(bytes as usize);
                let own = Vec::from_iter(own.cloned());
                self.translator
                    .regroup(&own, &[lanes_of(bytes, 8)])?
                    .remove(0)
            }
            None => {
                let pointer = self.pointer(instruction.operands.first())?;
                let value = self.translator.builder.load(held.clone(), pointer);
                self.without_alignment();
                value
            }
        };
        let value = self.translator.builder.bitcast(value, held.clone());
        Ok(
            match instruction.opcode == "G_SEXTLOAD" && wanted.bits() > held.bits() {
                true => self.translator.builder.cast(CastOp::SExt, value, wanted),
                false => self.translator.resize(value, &wanted),
            },
        )
    }

    fn store(&mut self, instruction: &Instruction) -> OrUnsupported<()> {
        let register = instruction
            .operands
            .first()
            .and_then(MirOperand::as_register);
        let mut value = self.translator.read(register.ok_or_else(misfit)?)?;
        let stored = as_integers(&instruction.stored_type().ok_or_else(misfit)?);
        if stored.bits() != self.translator.builder.ty(&value).bits() {
            value = self.translator.resize(value, &stored);
        }
        let pointer = self.pointer(instruction.operands.get(1))?;
        self.translator.builder.store(value, pointer);
        self.without_alignment();
        Ok(())
    }
}
