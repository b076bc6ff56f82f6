//! Loads and stores: how each family forms its address, and where the bytes go.
//!
//! Scalar, flat, global, scratch and buffer instructions all become one [`Access`], which the
//! environment serves. An access that the hardware might treat differently, such as one past the
//! end of a buffer, blocks a proof.

use negzero_isa::{Feature, Generation, Instruction, Operand, OperandKind};
use negzero_term::{Kind, Term};

use super::interface::{Access, Location, StackBase};
use super::machine::{Machine, Outcome};
use super::modifiers::Modifiers;
use super::operand::Field;
use super::registers::{Place, Rest};
use super::row::{B32, Family, Lanes, Transfer};
use crate::address::AddressSpace;

/// The modifiers that steer caches. They change no value.
const CACHE_POLICIES: [&str; 10] = [
    "glc", "slc", "dlc", "sc0", "sc1", "nt", "scc", "nv", "th", "scope",
];

impl Machine<'_> {
    pub(super) fn transfer(
        &mut self,
        transfer: Transfer,
        instruction: &Instruction,
        modifiers: &mut Modifiers,
    ) -> Outcome<()> {
        let g = self.g;
        modifiers.ignore(&CACHE_POLICIES);
        let offset = modifiers.integer("offset", |offset| offset.unsigned_abs() < 1 << 24);
        let offset = offset.unwrap_or(0);
        // A store names its address before its data, unless it goes through a buffer.
        let order = |first, second| {
            if transfer.stores {
                (second, first)
            } else {
                (first, second)
            }
        };
        let (data, stack_base, address) = match transfer.family {
            Family::Scalar => {
                let (data, address) = self.scalar_address(instruction)?;
                (data, None, address)
            }
            Family::Flat => {
                let [first, second] = self.operands(instruction)?;
                let (data, address) = order(first, second);
                self.assume("flat addresses point to global memory");
                self.check_flat_offset(offset);
                (data, None, self.read_vector(address, 2)?)
            }
            Family::Global | Family::Scratch => {
                let [first, second, base] = self.operands(instruction)?;
                let (data, address) = order(first, second);
                let (stack, address) =
                    self.segment_address(transfer.family, address, base, offset)?;
                (data, stack, address)
            }
            Family::Buffer => {
                let [data, operands @ ..] = self.operands::<4>(instruction)?;
                let end = offset + i64::from(transfer.size);
                let (stack, address) = self.buffer_address(operands, end, modifiers)?;
                (data, stack, address)
            }
        };
        let scalar = transfer.family == Family::Scalar;
        let address = g.offset(address, offset);
        let access = Access {
            space: stack_base.map_or(AddressSpace::Global, |_| AddressSpace::Private),
            address,
            size: transfer.size,
            guard: if scalar {
                self.state.guard
            } else {
                self.lane_guard()
            },
            scalar,
            generic: transfer.family == Family::Flat && self.environment.may_be_generic(address),
            stack_base,
            line: self.line,
        };
        if transfer.stores {
            self.store(transfer, data, &access)
        } else {
            self.load(transfer, data, &access)
        }
    }

    fn read_vector(&mut self, operand: &Operand, dwords: u32) -> Outcome<Term> {
        Ok(self.read_joined(&self.vector_locations(operand, dwords)?))
    }

    fn read_scalar_pair(&mut self, operand: &Operand) -> Outcome<Term> {
        match &self.scalar_locations(operand, 2)?[..] {
            [] => self.refuse("`null` as an address"),
            pair => Ok(self.read_joined(pair)),
        }
    }

    fn scalar_address<'i>(&mut self, instruction: &'i Instruction) -> Outcome<(&'i Operand, Term)> {
        let g = self.g;
        if let Ok([data, base]) = self.operands(instruction) {
            return Ok((data, self.read_scalar_pair(base)?));
        }
        let [data, base, offset] = self.operands(instruction)?;
        let counts_dwords = self.target.generation() <= Generation::Gfx7;
        let offset = match offset.kind {
            OperandKind::Integer(dwords) if counts_dwords => g.constant(64, (dwords as u64) << 2),
            OperandKind::Integer(bytes) => g.constant(64, bytes as u64),
            _ => g.zext(self.read_scalar(offset, B32)?, 64),
        };
        Ok((data, g.add(self.read_scalar_pair(base)?, offset)))
    }

    fn segment_address(
        &mut self,
        family: Family,
        vector: &Operand,
        base: &Operand,
        offset: i64,
    ) -> Outcome<(Option<StackBase>, Term)> {
        let g = self.g;
        let has_base = base.kind != OperandKind::Off;
        if family == Family::Global {
            let mut address = g.zext(self.read_vector(vector, 2 - u32::from(has_base))?, 64);
            if has_base {
                address = g.add(self.read_scalar_pair(base)?, address);
            }
            return Ok((None, address));
        }
        let base = has_base.then(|| self.read_scalar(base, B32)).transpose()?;
        let has_vector = vector.kind != OperandKind::Off;
        let vector = has_vector
            .then(|| self.read_vector(vector, 1))
            .transpose()?;
        self.check_scratch_address(vector, base, offset);
        let parts = base.into_iter().chain(vector);
        let address = parts.fold(g.constant(32, 0), |sum, part| g.add(sum, part));
        let start = self.read_joined(&[Location::FlatScratchLo, Location::FlatScratchHi]);
        Ok((Some(StackBase::FlatScratch(start)), address))
    }

    /// The address without the immediate offset. `end` is that offset plus the access's size.
    fn buffer_address(
        &mut self,
        [vector, descriptor, scalar]: &[Operand; 3],
        end: i64,
        modifiers: &mut Modifiers,
    ) -> Outcome<(Option<StackBase>, Term)> {
        let g = self.g;
        let Ok(words) = <[Location; 4]>::try_from(self.scalar_locations(descriptor, 4)?) else {
            return self.refuse("`null` as a buffer descriptor");
        };
        let words = words.map(|word| self.read(word, u32::MAX));
        let scalar = self.read_scalar(scalar, B32)?;
        let addr64 = self.target.generation() <= Generation::Gfx7 && modifiers.flag("addr64");
        let vector = if addr64 || modifiers.flag("offen") {
            self.read_vector(vector, 1 + u32::from(addr64))?
        } else if vector.kind == OperandKind::Off {
            g.constant(32, 0)
        } else {
            return self.refuse("a buffer access by index");
        };
        if !addr64 && self.environment.is_scratch(words) {
            let lane_bits = self.target.wave_size().ilog2();
            let reason = || "the stack is reached at an offset that is not a whole wave's".into();
            self.block_proof(g.not(g.equals(g.extract(scalar, 0, lane_bits), 0)), reason);
            let per_lane = g.lshr(scalar, g.constant(32, lane_bits.into()));
            let start = StackBase::Buffer(g.concat(words[1], words[0]));
            return Ok((Some(start), g.add(per_lane, vector)));
        }

        // The top 16 bits of the base are really the stride and the swizzle bits.
        self.assume("a pointer in a buffer descriptor has its top 16 bits clear");
        let strided = g
            .value(g.extract(words[1], 16, 16))
            .is_some_and(|bits| bits != 0);
        let (format, adds_lane) = (g.extract(words[3], 12, 7), g.bit(words[3], 23));
        let unusual = g.any([g.bool(strided), g.equals(format, 0), adds_lane]);
        self.block_proof(unusual, || {
            "a buffer descriptor may not be a plain one".into()
        });
        let offset = g.add(g.zext(vector, 64), g.zext(scalar, 64));
        if !addr64 {
            let outside = g.ult(g.zext(words[2], 64), g.offset(offset, end));
            let reason = || "a buffer access may be out of range".into();
            self.block_proof(g.and(self.active(), outside), reason);
        }
        Ok((None, g.add(g.concat(words[1], words[0]), offset)))
    }

    fn store(&mut self, transfer: Transfer, data: &Operand, access: &Access) -> Outcome<()> {
        let g = self.g;
        let low = Field::half(transfer.lanes == Lanes::HighHalf).low;
        let locations = self.vector_locations(data, access.size.div_ceil(4))?;
        let mut bytes = Vec::new();
        for &location in &locations {
            let count = access.size.min(4);
            let dword = self.read(location, u32::MAX >> (32 - 8 * count) << low);
            bytes.extend((0..count).map(|byte| g.extract(dword, low + 8 * byte, 8)));
        }
        for ticket in self.issue(access, true) {
            for &location in &locations {
                self.state.outstanding.claim(location, u32::MAX, ticket);
            }
        }
        if g.value(access.guard) == Some(0) {
            return Ok(());
        }
        self.environment.store(access, &bytes)
    }

    /// What a d16 load does to the other half. With SRAM ECC, it has to write a whole register.
    fn beside_d16(&self) -> Rest {
        if self.target.has(Feature::SramEcc) {
            Rest::Zeroed
        } else if self.target.has(Feature::MayHaveSramEcc) {
            let name = "whether SRAM ECC is on, so that a d16 load zeroes the other half";
            Rest::ZeroedIf(self.g.variable(name, Kind::Fact, 1))
        } else {
            Rest::Kept
        }
    }

    fn load(&mut self, transfer: Transfer, data: &Operand, access: &Access) -> Outcome<()> {
        let g = self.g;
        let dwords = access.size.div_ceil(4);
        let locations = if access.scalar {
            if let alignment @ 1.. = access.size.min(4).ilog2() {
                let misaligned = g.not(g.equals(g.extract(access.address, 0, alignment), 0));
                self.block_proof(misaligned, || "a scalar load may be misaligned".into());
            }
            self.spoil_vccz_by_load();
            self.scalar_locations(data, dwords)?
        } else {
            self.vector_locations(data, dwords)?
        };
        let tickets = self.issue(access, false);
        let bytes = match g.value(access.guard) {
            Some(0) => vec![g.constant(8, 0); access.size as usize],
            _ => self.environment.load(access)?,
        };
        let (width, rest) = match transfer.lanes {
            Lanes::Whole => (32, Rest::Zeroed),
            Lanes::LowHalf | Lanes::HighHalf => (16, self.beside_d16()),
        };
        let low = Field::half(transfer.lanes == Lanes::HighHalf).low;
        for (&location, bytes) in locations.iter().zip(bytes.chunks(4)) {
            let value = match g.join(bytes) {
                value if transfer.signed => g.sext(value, width),
                value => g.zext(value, width),
            };
            let locations = vec![location];
            let place = Place {
                locations,
                low,
                rest,
            };
            self.check_reload(location, place.bits(width), access);
            self.put(&place, value);
            for &ticket in &tickets {
                (self.state.outstanding).claim(location, place.bits(width), ticket);
            }
            self.record(location.to_string(), value, None);
        }
        Ok(())
    }
}
