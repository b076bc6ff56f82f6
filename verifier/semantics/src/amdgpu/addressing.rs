//! How each family of memory instructions forms its address.
//!
//! The result is a list of parts, since a flat address may lie in any of three spaces, and a buffer
//! checks each dword's range. An access that the hardware might treat differently blocks a proof.

use negzero_isa::{Feature, Generation, Instruction, Operand, OperandKind};
use negzero_term::Term;

use super::interface::{Access, Location, Route, StackBase};
use super::machine::{Machine, Outcome};
use super::modifiers::Modifiers;
use super::row::{B32, Family, Transfer};
use crate::address::{Address, AddressSpace, Part};
use crate::caveat::Caveat;
use crate::hardware::{BufferOperands, UNSETTLED_BUFFER};

/// The operands of a memory instruction, by their use.
pub(super) struct Operands<'i> {
    pub destination: Option<&'i Operand>,
    pub data: Vec<&'i Operand>,
    pub address: Vec<&'i Operand>,
}

impl<'i> Operands<'i> {
    /// Those of an instruction that has only an address.
    pub fn of_address(address: &'i [Operand]) -> Self {
        Operands {
            destination: None,
            data: Vec::new(),
            address: address.iter().collect(),
        }
    }
}

/// How much an instruction reaches.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub family: Family,
    /// In bytes, at each of its addresses.
    pub size: u32,
    /// For two addresses, how many elements one step of the offsets is.
    pub stride: Option<u32>,
    pub is_atomic: bool,
}

impl Extent {
    pub fn of(
        Transfer {
            family,
            size,
            stride,
            ..
        }: Transfer,
    ) -> Extent {
        Extent {
            family,
            size,
            stride,
            is_atomic: false,
        }
    }
}

pub(super) struct Reached {
    pub parts: Vec<Part>,
    pub route: Route,
    pub stack_base: Option<StackBase>,
}

