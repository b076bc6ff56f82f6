//! Reading and writing registers, under EXEC and with the checks on waits.
//!
//! A write to a vector register takes effect only if the lane is active. A narrow result keeps,
//! zeroes or extends into the rest of its register. Touching bits that a load has yet to fill
//! blocks a proof.

use negzero_isa::{Feature, Instruction, Operand, OperandKind, RegisterFile, SpecialRegister};
use negzero_term::{Format, Term, mask};

use super::interface::{Location, Written};
use super::machine::{Machine, Outcome};

/// What happens to the bits of a register that a narrow result does not fill.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rest {
    Zeroed,
    Kept,
    /// Zeroed if the one-bit term is set, else kept.
    ZeroedIf(Term),
    /// Copies of the sign above, and zeros below.
    SignFilled,
}

/// Where a result goes.
pub(super) struct Place {
    /// None for `null`.
    pub locations: Vec<Location>,
    /// Where a result of under 32 bits starts.
    pub low: u32,
    pub rest: Rest,
}

impl Place {
    pub fn whole(locations: Vec<Location>) -> Place {
        Place {
            locations,
            low: 0,
            rest: Rest::Zeroed,
        }
    }

    /// The bits of each register that a result of this width changes.
    pub fn bits(&self, width: u32) -> u32 {
        match self.rest {
            Rest::Kept => (mask(width.min(32)) << self.low) as u32,
            _ => u32::MAX,
        }
    }
}

/// A result that is not written yet: an instruction, or a dual pair, reads all its sources first.
pub(super) struct Output {
    pub place: Place,
    pub written: Written,
    /// With DPP, which of the active lanes are written.
    pub enabled: Option<Term>,
}

