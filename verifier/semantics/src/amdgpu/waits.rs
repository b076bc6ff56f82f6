//! The wait instructions.
//!
//! The emulator gives a load its value at once, and remembers that it is outstanding. A wait only
//! updates that record. Using the register before then blocks a proof.

use negzero_isa::{Generation, Instruction, ModifierValue, OperandKind, SpecialRegister};

use super::machine::{Machine, Outcome};
use super::modifiers::Modifiers;
use super::row::Wait;

impl Machine<'_> {
    pub(super) fn wait(
        &mut self,
        wait: Wait,
        instruction: &Instruction,
        modifiers: &mut Modifiers,
    ) -> Outcome<()> {
        let null = OperandKind::Special(SpecialRegister::Null);
        let code = match (wait, &instruction.operands[..]) {
            (Wait::Each | Wait::Idle, []) => None,
            (_, [code]) => Some(self.immediate(code)? as u32),
            (_, [register, code]) if register.kind == null => Some(self.immediate(code)? as u32),
            _ => return self.refuse("this form of wait"),
        };
        let (vector, scalar) = match (wait, code) {
            (Wait::Idle, _) => (Some(0), Some(0)),
            (Wait::Scalar, _) => (None, code),
            (Wait::Vector { low }, _) => (code.map(|code| code >> low), None),
            (Wait::Each, Some(code)) => {
                let (vector, scalar) = unpack_counts(self.target.generation(), code);
                (Some(vector), Some(scalar))
            }
            (Wait::Each, None) => {
                modifiers.ignore(&["expcnt"]);
                let mut count = |name| {
                    modifiers.take(name, |value| match value {
                        ModifierValue::Call(count) => count.parse().ok(),
                        _ => None,
                    })
                };
                (count("vmcnt"), count("lgkmcnt"))
            }
        };
        self.state.outstanding.wait(vector, scalar);
        Ok(())
    }
}

/// The vector and scalar counts in the numeric operand of `s_waitcnt`.
fn unpack_counts(generation: Generation, code: u32) -> (u32, u32) {
    let split = code & 15 | (code >> 14 & 3) << 4;
    match generation {
        Generation::Gfx6 | Generation::Gfx7 | Generation::Gfx8 => (code & 15, code >> 8 & 15),
        Generation::Gfx9 => (split, code >> 8 & 15),
        Generation::Gfx10 => (split, code >> 8 & 63),
        Generation::Gfx11 | Generation::Gfx12 => (code >> 10 & 63, code >> 4 & 63),
    }
}
