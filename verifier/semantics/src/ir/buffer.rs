//! Buffer descriptors, and the accesses through them.

use negzero_ir::{AtomicAccess, BufferAccess, Operand, Type};
use negzero_isa::Generation;

use super::atomic::Operation;
use super::interpreter::Interpreter;
use super::value::{Lane, Origin, Pointer, any_poison, regroup};
use crate::Unsupported;
use crate::address::Part;
use crate::caveat::Caveat;
use crate::hardware::{BufferOperands, UNSETTLED_BUFFER};

impl Interpreter<'_> {
    /// `llvm.amdgcn.make.buffer.rsrc`, from a pointer, a stride, a size and flags.
    pub(super) fn make_descriptor(
        &mut self,
        operands: &[Operand],
        ty: &Type,
    ) -> Result<Vec<Lane>, Unsupported> {
        let g = self.g;
        let values: Result<Vec<_>, _> = operands.iter().map(|it| self.escaping(it)).collect();
        let values = values?.concat();
        let widths = Vec::from_iter(values.iter().map(|it| g.width(it.bits)));
        if !matches!((ty, &widths[..]), (Type::Ptr(8), [64, 16, 32 | 64, 32])) {
            return self.unsupported("this form of `llvm.amdgcn.make.buffer.rsrc`");
        }
        if self.dialect.has_wide_buffers {
            let [pointer, stride, size, flags] = [0, 1, 2, 3].map(|at| g.zext(values[at].bits, 64));
            let fits = |field, bits| g.equals(g.extract(field, bits, 64 - bits), 0);
            self.undefined_if(g.not(g.and(fits(pointer, 57), fits(size, 45))));
            (self.meaning.assumptions)
                .insert("the pointer of a buffer descriptor fits in 57 bits, and its size in 45");
            let low = g.concat(g.zext(size, 7), g.zext(pointer, 57));
            let high = g.join(&[
                g.extract(size, 7, 38),
                g.constant(6, 0),
                g.zext(stride, 16),
                g.zext(flags, 4),
            ]);
            return Ok([low, high]
                .map(|limb| Lane::new(limb, any_poison(g, &values)))
                .into());
        }
        let fields =
            [(0, 48), (1, 16), (2, 32), (3, 32)].map(|(at, width)| g.zext(values[at].bits, width));
        let limb = |fields: &[_]| Lane::new(g.join(fields), any_poison(g, &values));
        Ok(fields.chunks(2).map(limb).collect())
    }

    /// `beyond` is added to the offset.
    pub(super) fn buffer_operands(
        &mut self,
        access: &BufferAccess,
        beyond: i64,
    ) -> Result<BufferOperands, Unsupported> {
        let g = self.g;
        let mut words = |operand| -> Result<Vec<_>, Unsupported> {
            let lanes = regroup(g, &self.read(operand)?, 32);
            self.undefined_if(any_poison(g, &lanes));
            let is_word = |it: &Lane| g.width(it.bits) == 32;
            Ok(lanes
                .into_iter()
                .filter(is_word)
                .map(|it| it.bits)
                .collect())
        };
        let places = [access.descriptor, access.offset, access.scalar_offset].into_iter();
        let places: Result<Vec<_>, _> = places.chain(access.index).map(&mut words).collect();
        let [a, b, c, d, offset, scalar_offset, ref index @ ..] = places?.concat()[..] else {
            return self.unsupported("a buffer access with these operands");
        };
        Ok(BufferOperands {
            descriptor: [a, b, c, d],
            index: index.first().copied(),
            offset: g.offset(offset, beyond),
            scalar_offset,
            is_wide: self.dialect.has_wide_buffers,
        })
    }

    pub(super) fn buffer_pointer(
        &mut self,
        access: &BufferAccess,
        size: u64,
        beyond: i64,
    ) -> Result<Pointer, Unsupported> {
        let (g, operands) = (self.g, self.buffer_operands(access, beyond)?);
        let generation = self.dialect.generation.unwrap_or(Generation::Gfx12);
        let unit = if access.atomic.is_some() { 8 } else { 4 };
        let (parts, is_unsettled) = operands.parts(g, generation, size, unit);
        // LLVM does not keep what a misaligned atomic does, or what one out of range returns.
        let misses = |part: &Part| {
            let low_bits = g.extract(part.address.bits, 0, size.clamp(2, 8).ilog2());
            g.not(g.and(part.is_taken, g.equals(low_bits, 0)))
        };
        let misses = parts.iter().filter(|_| access.atomic.is_some()).map(misses);
        let is_unsettled = g.and(self.guard, g.or(is_unsettled, g.any(misses)));
        (self.meaning.caveats).push(Caveat::blocks_counterexample(
            is_unsettled,
            UNSETTLED_BUFFER,
        ));
        self.meaning.descriptors.push(operands.descriptor);
        Ok(Pointer {
            parts,
            origin: Origin::Plain,
            align: 1,
            is_generic: false,
        })
    }

    pub(super) fn buffer_access(
        &mut self,
        access: &BufferAccess,
        result: &Type,
        is_result_used: bool,
    ) -> Result<Vec<Lane>, Unsupported> {
        let ty =
            &(access.values.first()).map_or(result.clone(), |it| self.function.operand_type(it));
        let size = ty.store_size();
        let gives_it = access.atomic.is_none() && !access.values.is_empty();
        let is_typed = *result == *if gives_it { &Type::Void } else { ty };
        if ty.is_aggregate() || !matches!(size, 1 | 2 | 4 | 8 | 12 | 16) || !is_typed {
            return self.unsupported(format!("a buffer access of `{ty}`"));
        }
        let values: Result<Vec<_>, _> = access.values.iter().map(|it| self.escaping(it)).collect();
        let (mut values, pointer) = (values?, self.buffer_pointer(access, size, 0)?);
        if let Some(atomic) = &access.atomic {
            let operation = Operation {
                atomic,
                ty,
                values,
                is_result_used,
            };
            let mut found = self.atomic_through(&pointer, &operation)?;
            if matches!(atomic.access, AtomicAccess::CompareExchange { .. }) {
                found.pop();
            }
            return Ok(found);
        }
        let Some(value) = values.pop() else {
            return self.load_through(&pointer, ty, false, false);
        };
        let scalars = self.padded(ty, value)?;
        self.store_through(&pointer, &scalars, size, false)
            .map(|()| Vec::new())
    }
}
