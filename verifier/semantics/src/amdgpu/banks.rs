//! gfx1250's four banks of 256 VGPRs.
//!
//! An operand has room for eight bits of a register's number. MODE supplies two more, separately for
//! the destination and for each of three sources.

use negzero_isa::{Feature, Instruction, OperandKind, RegisterFile};

use super::machine::{Machine, Outcome};
use super::row::{Across, Action, Family};
use crate::hardware::mode::VGPR_BANKS;

/// The fields of MODE, in order. The other sources follow the first.
const DESTINATION: u32 = 0;
const FIRST_SOURCE: u32 = 1;

impl Machine<'_> {
    /// `s_set_vgpr_msb`, whose operand has the destination last. Its high byte is only a note.
    pub(super) fn set_banks(&mut self, instruction: &Instruction) -> Outcome<()> {
        let [banks] = self.operands(instruction)?;
        let banks = (self.immediate(banks)? as u8).rotate_left(2);
        self.set_mode(VGPR_BANKS, self.g.constant(8, banks.into()));
        Ok(())
    }

    /// The instruction with the true numbers of its VGPRs, if any may differ.
    pub(super) fn in_banks(
        &self,
        action: &Action,
        instruction: &Instruction,
    ) -> Outcome<Option<Instruction>> {
        if !self.target.has(Feature::VgprBanks) || instruction.mnemonic.starts_with("s_") {
            return Ok(None);
        }
        let banks = match self.g.value(self.g.extract(self.state.mode, VGPR_BANKS, 8)) {
            Some(0) => return Ok(None),
            Some(banks) => banks as u16,
            None => return self.refuse("a bank of VGPRs that is not constant"),
        };
        let (results, mut renamed) = (action.results(instruction), instruction.clone());
        let is_buffer = action.family() == Some(Family::Buffer);
        for (operand, at) in renamed.operands.iter_mut().zip(0u32..) {
            let field = match action {
                Action::Relative(_) => return self.refuse("relative indexing in a bank of VGPRs"),
                Action::Swap(_) | Action::Across(Across::Swap { .. }) => at,
                // A buffer's data goes by the destination's field, whichever way it travels.
                _ if is_buffer => at.min(FIRST_SOURCE),
                _ if at < results => DESTINATION,
                _ => FIRST_SOURCE + at - results,
            };
            if let OperandKind::Register(register) = &mut operand.kind
                && register.file == RegisterFile::Vector
                && field < 4
            {
                register.index += 256 * (banks >> (2 * field) & 3);
            }
        }
        Ok(Some(renamed))
    }
}
