//! Blocks, `PHI`s and the pseudo-instructions that change EXEC.

use negzero_ir::mir;

use super::operands::misfit;
use super::{Lowering, OrUnsupported};
use crate::{ItemKind, Operand, Register, SpecialRegister};

pub(super) fn label(block: u32) -> String {
    format!(".LBB_{block}")
}

fn is_phi(instruction: &&mir::Instruction) -> bool {
    instruction.opcode == "PHI"
}

fn is_terminator(instruction: &mir::Instruction) -> bool {
    let opcode = instruction.opcode.as_str();
    matches!(opcode, "SI_IF" | "SI_ELSE" | "SI_LOOP" | "S_BRANCH")
        || opcode.starts_with("S_CBRANCH")
        || opcode.ends_with("_term")
}

impl Lowering<'_> {
    /// A `PHI` becomes a copy at the end of each predecessor, and one at the start of its block.
    /// As in LLVM, both run with the lanes that are on inside that block.
    pub(super) fn block(&mut self, block: &mir::Block) -> OrUnsupported<()> {
        self.push(ItemKind::Label(label(block.number)));
        let code = Vec::from_iter(block.instructions.iter().filter(|it| !is_phi(it)));
        let restores = code
            .iter()
            .take_while(|it| it.opcode == "SI_END_CF")
            .count();
        let end = code
            .iter()
            .position(|it| is_terminator(it))
            .unwrap_or(code.len());
        let phis = || block.instructions.iter().filter(is_phi);
        // A mask that restores EXEC may itself come from a `PHI`.
        self.enter(phis(), false)?;
        for instruction in &code[..restores] {
            self.step(instruction, true)?;
        }
        if let Some(otherwise) = code.iter().find(|it| it.opcode == "SI_ELSE") {
            let [saved, waiting, _] = self.exactly(otherwise)?;
            self.on_masks("s_or_saveexec", [saved, waiting]);
        }
        self.enter(phis(), true)?;
        for instruction in &code[restores..end] {
            self.step(instruction, true)?;
        }
        let defined_late = Vec::from_iter(code[end..].iter().flat_map(|it| &it.defs));
        self.leave(block.number, |source| !defined_late.contains(&source))?;
        for instruction in &code[end..] {
            self.step(instruction, true)?;
            self.leave(block.number, |source| instruction.defs.contains(source))?;
            if matches!(instruction.opcode.as_str(), "SI_IF" | "SI_ELSE") {
                let [.., target] = self.exactly::<3>(instruction)?;
                self.emit("s_cbranch_execz", [target]);
            }
        }
        Ok(())
    }

    /// The register in which a `PHI`'s predecessors leave its value.
    fn incoming(&mut self, phi: &mir::Instruction) -> OrUnsupported<(Register, Register)> {
        let def = phi.defs.first().ok_or_else(misfit)?;
        let class = self
            .body
            .registers
            .get(&def.name)
            .and_then(|it| it.class.as_deref());
        if class == Some("vreg_1") {
            return Err("a PHI of lane masks".to_owned());
        }
        let (own, key) = (self.numbered(def)?, format!("incoming {}", def.name));
        if !self.virtuals.contains_key(&key) {
            let fresh = self.allocate(own.file, own.count)?;
            self.virtuals.insert(
                key.clone(),
                Register {
                    half: own.half,
                    ..fresh
                },
            );
        }
        Ok((own, self.virtuals[&key]))
    }

    fn enter<'p>(
        &mut self,
        phis: impl Iterator<Item = &'p mir::Instruction>,
        vectors: bool,
    ) -> OrUnsupported<()> {
        for phi in phis {
            let (own, incoming) = self.incoming(phi)?;
            if (own.file != crate::RegisterFile::Scalar) == vectors {
                self.copy(&own.into(), &incoming.into())?;
            }
        }
        Ok(())
    }

    /// Hands the wanted values to the `PHI`s that follow a block.
    fn leave(
        &mut self,
        block: u32,
        is_wanted: impl Fn(&mir::Register) -> bool,
    ) -> OrUnsupported<()> {
        for phi in self.body.instructions().filter(is_phi) {
            for pair in phi.operands.chunks(2) {
                if let [mir::Operand::Register(source), mir::Operand::Block(from)] = pair
                    && *from == block
                    && is_wanted(source)
                {
                    let (incoming, source) = (self.incoming(phi)?.1, self.register(source)?);
                    self.copy(&incoming.into(), &source)?;
                }
            }
        }
        Ok(())
    }

    pub(super) fn exactly<const N: usize>(
        &mut self,
        instruction: &mir::Instruction,
    ) -> OrUnsupported<[Operand; N]> {
        self.all_operands(instruction)?
            .try_into()
            .map_err(|_| misfit())
    }

    fn on_masks(&mut self, stem: &str, operands: impl IntoIterator<Item = Operand>) {
        self.emit(&format!("{stem}_b{}", self.target.wave_size()), operands);
    }

    /// Lowers a pseudo-instruction of control flow, but for the branch of an `if` or an `else`.
    pub(super) fn control(&mut self, instruction: &mir::Instruction) -> OrUnsupported<bool> {
        let exec = || {
            Operand::from(match self.target.wave_size() {
                32 => SpecialRegister::ExecLo,
                _ => SpecialRegister::Exec,
            })
        };
        let [a, b, c] = [exec(), exec(), exec()];
        match instruction.opcode.as_str() {
            "SI_IF" => {
                let ([waiting, condition, _], taken) =
                    (self.exactly(instruction)?, self.lane_mask()?);
                self.on_masks("s_and", [taken.into(), a, condition]);
                self.on_masks("s_xor", [waiting, taken.into(), b]);
                self.on_masks("s_mov", [c, taken.into()]);
            }
            "SI_ELSE" => {
                let [done, _, _] = self.exactly(instruction)?;
                self.on_masks("s_and", [done.clone(), a, done.clone()]);
                self.on_masks("s_xor", [b, c, done]);
            }
            "SI_IF_BREAK" => {
                let ([left, condition, before], now) =
                    (self.exactly(instruction)?, self.lane_mask()?);
                self.on_masks("s_and", [now.into(), a, condition]);
                self.on_masks("s_or", [left, now.into(), before]);
            }
            "SI_LOOP" => {
                let [left, target] = self.exactly(instruction)?;
                self.on_masks("s_andn2", [a, b, left]);
                self.emit("s_cbranch_execnz", [target]);
            }
            "SI_END_CF" => {
                let [waiting] = self.exactly(instruction)?;
                self.on_masks("s_or", [a, b, waiting]);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
