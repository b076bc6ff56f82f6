//! `llvm.memcpy`, `llvm.memmove` and `llvm.memset` of a constant length.
//!
//! They move bytes with their poison, and all loads come before the first store.

use negzero_ir::{InstructionKind, Operand, Type};

use super::interpreter::Interpreter;
use super::value::Lane;
use crate::Unsupported;

const LONGEST: u64 = 1024;

/// The operands of such a call, and whether it sets bytes.
pub(super) fn as_transfer(kind: &InstructionKind) -> Option<(&[Operand], bool)> {
    let InstructionKind::Opaque { what, operands } = kind else {
        return None;
    };
    let (name, rest) = what.strip_prefix("call to @llvm.mem")?.split_once('.')?;
    let is_plain = rest.trim_start_matches("inline.").starts_with('p') && operands.len() == 4;
    (is_plain && matches!(name, "cpy" | "move" | "set")).then_some((operands, name == "set"))
}

impl Interpreter<'_> {
    pub(super) fn transfer(
        &mut self,
        operands: &[Operand],
        sets: bool,
    ) -> Result<Vec<Lane>, Unsupported> {
        // The reader keeps no attribute of the pointers, and only a launch's are known to be aligned.
        if !self.wave.is_guided() {
            return self.unsupported("a copy of memory, outside a launch");
        }
        let (g, length) = (self.g, self.read(&operands[2])?[0]);
        let Some(size) = g.value(length.bits).filter(|&it| it <= LONGEST) else {
            return self.unsupported(format!(
                "a copy whose length is no constant of up to {LONGEST} bytes"
            ));
        };
        self.undefined_if(length.poison);
        if size == 0 {
            return Ok(Vec::new());
        }
        let ty = Type::Array(size as u32, Type::I8.into());
        let bytes = match sets {
            true => vec![self.read(&operands[1])?[0]; size as usize],
            false => self.load(&operands[1], &ty, 1, false, false)?,
        };
        let scalars = self.padded(&ty, bytes)?;
        if let Some(pointer) = self.pointer(&operands[0], (size, 1), false)? {
            self.store_through(&pointer, &scalars, size, false)?;
        }
        Ok(Vec::new())
    }
}
