//! Loads, stores and inline assembly.

use negzero_ir::Type;
use negzero_isa::{
    Feature, Generation, Instruction, ModifierValue, OperandKind, RegisterFile, SpecialRegister,
};

use super::{Derived, Selector};
use crate::Refusal;
use crate::graph::{Access, Effect, EffectKind, I1, I64, Id, Ty};
use crate::machine::opcode::{LSHR, OR, SHL};
use crate::machine::{Counter, Fixed, Inst, Kind, Place};

/// The largest offset that every generation's instructions hold.
const MAX_OFFSET: u64 = 2047;

/// One machine access: its registers are ready, but it is not in the code yet.
struct Pending {
    fixed: Fixed,
    dsts: Vec<Place>,
    srcs: Vec<Place>,
}

/// The offsets and sizes, in bytes, of the machine accesses that make up one of the IR.
fn chunks(access: &Access) -> Vec<(u64, u64)> {
    let (size, mut offset, mut chunks) = (access.ty.store_size(), 0, Vec::new());
    let largest = if access.align >= 4 {
        16
    } else {
        access.align.max(1)
    };
    while offset < size {
        let chunk = 1 << largest.min(size - offset).ilog2();
        chunks.push((offset, chunk));
        offset += chunk;
    }
    chunks
}

impl Selector<'_> {
    /// Selects an effect, and gives the words of its result.
    pub(super) fn effect(&mut self, effect: &Effect) -> Result<Vec<Place>, Refusal> {
        match &effect.kind {
            EffectKind::Load(access) => self.access(effect, access, false),
            EffectKind::Store(access) => self.access(effect, access, true),
            EffectKind::InlineAsm {
                template,
                constraints,
                inputs,
                output,
            } if effect.guard.is_none() => {
                self.inline_asm(template, constraints, inputs, output, &effect.operands)
            }
            _ => Err(Refusal::new("inline assembly behind a branch")),
        }
    }

    /// A place of some words, copied to VGPRs unless it is there already.
    pub(super) fn in_vector(&mut self, place: Place, count: usize) -> Place {
        if self.code.is_vector(place) {
            return place;
        }
        let words: Vec<Place> = (0..count).map(|index| place.word(index)).collect();
        self.gather(RegisterFile::Vector, &words)
    }

    /// A word that is the same in every lane, as an SGPR or a constant.
    pub(super) fn uniform(&mut self, word: Place) -> Place {
        if !self.code.is_vector(word) {
            return word;
        }
        let scalar = self.code.fresh(RegisterFile::Scalar, 1);
        let read = Fixed::pure(Instruction::new("v_readfirstlane_b32", []));
        self.fixed(read, &[scalar], &[word]);
        scalar
    }

    /// The words of a scalar or vector as it lies in memory.
    fn image(&mut self, leaves: &[Id]) -> Vec<Place> {
        let at = |(index, &id): (usize, &Id)| (id, index as u32 * self.graph[id].ty.bits());
        let parts: Vec<_> = leaves.iter().enumerate().map(at).collect();
        self.assemble(&parts)
    }

    fn access(
        &mut self,
        effect: &Effect,
        access: &Access,
        stores: bool,
    ) -> Result<Vec<Place>, Refusal> {
        let pointer = effect.operands[0];
        let is_flat = match self.graph[pointer].ty {
            Ty::Ptr(0) if self.context.has(Feature::Flat) => true,
            Ty::Ptr(1 | 4) => false,
            other => {
                return Err(Refusal::new(format!(
                    "memory access through {}",
                    other.to_ir()
                )));
            }
        };
        let whole_bytes = access.ty.bits().is_multiple_of(8) || access.ty == I1.to_ir();
        if access.ty.is_aggregate() || !whole_bytes {
            return Err(Refusal::new(format!("a load or store of {}", access.ty)));
        }
        let (address, data) = (self.words(pointer), self.image(&effect.operands[1..]));
        let mut pending = Vec::new();
        for (offset, size) in chunks(access) {
            let (first, count) = (offset as usize / 4, size.div_ceil(4) as usize);
            let register = match stores {
                false => self.code.fresh(RegisterFile::Vector, count),
                true if count > 1 => self.gather(RegisterFile::Vector, &data[first..first + count]),
                true => {
                    let part = self.shift(LSHR, data[first], offset as u32 % 4 * 8);
                    self.in_vector(part, 1)
                }
            };
            pending.push(self.prepare(address, offset, size, register, stores, is_flat));
        }
        let loaded: Vec<Place> = pending
            .iter()
            .flat_map(|access| &access.dsts)
            .copied()
            .collect();
        self.perform(pending, effect.guard);
        let mut words = Vec::new();
        for ((offset, _), part) in chunks(access).into_iter().zip(loaded) {
            match words.pop_if(|_| offset % 4 != 0) {
                None => words.extend((0..part.slots().len()).map(|index| part.word(index))),
                Some(below) => {
                    let above = self.shift(SHL, part, offset as u32 % 4 * 8);
                    words.push(self.bitwise(OR, below, above));
                }
            }
        }
        Ok(words)
    }

    /// Only the accesses themselves run with lanes switched off, so all other values stay whole.
    fn perform(&mut self, pending: Vec<Pending>, guard: Option<Id>) {
        let saved = guard.map(|guard| self.new_mask("s_and_saveexec", &[self.mask(guard)]));
        for Pending { fixed, dsts, srcs } in pending {
            self.fixed(fixed, &dsts, &srcs);
        }
        if let Some(saved) = saved {
            let exec = match self.context.has(Feature::Wave32) {
                true => SpecialRegister::ExecLo,
                false => SpecialRegister::Exec,
            };
            self.on_masks("s_mov", Place::Special(exec), &[saved]);
        }
    }

    fn prepare(
        &mut self,
        mut address: [Place; 2],
        mut offset: u64,
        size: u64,
        data: Place,
        stores: bool,
        is_flat: bool,
    ) -> Pending {
        let segment = match self.context.generation() {
            Generation::Gfx6 => "buffer",
            Generation::Gfx7 | Generation::Gfx8 => "flat",
            _ if is_flat => "flat",
            _ => "global",
        };
        if offset > if segment == "flat" { 0 } else { MAX_OFFSET } {
            let step = [Place::Const(std::mem::take(&mut offset)), Place::Const(0)];
            address = self.add(address, step, I64, false);
        }
        let address = self.join(address);
        let address = self.in_vector(address, 2);
        let mnemonic = self.memory_mnemonic(segment, stores, size);
        let (mut srcs, mut template) = (vec![address], Instruction::new(&mnemonic, []));
        srcs.extend(stores.then_some(data));
        match segment {
            "global" => template.operands.push(OperandKind::Off.into()),
            "buffer" => {
                srcs.reverse();
                srcs.push(self.derive(Derived::Descriptor, |selector| {
                    selector.gather(RegisterFile::Scalar, &[0, 0, 0, 0xf000].map(Place::Const))
                }));
                template.operands.push(0.into());
                template = template.with("addr64", ModifierValue::Flag);
            }
            _ => {}
        }
        if offset > 0 {
            template = template.with("offset", ModifierValue::Integer(offset as i64));
        }
        let counter = match segment {
            "buffer" if stores => Counter::Export,
            "flat" => Counter::Flat,
            _ => Counter::Vector,
        };
        Pending {
            fixed: Fixed {
                counter: Some(counter),
                ..Fixed::effect(template)
            },
            dsts: (!stores).then_some(data).into_iter().collect(),
            srcs,
        }
    }

    /// The name of a load or store of 1, 2, 4, 8 or 16 bytes. A load zero-extends.
    pub(super) fn memory_mnemonic(&self, segment: &str, stores: bool, size: u64) -> String {
        let names = match (self.context.generation() >= Generation::Gfx11, stores) {
            (false, false) => ["ubyte", "ushort", "dword", "dwordx2", "dwordx4"],
            (false, true) => ["byte", "short", "dword", "dwordx2", "dwordx4"],
            (true, false) => ["u8", "u16", "b32", "b64", "b128"],
            (true, true) => ["b8", "b16", "b32", "b64", "b128"],
        };
        let direction = if stores { "store" } else { "load" };
        format!("{segment}_{direction}_{}", names[size.ilog2() as usize])
    }

    /// LLVM's tests use a comment with operands as a source or a sink.
    fn inline_asm(
        &mut self,
        template: &str,
        constraints: &str,
        inputs: &[Type],
        output: &Type,
        mut leaves: &[Id],
    ) -> Result<Vec<Place>, Refusal> {
        let is_comment = |line: &str| line.trim().is_empty() || line.trim().starts_with(';');
        if !template.lines().all(is_comment) {
            return Err(Refusal::new("inline assembly that is not a comment"));
        }
        let refusal = || {
            Refusal::new(format!(
                "inline assembly with the constraints \"{constraints}\""
            ))
        };
        let mut letters = constraints.split(',').filter(|letter| !letter.is_empty());
        let mut file = |prefix: &str, ty: &Type| {
            let fits =
                !ty.is_aggregate() && ty.scalar().bits().is_multiple_of(16) && ty.bits() <= 128;
            match letters
                .next()
                .and_then(|letter| letter.strip_prefix(prefix))
            {
                Some("v") if fits => Ok(RegisterFile::Vector),
                Some("s") if fits => Ok(RegisterFile::Scalar),
                _ => Err(refusal()),
            }
        };
        let (mut dsts, mut srcs) = (Vec::new(), Vec::new());
        if *output != Type::Void {
            dsts.push(
                self.code
                    .fresh(file("=", output)?, output.bits().div_ceil(32) as usize),
            );
        }
        for ty in inputs {
            let (file, (own, rest)) = (file("", ty)?, leaves.split_at(ty.leaf_count()));
            let mut words = self.image(own);
            if file == RegisterFile::Scalar {
                words
                    .iter_mut()
                    .for_each(|word| *word = self.uniform(*word));
            }
            srcs.push(self.gather(file, &words));
            leaves = rest;
        }
        if letters.next().is_some() {
            return Err(refusal());
        }
        let comment = Kind::InlineAsm(template.to_owned());
        self.code.insts.push(Inst::new(comment, &dsts, &srcs));
        let words = |place: &Place| (0..place.slots().len()).map(|i| place.word(i)).collect();
        Ok(dsts.first().map(words).unwrap_or_default())
    }
}