impl Machine<'_> {
    /// The operands of an instruction that takes exactly `N`, none with a modifier.
    pub(super) fn operands<'i, const N: usize>(
        &self,
        instruction: &'i Instruction,
    ) -> Outcome<&'i [Operand; N]> {
        for operand in &instruction.operands {
            self.require_plain(operand)?;
        }
        (instruction.operands[..].try_into()).or_else(|_| self.refuse("this number of operands"))
    }

    pub(super) fn require_plain(&self, operand: &Operand) -> Outcome<()> {
        if operand.neg || operand.abs || operand.sext {
            return self.refuse(format!("the modifier of `{operand}`"));
        }
        Ok(())
    }

    pub(super) fn immediate(&self, operand: &Operand) -> Outcome<i64> {
        match operand.kind {
            OperandKind::Integer(value) => Ok(value),
            _ => self.refuse(format!("the operand `{operand}`")),
        }
    }

    /// The `dwords` registers that an operand names, or none for `null`.
    pub(super) fn locations(&self, operand: &Operand, dwords: u32) -> Outcome<Vec<Location>> {
        use Location::{ExecHi, ExecLo, FlatScratchHi, FlatScratchLo, M0, VccHi, VccLo};
        let locations = match operand.kind {
            OperandKind::Register(register) => {
                let lacks = |feature| !self.target.has(feature);
                if register.half.is_some() && lacks(Feature::True16)
                    || register.file == RegisterFile::Accumulator && lacks(Feature::Agprs)
                {
                    return self.refuse(format!("`{operand}` on {}", self.target.name()));
                }
                Location::of(register).collect()
            }
            OperandKind::Special(special) => match special {
                SpecialRegister::Null => return Ok(Vec::new()),
                SpecialRegister::Vcc => vec![VccLo, VccHi],
                SpecialRegister::VccLo => vec![VccLo],
                SpecialRegister::VccHi => vec![VccHi],
                SpecialRegister::Exec => vec![ExecLo, ExecHi],
                SpecialRegister::ExecLo => vec![ExecLo],
                SpecialRegister::ExecHi => vec![ExecHi],
                SpecialRegister::M0 => vec![M0],
                SpecialRegister::FlatScratch => vec![FlatScratchLo, FlatScratchHi],
                SpecialRegister::FlatScratchLo => vec![FlatScratchLo],
                SpecialRegister::FlatScratchHi => vec![FlatScratchHi],
                _ => return self.refuse(format!("the register `{operand}`")),
            },
            _ => return self.refuse(format!("the operand `{}`", operand.kind)),
        };
        if locations.len() != dwords as usize {
            return self.refuse(format!("`{operand}` as an operand of {} bits", 32 * dwords));
        }
        Ok(locations)
    }

    /// [`Self::locations`], which must be whole VGPRs or AGPRs.
    pub(super) fn vector_locations(
        &self,
        operand: &Operand,
        dwords: u32,
    ) -> Outcome<Vec<Location>> {
        self.require_whole(operand)?;
        self.per_lane_locations(operand, dwords)
    }

    /// [`Self::locations`], which must be VGPRs or AGPRs. The operand may name a half.
    pub(super) fn per_lane_locations(
        &self,
        operand: &Operand,
        dwords: u32,
    ) -> Outcome<Vec<Location>> {
        let locations = self.locations(operand, dwords)?;
        if !locations.first().is_some_and(|first| first.is_per_lane()) {
            return self.refuse(format!("`{operand}` in place of a vector register"));
        }
        Ok(locations)
    }

    pub(super) fn scalar_locations(
        &self,
        operand: &Operand,
        dwords: u32,
    ) -> Outcome<Vec<Location>> {
        self.require_scalar(operand)?;
        self.locations(operand, dwords)
    }

    pub(super) fn require_scalar(&self, operand: &Operand) -> Outcome<()> {
        use RegisterFile::{Accumulator, Vector};
        if (operand.register()).is_some_and(|found| matches!(found.file, Vector | Accumulator)) {
            return self.refuse(format!("`{operand}` in place of a scalar"));
        }
        self.require_whole(operand)
    }

    pub(super) fn require_whole(&self, operand: &Operand) -> Outcome<()> {
        if operand.register().is_some_and(|found| found.half.is_some()) {
            return self.refuse(format!("`{operand}` in place of a whole register"));
        }
        Ok(())
    }

    /// A register's value, for an instruction that does not depend on it.
    pub(super) fn peek(&mut self, location: Location) -> Term {
        let written = self.state.registers.get(&location).copied();
        written.unwrap_or_else(|| self.environment.initial(location))
    }

    /// A register's value, of which the instruction uses `bits`, as the active lanes see it.
    pub(super) fn read(&mut self, location: Location, bits: u32) -> Term {
        self.check_read(location, bits);
        let value = self.peek(location);
        match self.fetch {
            _ if !location.is_per_lane() => value,
            Some(fetch) => fetch.read(self.g, self.wave, value),
            None => self.wave.assuming(self.active(), value),
        }
    }

    /// One or two registers as one value.
    pub(super) fn read_joined(&mut self, locations: &[Location]) -> Term {
        let low = self.read(locations[0], u32::MAX);
        match locations.get(1) {
            Some(&high) => self.g.concat(self.read(high, u32::MAX), low),
            None => low,
        }
    }

    /// The registers of a lane mask that starts at `low`: one in wave32, two in wave64.
    pub(super) fn lane_mask(&self, low: Location, high: Location) -> Vec<Location> {
        [low, high][..self.target.wave_size() as usize / 32].to_vec()
    }

    pub(super) fn vcc(&mut self) -> Term {
        self.read_joined(&self.lane_mask(Location::VccLo, Location::VccHi))
    }

    /// EXEC, as wide as the wave.
    pub(super) fn exec(&self) -> Term {
        let low = self.state.registers[&Location::ExecLo];
        if self.target.wave_size() == 32 {
            return low;
        }
        self.g.concat(self.state.registers[&Location::ExecHi], low)
    }

    /// Whether EXEC enables this lane.
    pub(super) fn active(&self) -> Term {
        let exec = [Location::ExecLo, Location::ExecHi].map(|half| self.state.registers[&half]);
        self.wave.bit_of(&exec[..self.wave.size as usize / 32])
    }

    /// Whether this lane runs a vector instruction here.
    pub(super) fn lane_guard(&self) -> Term {
        let active = self.active();
        self.g
            .and(active, self.wave.assuming(active, self.state.guard))
    }

    /// This lane's bit of a mask, for a lane that is active.
    pub(super) fn own_bit(&self, mask: Term) -> Term {
        self.wave
            .assuming(self.active(), self.wave.bit_of_whole(mask))
    }

    pub(super) fn scc(&mut self) -> Term {
        self.g.bit(self.peek(Location::Scc), 0)
    }

    /// Blocks a proof if the hardware would drop a kernel's or a function's write to `location`.
    pub(super) fn check_writable(&self, location: Location) {
        let is_read_only = match location {
            Location::Trap(_) => true,
            Location::FlatScratchLo | Location::FlatScratchHi => {
                self.target.has(Feature::ArchitectedFlatScratch)
            }
            _ => false,
        };
        let reason = || format!("the code writes {location}, which only a trap handler may");
        self.block_proof(self.g.bool(is_read_only), reason);
    }

    /// Writes a value of up to 64 bits to a scalar operand, with zeros above it.
    pub(super) fn write_scalar(&mut self, operand: &Operand, value: Term) -> Outcome<()> {
        let locations = self.scalar_locations(operand, self.g.width(value).div_ceil(32))?;
        let (name, format) = (operand.to_string(), None);
        self.commit(Output {
            place: Place::whole(locations),
            written: Written {
                name,
                value,
                format,
            },
            enabled: None,
        });
        Ok(())
    }

    pub(super) fn commit(
        &mut self,
        Output {
            place,
            written,
            enabled,
        }: Output,
    ) {
        for &location in &place.locations {
            self.check_overwrite(location, place.bits(self.g.width(written.value)));
        }
        self.put_where(&place, written.value, enabled);
        if !place.locations.is_empty() {
            self.written.push(written);
        }
    }

    /// Changes the registers, with no check on waits and no trace.
    pub(super) fn put(&mut self, place: &Place, value: Term) {
        self.put_where(place, value, None);
    }

    fn put_where(&mut self, place: &Place, value: Term, enabled: Option<Term>) {
        let g = self.g;
        let value = match place.locations[..] {
            [location] if g.width(value) < 32 => self.widened(location, place, value),
            [_, _] => g.zext(value, 64),
            _ => value,
        };
        self.update_vccz(&place.locations);
        for (&location, at) in place.locations.iter().zip(0..) {
            self.check_writable(location);
            let mut dword = g.extract(value, 32 * at, 32);
            if location.is_per_lane() {
                let (active, old) = (self.active(), self.peek(location));
                dword = enabled.map_or(dword, |enabled| g.ite(enabled, dword, old));
                dword = g.ite(active, self.wave.assuming(active, dword), old);
            } else {
                dword = self.wave.tidy(dword);
            }
            self.state.registers.insert(location, dword);
        }
    }

    fn widened(&mut self, location: Location, place: &Place, value: Term) -> Term {
        let g = self.g;
        let zeros = g.constant(32, 0);
        let mut kept = || {
            let old = self.peek(location);
            let active = if location.is_per_lane() {
                self.active()
            } else {
                g.bool(true)
            };
            g.insert(self.wave.assuming(active, old), place.low, value)
        };
        match place.rest {
            Rest::Zeroed => g.insert(zeros, place.low, value),
            Rest::Kept => kept(),
            Rest::ZeroedIf(zeroed) => {
                let other = 16 - place.low;
                let both = kept();
                let half = g.ite(zeroed, g.constant(16, 0), g.extract(both, other, 16));
                g.insert(both, other, half)
            }
            Rest::SignFilled => g.insert(zeros, place.low, g.sext(value, 32 - place.low)),
        }
    }

    /// Adds a value to the trace of the current instruction.
    pub(super) fn record(&mut self, name: String, value: Term, format: Option<Format>) {
        self.written.push(Written {
            name,
            value,
            format,
        });
    }
}
