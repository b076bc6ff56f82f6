//! The instructions that read and write the MODE register.
//!
//! MODE is part of each path's state. Its fields are decoded again before an instruction runs, if
//! it has changed.

use negzero_isa::{Feature, Instruction, OperandKind};
use negzero_term::Term;

use super::interface::Location;
use super::machine::{Machine, Outcome};
use super::row::B32;
use super::state::Mode;
use crate::address::AddressSpace;
use crate::hardware::mode::VGPR_BANKS;

/// The bits that a `hwreg(...)` operand names.
struct HardwareField {
    /// `None` for MODE.
    register: Option<Location>,
    low: u32,
    width: u32,
}

impl Machine<'_> {
    /// Brings the decoded fields up to date with this path's MODE.
    pub(super) fn decode_mode(&mut self) {
        if self.mode.bits != self.state.mode {
            self.mode = Mode::decode(self.g, self.target, self.state.mode);
        }
    }

    /// `s_round_mode` and `s_denorm_mode`: four bits from `low` upward.
    pub(super) fn set_mode_field(&mut self, instruction: &Instruction, low: u32) -> Outcome<()> {
        let [value] = self.operands(instruction)?;
        let value = self.g.constant(4, self.immediate(value)? as u64);
        self.set_mode(low, value);
        Ok(())
    }

    pub(super) fn set_hardware_register(&mut self, instruction: &Instruction) -> Outcome<()> {
        let [field, value] = self.operands(instruction)?;
        // This turns off interlocks that `s_wait_alu` then stands in for, and neither is checked.
        if field
            .to_string()
            .starts_with("hwreg(HW_REG_WAVE_SCHED_MODE")
        {
            return Ok(());
        }
        let field = self.hardware_field(&field.kind)?;
        let word = self.read_scalar(value, B32)?;
        let value = self.g.extract(word, 0, field.width);
        match field.register {
            None if self.target.has(Feature::VgprBanks)
                && instruction.mnemonic.contains("imm32") =>
            {
                let banks = self.g.extract(word, VGPR_BANKS, 8);
                if banks != self.g.extract(self.state.mode, VGPR_BANKS, 8) {
                    self.assume("`s_setreg_imm32_b32` of MODE also sets the banks of VGPRs, from its bits 19:12");
                }
                self.state.mode = self.g.insert(self.state.mode, VGPR_BANKS, banks);
                self.set_mode(field.low, value);
            }
            None => self.set_mode(field.low, value),
            Some(location) => {
                self.check_writable(location);
                let whole = self.g.insert(self.peek(location), field.low, value);
                self.state.registers.insert(location, whole);
            }
        }
        Ok(())
    }

    pub(super) fn get_hardware_register(&mut self, instruction: &Instruction) -> Outcome<()> {
        let [destination, field] = self.operands(instruction)?;
        // Through LLVM 15, this is how code reads the apertures.
        let space = match field.to_string().as_str() {
            "hwreg(HW_REG_SH_MEM_BASES, 0, 16)" => Some(AddressSpace::Private),
            "hwreg(HW_REG_SH_MEM_BASES, 16, 16)" => Some(AddressSpace::Local),
            _ => None,
        };
        if let Some(space) = space {
            return self.write_scalar(destination, self.g.extract(self.aperture(space)?, 16, 16));
        }
        let is_cluster_number = [
            "hwreg(HW_REG_IB_STS2, 6, 4)",
            "hwreg(HW_REG_WAVE_IB_STS2, 6, 4)",
        ]
        .contains(&field.to_string().as_str());
        if is_cluster_number && self.target.has(Feature::Clusters) {
            self.assume("work-groups are not launched in clusters");
            return self.write_scalar(destination, self.g.constant(32, 0));
        }
        let field = self.hardware_field(&field.kind)?;
        let whole = match field.register {
            None => self.state.mode,
            Some(location) => self.peek(location),
        };
        self.write_scalar(destination, self.g.extract(whole, field.low, field.width))
    }

    pub(super) fn set_mode(&mut self, low: u32, value: Term) {
        self.state.mode = self.g.insert(self.state.mode, low, value);
        self.record("mode".to_owned(), self.state.mode, None);
    }

    fn hardware_field(&self, operand: &OperandKind) -> Outcome<HardwareField> {
        use OperandKind::{Call, Integer, Symbol};
        let (id, low, width) = match operand {
            &Integer(code) => (Integer(code & 63), code >> 6 & 31, (code >> 11 & 31) + 1),
            Call { name, arguments } if name == "hwreg" => match &arguments[..] {
                [id] => (id.clone(), 0, 32),
                &[ref id, Integer(low @ 0..32), Integer(width @ 1..=32)] => {
                    (id.clone(), low, width)
                }
                _ => return self.refuse(format!("the operand `{operand}`")),
            },
            _ => return self.refuse(format!("the operand `{operand}`")),
        };
        let register = match &id {
            Integer(1) => None,
            Symbol(name) if name == "HW_REG_MODE" || name == "HW_REG_WAVE_MODE" => None,
            Symbol(name) if name == "HW_REG_FLAT_SCR_LO" => Some(Location::FlatScratchLo),
            Symbol(name) if name == "HW_REG_FLAT_SCR_HI" => Some(Location::FlatScratchHi),
            _ => return self.refuse(format!("the hardware register `{id}`")),
        };
        Ok(HardwareField {
            register,
            low: low as u32,
            width: width.min(32 - low) as u32,
        })
    }
}
