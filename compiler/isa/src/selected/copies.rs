//! `COPY`, and the other instructions that only move bits between registers.

use negzero_ir::mir;

use super::{Lowering, OrUnsupported, dwords, subregister};
use crate::{Half, Operand, Register, RegisterFile, Selector, SpecialRegister};

pub(super) fn is_vector(operand: &Operand) -> bool {
    (operand.register()).is_some_and(|it| it.file != RegisterFile::Scalar)
}

fn half_of(operand: &Operand) -> Option<Half> {
    operand.register()?.half
}

/// A vector register as the given half, or as a whole.
pub(super) fn with_half(operand: Operand, half: Option<Half>) -> Operand {
    match operand.register() {
        Some(register) if is_vector(&operand) => Register { half, ..register }.into(),
        _ => operand,
    }
}

impl Lowering<'_> {
    /// Lowers an instruction if it is one of these, and says whether it was.
    pub(super) fn transfer(&mut self, instruction: &mir::Instruction) -> OrUnsupported<bool> {
        let operands = &instruction.operands[..];
        match (instruction.opcode.as_str(), &instruction.defs[..], operands) {
            // A register that nothing writes is already undefined.
            ("IMPLICIT_DEF", [def], []) if !def.is_physical => {}
            (
                "COPY" | "S_MOV_B64" | "S_MOV_B64_IMM_PSEUDO" | "V_MOV_B64_PSEUDO",
                [def],
                [source],
            ) => {
                self.follow_vector_sources(def, operands)?;
                let (destination, source) = (self.register(def)?, self.operand(source)?);
                self.copy(&destination, &source)?;
            }
            ("REG_SEQUENCE", [def], parts) if parts.len() % 2 == 0 => {
                self.follow_vector_sources(def, operands)?;
                for part in parts.chunks(2) {
                    self.insert(def, &part[0], &part[1])?;
                }
            }
            ("INSERT_SUBREG", [def], [whole, part, index]) => {
                self.follow_vector_sources(def, operands)?;
                let (destination, whole) = (self.register(def)?, self.operand(whole)?);
                self.copy(&destination, &whole)?;
                self.insert(def, part, index)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// SelectionDAG gives a scalar class to values that differ by lane, and si-fix-sgpr-copies then
    /// moves them to VGPRs. Until it has, such a copy keeps every lane. Later it is illegal.
    fn follow_vector_sources(
        &mut self,
        def: &mir::Register,
        sources: &[mir::Operand],
    ) -> OrUnsupported<()> {
        if def.is_physical || self.is_loose || self.selector == Selector::GlobalIsel {
            return Ok(());
        }
        let declared = self.numbered(def)?;
        for source in sources.iter().filter_map(mir::Operand::as_register) {
            if declared.file == RegisterFile::Scalar && is_vector(&self.register(source)?) {
                if !self.is_just_selected {
                    return Err("a copy from a VGPR to an SGPR".into());
                }
                let whole = self.virtuals.entry(def.name.clone());
                whole.and_modify(|it| it.file = RegisterFile::Vector);
            }
        }
        Ok(())
    }

    fn insert(
        &mut self,
        def: &mir::Register,
        part: &mir::Operand,
        index: &mir::Operand,
    ) -> OrUnsupported<()> {
        let mir::Operand::SubregisterIndex(index) = index else {
            return Err("a subregister index that has no name".into());
        };
        let (destination, part) = (
            subregister(self.numbered(def)?, index)?,
            self.operand(part)?,
        );
        self.copy(&destination.into(), &part)
    }

    pub(super) fn copy(&mut self, destination: &Operand, source: &Operand) -> OrUnsupported<()> {
        if [destination, source].contains(&&SpecialRegister::Scc.into()) {
            return self.copy_condition(destination, source);
        }
        let mut targets = dwords(destination, 0);
        let mut sources = dwords(source, targets.len());
        // The two may overlap.
        if (destination.register().zip(source.register()))
            .is_some_and(|(to, from)| to.index > from.index)
        {
            targets.reverse();
            sources.reverse();
        }
        if targets.len() != sources.len() {
            return Err("a copy between registers of different sizes".into());
        }
        for (to, from) in targets.into_iter().zip(sources) {
            match (is_vector(&to), is_vector(&from)) {
                (false, true) if half_of(&from) == Some(Half::Low) => {
                    self.emit("v_readfirstlane_b32", [to, with_half(from, None)]);
                }
                _ if half_of(&to).or(half_of(&from)).is_some() => {
                    let halves = [to, from].map(|it| {
                        let half = half_of(&it).unwrap_or(Half::Low);
                        with_half(it, Some(half))
                    });
                    self.emit("v_mov_b16_e64", halves)
                }
                (true, _) => self.emit("v_mov_b32_e32", [to, from]),
                (false, true) => self.emit("v_readfirstlane_b32", [to, from]),
                (false, false) => self.emit("s_mov_b32", [to, from]),
            }
        }
        Ok(())
    }

    /// SelectionDAG copies between SCC and a lane mask, and GlobalISel between SCC and a 0 or 1.
    fn copy_condition(&mut self, destination: &Operand, source: &Operand) -> OrUnsupported<()> {
        let is_read = *source == SpecialRegister::Scc.into();
        let other = if is_read { destination } else { source };
        let bits = 32 * dwords(other, 0).len();
        let is_mask = match self.selector {
            _ if is_vector(other) => return Err("a copy between SCC and a VGPR".into()),
            _ if bits != self.target.wave_size() as usize => false,
            Selector::GlobalIsel => bits == 64,
            Selector::GlobalIselWithFallback if bits == 32 => {
                return Err("a copy of SCC that either selector may have made".into());
            }
            _ => true,
        };
        match (is_read, is_mask) {
            (true, _) => {
                let truth = if is_mask { -1 } else { 1 };
                let operands = [other.clone(), truth.into(), 0.into()];
                self.emit(&format!("s_cselect_b{bits}"), operands);
            }
            (false, true) => {
                let exec = match bits {
                    32 => SpecialRegister::ExecLo,
                    _ => SpecialRegister::Exec,
                };
                let operands = [self.lane_mask()?.into(), other.clone(), exec.into()];
                self.emit(&format!("s_and_b{bits}"), operands);
            }
            (false, false) => self.emit(&format!("s_cmp_lg_u{bits}"), [other.clone(), 0.into()]),
        }
        Ok(())
    }
}