impl Machine<'_> {
    /// Sorts the operands of an instruction that has so many for `data`. A buffer instruction has
    /// one for both its data and its result.
    pub(super) fn memory_operands<'i>(
        &self,
        instruction: &'i Instruction,
        family: Family,
        returns: bool,
        data: usize,
    ) -> Outcome<Operands<'i>> {
        let mut address = Vec::from_iter(&instruction.operands);
        address.iter().try_for_each(|it| self.require_plain(it))?;
        let is_buffer = family == Family::Buffer;
        if address.len() <= usize::from(returns) + data {
            return self.refuse("this number of operands");
        }
        let first = (returns || is_buffer).then(|| address.remove(0));
        let data = match is_buffer {
            true => Vec::from_iter(first.filter(|_| data > 0)),
            false => address.drain(1..1 + data).collect(),
        };
        Ok(Operands {
            destination: first.filter(|_| returns),
            data,
            address,
        })
    }

    /// The accesses that an instruction makes, each with the part of the data that it carries.
    pub(super) fn accesses(
        &mut self,
        extent: Extent,
        operands: &Operands,
        modifiers: &mut Modifiers,
    ) -> Outcome<Vec<(Part, Access)>> {
        let reached = self.reach(extent, &operands.address, modifiers)?;
        Ok(self.accesses_of(&reached))
    }

    pub(super) fn accesses_of(&self, reached: &Reached) -> Vec<(Part, Access)> {
        let g = self.g;
        let guard = match reached.route {
            Route::Scalar => self.state.guard,
            _ => self.lane_guard(),
        };
        let access = |part: Part| {
            let Address { space, bits } = part.address;
            let access = Access {
                space,
                address: bits,
                size: part.size as u32,
                guard: self.wave.unless_never(g.and(guard, part.applies)),
                generic: reached.route == Route::Flat && self.environment.may_be_generic(bits),
                route: reached.route,
                stack_base: (reached.stack_base).filter(|_| space == AddressSpace::Private),
                line: self.line,
            };
            (part, access)
        };
        reached.parts.iter().copied().map(access).collect()
    }

    fn reach(
        &mut self,
        extent: Extent,
        operands: &[&Operand],
        modifiers: &mut Modifiers,
    ) -> Outcome<Reached> {
        let (g, size) = (self.g, u64::from(extent.size));
        let is_valid = |offset: i64| match extent.family {
            Family::Local => (0..1 << 16).contains(&offset) && extent.stride.is_none(),
            _ => offset.unsigned_abs() < 1 << 24,
        };
        let offset = modifiers.integer("offset", is_valid).unwrap_or(0);
        let can_scale = self.target.has(Feature::ScaleOffset)
            && !matches!(extent.family, Family::Buffer | Family::Local);
        let scale = if can_scale && modifiers.flag("scale_offset") {
            size
        } else {
            1
        };
        let whole = |address: Address, route, stack_base| Reached {
            parts: vec![Part::whole(g, address.offset(g, offset), size)],
            route,
            stack_base,
        };
        Ok(match (extent.family, operands) {
            (Family::Scalar, [base, rest @ ..]) if rest.len() <= 1 => {
                let address = self.scalar_address(base, rest.first().copied(), scale)?;
                whole(Address::global(address), Route::Scalar, None)
            }
            (Family::Flat, [vector, base @ ..]) if base.len() <= usize::from(can_scale) => {
                self.check_flat_offset(offset);
                let flat = self.vector_address(vector, base.first().copied(), scale)?;
                let Some(apertures) = self.environment.apertures() else {
                    self.assume("flat addresses point to global memory");
                    return Ok(whole(Address::global(flat), Route::Flat, None));
                };
                Reached {
                    parts: apertures.split(g, flat, offset, size),
                    route: Route::Flat,
                    stack_base: Some(self.flat_scratch()),
                }
            }
            (Family::Global, [vector, base]) => {
                let address = self.vector_address(vector, Some(base), scale)?;
                whole(Address::global(address), Route::Segment, None)
            }
            (Family::Scratch, [vector, base]) => {
                let address =
                    Address::private(self.scratch_address([vector, base], offset, scale)?);
                whole(address, Route::Segment, Some(self.flat_scratch()))
            }
            (Family::Buffer, &[vector, descriptor, scalar]) => {
                self.buffer_parts(extent, [vector, descriptor, scalar], offset, modifiers)?
            }
            (Family::Local, [address]) => Reached {
                parts: self.local_parts(extent, address, offset, modifiers)?,
                route: Route::Segment,
                stack_base: None,
            },
            _ => return self.refuse("this number of operands"),
        })
    }

    fn flat_scratch(&mut self) -> StackBase {
        StackBase::FlatScratch(
            self.read_joined(&[Location::FlatScratchLo, Location::FlatScratchHi]),
        )
    }

    pub(super) fn read_vector(&mut self, operand: &Operand, dwords: u32) -> Outcome<Term> {
        Ok(self.read_joined(&self.vector_locations(operand, dwords)?))
    }

    fn read_scalar_pair(&mut self, operand: &Operand) -> Outcome<Term> {
        match &self.scalar_locations(operand, 2)?[..] {
            [] => self.refuse("`null` as an address"),
            pair => Ok(self.read_joined(pair)),
        }
    }

    /// A pair of VGPRs, or an SGPR `base` with one VGPR as its offset.
    fn vector_address(
        &mut self,
        vector: &Operand,
        base: Option<&Operand>,
        scale: u64,
    ) -> Outcome<Term> {
        let g = self.g;
        let Some(base) = base.filter(|it| it.kind != OperandKind::Off) else {
            return match scale {
                1 => self.read_vector(vector, 2),
                _ => self.refuse("`scale_offset` without an SGPR base"),
            };
        };
        let offset = match self.target.has(Feature::ScaleOffset) {
            true => g.sext(self.read_vector(vector, 1)?, 64),
            false => g.zext(self.read_vector(vector, 1)?, 64),
        };
        Ok(g.add(
            self.read_scalar_pair(base)?,
            g.mul(offset, g.constant(64, scale)),
        ))
    }

    fn scalar_address(
        &mut self,
        base: &Operand,
        offset: Option<&Operand>,
        scale: u64,
    ) -> Outcome<Term> {
        let g = self.g;
        let counts_dwords = self.target.generation() <= Generation::Gfx7;
        let offset = match offset.map(|it| (it, &it.kind)) {
            None => g.constant(64, 0),
            Some((_, &OperandKind::Integer(dwords))) if counts_dwords => {
                g.constant(64, (dwords as u64) << 2)
            }
            Some((_, &OperandKind::Integer(bytes))) => g.constant(64, bytes as u64),
            Some((offset, _)) => g.mul(
                g.zext(self.read_scalar(offset, B32)?, 64),
                g.constant(64, scale),
            ),
        };
        Ok(g.add(self.read_scalar_pair(base)?, offset))
    }

    /// The address without the immediate `offset`.
    fn scratch_address(
        &mut self,
        [vector, base]: [&Operand; 2],
        offset: i64,
        scale: u64,
    ) -> Outcome<Term> {
        let g = self.g;
        let base = (base.kind != OperandKind::Off)
            .then(|| self.read_scalar(base, B32))
            .transpose()?;
        let vector = (vector.kind != OperandKind::Off)
            .then(|| self.read_vector(vector, 1))
            .transpose()?;
        let vector = vector.map(|it| g.mul(it, g.constant(32, scale)));
        self.check_scratch_address(vector, base, offset);
        let parts = base.into_iter().chain(vector);
        Ok(parts.fold(g.constant(32, 0), |sum, part| g.add(sum, part)))
    }

    fn local_parts(
        &mut self,
        extent: Extent,
        address: &Operand,
        offset: i64,
        modifiers: &mut Modifiers,
    ) -> Outcome<Vec<Part>> {
        let (g, base, size) = (
            self.g,
            self.read_vector(address, 1)?,
            u64::from(extent.size),
        );
        let mut offsets = vec![offset];
        if let Some(stride) = extent.stride {
            let steps = ["offset0", "offset1"]
                .map(|name| modifiers.integer(name, |it| (0..256).contains(&it)));
            offsets = steps
                .map(|it| it.unwrap_or(0) * i64::from(stride * extent.size))
                .into();
        }
        if self.target.generation() == Generation::Gfx6 && offsets.iter().any(|&it| it != 0) {
            let reason = || "on gfx6, an offset is not added to a negative address in LDS".into();
            self.block_proof(g.and(self.active(), g.sign(base)), reason);
        }
        let limit = (self.target.generation() < Generation::Gfx9)
            .then(|| self.read(Location::M0, u32::MAX));
        let part = |(offset, at): (i64, u64)| {
            let (space, bits) = (AddressSpace::Local, g.offset(base, offset));
            let start = (at * size) as usize;
            let part = Part {
                start,
                ..Part::whole(g, Address { space, bits }, size)
            };
            let Some(limit) = limit.filter(|&it| g.value(it) != Some(u32::MAX.into())) else {
                return part;
            };
            // The sources do not say what happens to an access that crosses the limit.
            let is_cut = g.ult(g.zext(limit, 64), g.offset(g.zext(bits, 64), size as i64));
            let reason = || "M0 may not admit an access to LDS".into();
            self.block_proof(g.and(self.active(), is_cut), reason);
            part.only_if(g, g.ult(bits, limit))
        };
        Ok(offsets.into_iter().zip(0..).map(part).collect())
    }

    fn buffer_parts(
        &mut self,
        extent: Extent,
        [vector, descriptor, scalar]: [&Operand; 3],
        offset: i64,
        modifiers: &mut Modifiers,
    ) -> Outcome<Reached> {
        let (g, generation, size) = (self.g, self.target.generation(), u64::from(extent.size));
        let Ok(words) = <[Location; 4]>::try_from(self.scalar_locations(descriptor, 4)?) else {
            return self.refuse("`null` as a buffer descriptor");
        };
        let words = words.map(|word| self.read(word, u32::MAX));
        let scalar = self.read_scalar(scalar, B32)?;
        let addr64 = generation <= Generation::Gfx7 && modifiers.flag("addr64");
        let [has_index, has_offset] =
            ["idxen", "offen"].map(|name| !addr64 && modifiers.flag(name));
        let vector = match 2 * u32::from(addr64) + u32::from(has_index) + u32::from(has_offset) {
            0 if vector.kind == OperandKind::Off => g.constant(32, 0),
            dwords => self.read_vector(vector, dwords.max(1))?,
        };
        let whole = |address: Address, stack_base| Reached {
            parts: vec![Part::whole(g, address.offset(g, offset), size)],
            route: Route::Segment,
            stack_base,
        };
        if !addr64 && !has_index && self.environment.is_scratch(words) {
            let lane_bits = self.target.wave_size().ilog2();
            let reason = || "the stack is reached at an offset that is not a whole wave's".into();
            self.block_proof(g.not(g.equals(g.extract(scalar, 0, lane_bits), 0)), reason);
            let per_lane = g.lshr(scalar, g.constant(32, lane_bits.into()));
            let start = StackBase::Buffer(g.concat(words[1], words[0]));
            return Ok(whole(
                Address::private(g.add(per_lane, vector)),
                Some(start),
            ));
        }
        let is_wide = self.target.has(Feature::WideBuffers);
        if has_index || is_wide || !addr64 && self.environment.is_buffer(words) {
            let from_vector = match has_offset {
                true => g.extract(vector, 32 * u32::from(has_index), 32),
                false => g.constant(32, 0),
            };
            let operands = BufferOperands {
                descriptor: words,
                index: has_index.then(|| g.extract(vector, 0, 32)),
                offset: g.offset(from_vector, offset),
                scalar_offset: scalar,
                is_wide,
            };
            let (parts, is_unsettled) =
                operands.parts(g, generation, size, if extent.is_atomic { 8 } else { 4 });
            let caveat = Caveat::blocks_counterexample(
                g.and(self.lane_guard(), is_unsettled),
                UNSETTLED_BUFFER,
            );
            self.notes.caveats.borrow_mut().push(caveat);
            let (route, stack_base) = (Route::Buffer, None);
            return Ok(Reached {
                parts,
                route,
                stack_base,
            });
        }

        // This is a descriptor that the compiler has made of a pointer. The top 16 bits of its base
        // are really the stride and the swizzle bits.
        self.assume("a pointer in a buffer descriptor has its top 16 bits clear");
        let strided = g
            .value(g.extract(words[1], 16, 16))
            .is_some_and(|bits| bits != 0);
        let (format, adds_lane) = (g.extract(words[3], 12, 7), g.bit(words[3], 23));
        let unusual = g.any([g.bool(strided), g.equals(format, 0), adds_lane]);
        self.block_proof(unusual, || {
            "a buffer descriptor may not be a plain one".into()
        });
        let within = g.add(g.zext(vector, 64), g.zext(scalar, 64));
        if !addr64 {
            let outside = g.ult(g.zext(words[2], 64), g.offset(within, offset + size as i64));
            let reason = || "a buffer access may be out of range".into();
            self.block_proof(g.and(self.active(), outside), reason);
        }
        Ok(whole(
            Address::global(g.add(g.concat(words[1], words[0]), within)),
            None,
        ))
    }
}
