//! Loads and stores.
//!
//! A value is stored scalar by scalar, as bytes that each keep a poison bit. An access through a
//! poison or misaligned pointer is undefined. The exception is a volatile access through a constant
//! `undef` or `poison`, which LLVM's tests use as a source or a sink of values.

use negzero_ir::{CastOp, Constant, Instruction, InstructionKind, Operand, Type};

use super::interpreter::Interpreter;
use super::meaning::{EffectKind, Scalar};
use super::value::{Lane, Origin, Pointer, misaligned, regroup};
use crate::address::{Address, Byte};
use crate::launch::Reach;
use crate::types::{format_of, leaf_widths, limbs};
use crate::{Rule, Unsupported};

const CONSTANT_SPACE: u32 = 4;

impl Interpreter<'_> {
    /// The pointer of an access of `size` bytes, or `None` where LLVM's tests mean a source or a
    /// sink.
    pub(super) fn pointer(
        &mut self,
        pointer: &Operand,
        (size, align): (u64, u64),
        volatile: bool,
    ) -> Result<Option<Pointer>, Unsupported> {
        let g = self.g;
        let ty = self.function.operand_type(pointer);
        if !matches!(ty, Type::Ptr(0 | 1 | 3..=5)) {
            return self.unsupported(format!("memory behind `{ty}`"));
        }
        if matches!(
            pointer,
            Operand::Constant(Constant::Undef(_) | Constant::Poison(_))
        ) {
            self.undefined_if(g.bool(!volatile));
            return Ok(None);
        }
        let lane = self.read(pointer)?[0];
        let lane = self.definite(lane, "an address");
        // Only a flat null is invalid. Other global pointers are merely taken not to be null,
        // unless they are constants, as in LLVM's tests. That premise is not held against a target.
        let is_valid = match ty {
            Type::Ptr(0) => !self.null_is_invalid(&ty),
            Type::Ptr(3 | 5) => true,
            _ => g.value(lane.bits).is_some() || self.meaning.freedoms.is_target,
        };
        let null = g.and(g.bool(!volatile && !is_valid), g.equals(lane.bits, 0));
        self.undefined_if(g.any([lane.poison, null, misaligned(g, lane.bits, align)]));
        let (parts, is_generic) = self.parts(pointer, lane, size);
        Ok(Some(Pointer {
            parts,
            origin: lane.origin,
            align,
            is_generic,
        }))
    }

    fn points_to_constant(&self, pointer: &Operand) -> bool {
        self.function.operand_type(pointer) == Type::Ptr(CONSTANT_SPACE)
            || (pointer.as_value()).is_some_and(|id| self.constant_pointers.contains(&id))
    }

    /// Memory stays constant when its pointer is cast to another address space.
    pub(super) fn follow_constant_pointer(&mut self, instruction: &Instruction) {
        let is_constant = match &instruction.kind {
            InstructionKind::Cast {
                op: CastOp::AddrSpaceCast | CastOp::Bitcast,
                value: base,
            }
            | InstructionKind::GetElementPtr { pointer: base, .. } => self.points_to_constant(base),
            InstructionKind::Select {
                if_true, if_false, ..
            } => self.points_to_constant(if_true) && self.points_to_constant(if_false),
            InstructionKind::Address(global) => global.is_constant,
            InstructionKind::Phi(incoming) => {
                incoming.iter().all(|edge| self.points_to_constant(&edge.0))
            }
            _ => false,
        };
        self.constant_pointers
            .extend(instruction.result.filter(|_| is_constant));
    }

    /// Each scalar of a type in memory, with its offset in bytes.
    pub(super) fn layout(&self, ty: &Type) -> Result<Vec<(u64, Type)>, Unsupported> {
        leaf_widths(ty, self.line)?;
        let leaves = ty.leaf_offsets();
        if leaves.iter().any(|(_, bit)| bit % 8 != 0) {
            return self.unsupported(format!("`{ty}` in memory"));
        }
        let placed = |(leaf, bit): (Type, u64)| (bit / 8..).step_by(8).zip(limbs(leaf));
        Ok(leaves.into_iter().flat_map(placed).collect())
    }

    pub(super) fn load(
        &mut self,
        pointer: &Operand,
        ty: &Type,
        align: u64,
        volatile: bool,
        invariant: bool,
    ) -> Result<Vec<Lane>, Unsupported> {
        let (g, size) = (self.g, ty.store_size());
        let Some(accessed) = self.pointer(pointer, (size, align), volatile)? else {
            let mut position = 0..;
            let scalars = self.scalars_in(ty, |this, _, size| {
                this.source(position.next().unwrap_or(0), 8 * size as u32)
            })?;
            self.record(EffectKind::Load { size, volatile }, scalars.clone());
            return Ok(self.used_again(scalars.iter().map(|it| it.1).collect()));
        };
        // A kernel's arguments lie apart from all other memory.
        if let [only] = accessed.parts[..]
            && let Some(start) = self.kernel.offset_of(g, only.address.bits, self.line)?
        {
            let scalars = self.scalars_in(ty, |this, offset, size| {
                Lane::defined(
                    g,
                    g.join(&this.kernel.bytes(g, start.wrapping_add(offset), size)),
                )
            })?;
            return Ok(scalars.iter().map(|it| it.1).collect());
        }
        let constant = invariant || self.points_to_constant(pointer);
        self.load_through(&accessed, ty, volatile, constant)
    }

    pub(super) fn load_through(
        &mut self,
        pointer: &Pointer,
        ty: &Type,
        volatile: bool,
        constant: bool,
    ) -> Result<Vec<Lane>, Unsupported> {
        let g = self.g;
        let mut bytes = vec![Byte::defined(g, g.constant(8, 0)); ty.store_size() as usize];
        for part in &pointer.parts {
            let guard = g.and(self.guard, part.applies);
            let loaded = match self.access_recorder(part) {
                Some((recorder, reach)) => recorder.load(Reach {
                    is_constant: constant,
                    ..reach
                }),
                None => (self.meaning.memory).load_under(g, guard, part.address, part.size),
            };
            for (byte, new) in bytes[part.range()].iter_mut().zip(loaded) {
                byte.bits = g.ite(part.is_taken, new.bits, byte.bits);
                byte.poison = g.ite(part.is_taken, new.poison, byte.poison);
            }
        }
        let scalars = self.scalars_of(ty, &bytes)?;
        for part in &pointer.parts {
            let size = part.size;
            let kind = EffectKind::Load { size, volatile };
            self.record_part(kind, (pointer, part), &scalars).constant = constant;
        }
        Ok(self.used_again(scalars.iter().map(|it| it.1).collect()))
    }

    /// The value of type `ty` that `bytes` hold.
    pub(super) fn scalars_of(
        &mut self,
        ty: &Type,
        bytes: &[Byte],
    ) -> Result<Vec<Scalar>, Unsupported> {
        self.scalars_in(ty, |this, offset, size| {
            let own = bytes[offset as usize..][..size as usize].iter();
            let own = Vec::from_iter(own.map(|byte| Lane::new(byte.bits, byte.poison)));
            regroup(this.g, &own, 64)[0]
        })
    }

    /// A value of type `ty`, from what `whole` gives for each scalar's offset and size.
    fn scalars_in(
        &mut self,
        ty: &Type,
        mut whole: impl FnMut(&Self, u64, u64) -> Lane,
    ) -> Result<Vec<Scalar>, Unsupported> {
        let mut scalars = Vec::new();
        for (offset, leaf) in self.layout(ty)? {
            let format = format_of(&leaf);
            let mut lane =
                self.without_padding(whole(self, offset, leaf.store_size()), leaf.bits());
            lane.origin = *self
                .stored_frames
                .get(&lane.bits)
                .filter(|_| leaf.is_ptr())
                .unwrap_or(&lane.origin);
            self.meaning.formats.extend(format);
            scalars.push((offset, self.recall_origin(format, lane.bits, lane), format));
        }
        Ok(scalars)
    }

    /// The low `width` bits of some bytes. LLVM takes the bits above an odd-sized integer to be
    /// clear, or to be whatever a store of such an integer has left there.
    fn without_padding(&self, bytes: Lane, width: u32) -> Lane {
        let g = self.g;
        let spare = g.width(bytes.bits) - width;
        if spare == 0 {
            return bytes;
        }
        let above = g.transform(&[g.extract(bytes.bits, width, spare)], |term, _| {
            (self.paddings.contains(&term)).then(|| g.constant(g.width(term), 0))
        });
        let lane = Lane::new(g.extract(bytes.bits, 0, width), bytes.poison);
        lane.poisoned_if(g, g.not(g.equals(above[0], 0)))
    }

    pub(super) fn store(
        &mut self,
        value: &Operand,
        pointer: &Operand,
        align: u64,
        volatile: bool,
    ) -> Result<(), Unsupported> {
        let ty = self.function.operand_type(value);
        let size = ty.store_size();
        let lanes = match self.notes_stored_frame(value, pointer)? {
            true => self.read(value)?,
            false => self.escaping(value)?,
        };
        let accessed = self.pointer(pointer, (size, align), volatile)?;
        let scalars = self.padded(&ty, lanes)?;
        match accessed {
            Some(accessed) => self.store_through(&accessed, &scalars, size, volatile)?,
            None => drop(self.record(EffectKind::Store { size, volatile }, scalars)),
        }
        Ok(())
    }

    /// Whether this stores the address of one `alloca` in another, as unoptimised code does. A
    /// launch follows that, since its loads from the stack give back the very term that was stored.
    fn notes_stored_frame(
        &mut self,
        value: &Operand,
        pointer: &Operand,
    ) -> Result<bool, Unsupported> {
        if self.surroundings.tape.is_none() {
            return Ok(false);
        }
        let is_frame = |lane: &Lane| matches!(lane.origin, Origin::Frame(_));
        let ([value], [pointer]) = (&self.lookup(value)?[..], &self.lookup(pointer)?[..]) else {
            return Ok(false);
        };
        let is_followed = is_frame(value) && is_frame(pointer);
        (self.stored_frames).extend(is_followed.then_some((value.bits, value.origin)));
        Ok(is_followed)
    }

    /// The scalars of a value as they are stored: each fills whole bytes.
    pub(super) fn padded(
        &mut self,
        ty: &Type,
        lanes: Vec<Lane>,
    ) -> Result<Vec<Scalar>, Unsupported> {
        let (g, mut scalars) = (self.g, Vec::new());
        for ((offset, leaf), lane) in self.layout(ty)?.into_iter().zip(lanes) {
            let padded = match leaf.bits().next_multiple_of(8) - leaf.bits() {
                0 => lane,
                spare => {
                    let padding = self.meaning.freedoms.bits(g, Rule::Undef, spare);
                    self.paddings.push(padding);
                    Lane::new(g.concat(padding, lane.bits), lane.poison)
                }
            };
            scalars.push((offset, padded, format_of(&leaf)));
        }
        Ok(scalars)
    }

    /// The `size` bytes that hold `scalars`. Those between them are `undef`.
    pub(super) fn bytes_of(&mut self, scalars: &[Scalar], size: u64) -> Vec<Byte> {
        let (g, mut bytes) = (self.g, vec![None; size as usize]);
        for &(offset, lane, _) in scalars {
            for (slot, byte) in bytes[offset as usize..]
                .iter_mut()
                .zip(regroup(g, &[lane], 8))
            {
                let (bits, poison) = (byte.bits, byte.poison);
                *slot = Some(Byte { bits, poison });
            }
        }
        let filled =
            |byte: Option<Byte>| byte.unwrap_or_else(|| Byte::defined(g, self.fresh_undef(8)));
        bytes.into_iter().map(filled).collect()
    }

    pub(super) fn store_through(
        &mut self,
        pointer: &Pointer,
        scalars: &[Scalar],
        size: u64,
        volatile: bool,
    ) -> Result<(), Unsupported> {
        let (g, bytes) = (self.g, self.bytes_of(scalars, size));
        self.require_alive(pointer.origin);
        for part in &pointer.parts {
            self.kernel.refuse_store(g, part.address.bits, self.line)?;
            let (own, guard) = (
                bytes[part.range()].to_vec(),
                g.and(self.guard, part.applies),
            );
            match self.access_recorder(part) {
                Some((recorder, reach)) => recorder.store(reach, &own),
                None => self.meaning.memory.store(g, part.address, own, guard),
            }
            let size = part.size;
            self.record_part(
                EffectKind::Store { size, volatile },
                (pointer, part),
                scalars,
            );
        }
        Ok(())
    }

    pub(super) fn fill_with_undef(&mut self, address: Address, size: u64) {
        let g = self.g;
        let bytes: Vec<Byte> = (0..size)
            .map(|_| Byte::defined(g, self.fresh_undef(8)))
            .collect();
        self.meaning.memory.store(g, address, bytes, self.guard);
    }
}
