//! Loads and stores.
//!
//! A value is stored scalar by scalar, as bytes that each keep a poison bit. An access through a
//! poison or misaligned pointer is undefined. The exception is a volatile access through a constant
//! `undef` or `poison`, which LLVM's tests use as a source or a sink of values.

use negzero_ir::{CastOp, Constant, Instruction, InstructionKind, Operand, Type};

use super::interpreter::Interpreter;
use super::meaning::EffectKind;
use super::value::{Lane, Origin, Pointer, misaligned, regroup};
use crate::address::{Address, AddressSpace};
use crate::memory::Byte;
use crate::types::{format_of, leaf_widths};
use crate::{Rule, Unsupported};

const CONSTANT_SPACE: u32 = 4;

impl Interpreter<'_> {
    /// The pointer of an access, or `None` where LLVM's tests mean a source or a sink.
    fn pointer(
        &mut self,
        pointer: &Operand,
        align: u64,
        volatile: bool,
    ) -> Result<Option<Pointer>, Unsupported> {
        let g = self.g;
        let ty = self.function.operand_type(pointer);
        let space = match ty {
            Type::Ptr(0 | 1 | CONSTANT_SPACE) => AddressSpace::Global,
            Type::Ptr(5) => AddressSpace::Private,
            _ => return self.unsupported(format!("memory behind `{ty}`")),
        };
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
            Type::Ptr(5) => true,
            _ => g.value(lane.bits).is_some() || self.meaning.freedoms.is_target,
        };
        let null = g.and(g.bool(!volatile && !is_valid), g.equals(lane.bits, 0));
        self.undefined_if(g.any([lane.poison, null, misaligned(g, lane.bits, align)]));
        // An `alloca` lies on the stack, even in a module that gives it a flat pointer.
        let space = match lane.origin {
            Origin::Frame(_) => AddressSpace::Private,
            _ => space,
        };
        let address = Address {
            space,
            bits: lane.bits,
        };
        Ok(Some(Pointer {
            address,
            origin: lane.origin,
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
        Ok(leaves
            .into_iter()
            .map(|(leaf, bit)| (bit / 8, leaf))
            .collect())
    }

    pub(super) fn load(
        &mut self,
        pointer: &Operand,
        ty: &Type,
        align: u64,
        volatile: bool,
        invariant: bool,
    ) -> Result<Vec<Lane>, Unsupported> {
        let g = self.g;
        let accessed = self.pointer(pointer, align, volatile)?;
        let address = accessed.map(|pointer| pointer.address);
        let kernarg = match address {
            Some(address) => self.kernel.offset_of(g, address.bits, self.line)?,
            None => None,
        };
        let mut scalars = Vec::new();
        for (position, (offset, leaf)) in self.layout(ty)?.into_iter().enumerate() {
            let size = leaf.store_size();
            let whole = match (address, kernarg) {
                (None, _) => self.source(position, leaf.bits().next_multiple_of(8)),
                (_, Some(start)) => Lane::defined(
                    g,
                    g.join(&self.kernel.bytes(g, start.wrapping_add(offset), size)),
                ),
                (Some(address), None) => {
                    let address = address.offset(g, offset as i64);
                    let bytes = self.meaning.memory.load_under(g, self.guard, address, size);
                    let bytes = bytes.iter().map(|byte| Lane::new(byte.bits, byte.poison));
                    regroup(g, &bytes.collect::<Vec<_>>(), 64)[0]
                }
            };
            let format = format_of(&leaf);
            let lane = self.without_padding(whole, leaf.bits());
            self.meaning.formats.extend(format);
            scalars.push((offset, self.recall_origin(format, lane.bits, lane), format));
        }
        let lanes = self.used_again(scalars.iter().map(|scalar| scalar.1).collect());
        // A kernel's arguments lie apart from all other memory.
        if kernarg.is_none() {
            let constant = invariant || self.points_to_constant(pointer);
            let size = ty.store_size();
            self.record(
                EffectKind::Load { size, volatile },
                accessed,
                scalars,
                constant,
            );
        }
        Ok(lanes)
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
        let g = self.g;
        let ty = self.function.operand_type(value);
        let (layout, lanes) = (self.layout(&ty)?, self.escaping(value)?);
        let accessed = self.pointer(pointer, align, volatile)?;
        let address = accessed.map(|pointer| pointer.address);
        if let Some(Pointer { address, origin }) = accessed {
            self.kernel.refuse_store(g, address.bits, self.line)?;
            self.require_alive(origin);
        }
        if let Some(address) = address.filter(|_| ty.is_aggregate()) {
            self.fill_with_undef(address, ty.store_size());
        }
        let mut scalars = Vec::new();
        for ((offset, leaf), lane) in layout.into_iter().zip(lanes) {
            let padded = match leaf.bits().next_multiple_of(8) - leaf.bits() {
                0 => lane,
                spare => {
                    let padding = self.meaning.freedoms.bits(g, Rule::Undef, spare);
                    self.paddings.push(padding);
                    Lane::new(g.concat(padding, lane.bits), lane.poison)
                }
            };
            if let Some(address) = address {
                let bytes = regroup(g, &[padded], 8).into_iter().map(|byte| Byte {
                    bits: byte.bits,
                    poison: byte.poison,
                });
                self.meaning
                    .memory
                    .store(g, address.offset(g, offset as i64), bytes, self.guard);
            }
            scalars.push((offset, padded, format_of(&leaf)));
        }
        self.record(
            EffectKind::Store {
                size: ty.store_size(),
                volatile,
            },
            accessed,
            scalars,
            false,
        );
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
