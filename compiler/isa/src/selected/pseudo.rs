//! Pseudo-instructions, and the instructions whose operands MIR orders in its own way.

use negzero_ir::mir;

use super::opcode::assembly_name;
use super::operands::misfit;
use super::{Lowering, OrUnsupported, dwords};
use crate::{Generation, ItemKind, Operand, RegisterFile, SpecialRegister};

/// The starts of the opcodes that change no value.
const INERT: [&str; 12] = [
    "BUNDLE",
    "CFI_",
    "IMPLICIT_DEF",
    "SCHED_",
    "WAVE_BARRIER",
    "S_WAIT",
    "S_DELAY_ALU",
    "S_CLAUSE",
    "S_SENDMSG",
    "S_INST_PREFETCH",
    "S_SET_INST_PREFETCH",
    "V_NOP",
];

/// `hwreg(HW_REG_MODE, 0, 4)`: both rounding modes.
const ROUNDING_MODES: i64 = 1 | 3 << 11;

impl Lowering<'_> {
    /// Lowers an instruction if it is one of these, and says whether it was.
    pub(super) fn pseudo(&mut self, instruction: &mir::Instruction) -> OrUnsupported<bool> {
        match instruction.opcode.as_str() {
            opcode if INERT.iter().any(|it| opcode.starts_with(it)) => {}
            // What it copies is in place already.
            "KILL" if instruction.defs.iter().all(|it| it.is_physical) => {}
            "AV_MOV_B32_IMM_PSEUDO" | "AV_MOV_B64_IMM_PSEUDO" | "S_MOV_B64_term" => {
                let [to, from] = self.exactly(instruction)?;
                match to == SpecialRegister::Exec.into() {
                    true => self.emit("s_mov_b64", [to, from]),
                    false => self.copy(&to, &from)?,
                }
            }
            "SI_INIT_M0" => {
                let [value] = self.exactly(instruction)?;
                self.emit("s_mov_b32", [SpecialRegister::M0.into(), value]);
            }
            "V_CNDMASK_B64_PSEUDO" => {
                let [to, no, yes, mask] = self.exactly(instruction)?;
                for [to, no, yes] in pairs([to, no, yes])? {
                    self.emit("v_cndmask_b32_e64", [to, no, yes, mask.clone()]);
                }
            }
            opcode @ ("S_ADD_U64_PSEUDO" | "S_SUB_U64_PSEUDO") => {
                let names = if opcode.contains("ADD") {
                    ["s_add_u32", "s_addc_u32"]
                } else {
                    ["s_sub_u32", "s_subb_u32"]
                };
                for (name, operands) in names.into_iter().zip(pairs(self.exactly(instruction)?)?) {
                    self.emit(name, operands);
                }
            }
            opcode @ ("V_ADD_U64_PSEUDO" | "V_SUB_U64_PSEUDO") => {
                self.wide_sum(instruction, opcode.contains("ADD"))?
            }
            opcode if opcode.starts_with("S_SETREG") => {
                let [value, field] = self.exactly(instruction)?;
                let is_literal = opcode.contains("IMM32");
                self.emit(
                    if is_literal {
                        "s_setreg_imm32_b32"
                    } else {
                        "s_setreg_b32"
                    },
                    [field, value],
                );
            }
            opcode if opcode.starts_with("FPTRUNC_ROUND_") => {
                self.directed_rounding(instruction)?
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn wide_sum(&mut self, instruction: &mir::Instruction, adds: bool) -> OrUnsupported<()> {
        let opcodes = if adds {
            ["V_ADD_CO_U32_e64", "V_ADDC_U32_e64"]
        } else {
            ["V_SUB_CO_U32_e64", "V_SUBB_U32_e64"]
        };
        let (carry, halves) = (
            Operand::from(self.lane_mask()?),
            pairs(self.exactly(instruction)?)?,
        );
        for (at, [to, a, b]) in halves.into_iter().enumerate() {
            let mut sum = assembly_name(opcodes[at], self.target);
            sum.operands = vec![to, carry.clone(), a, b];
            sum.operands.extend((at == 1).then(|| carry.clone()));
            self.push(ItemKind::Instruction(sum));
        }
        Ok(())
    }

    /// The conversion, with MODE set for it alone.
    fn directed_rounding(&mut self, instruction: &mir::Instruction) -> OrUnsupported<()> {
        let mut conversion = instruction.clone();
        let Some(mir::Operand::Immediate(mode @ 0..4)) = conversion.operands.pop() else {
            return Err(misfit());
        };
        conversion.opcode = instruction
            .opcode
            .replace("FPTRUNC_ROUND", "V_CVT")
            .replace("_PSEUDO", "");
        let saved = self.allocate(RegisterFile::Scalar, 1)?;
        self.emit("s_getreg_b32", [saved.into(), ROUNDING_MODES.into()]);
        self.emit(
            "s_setreg_imm32_b32",
            [ROUNDING_MODES.into(), (mode | mode << 2).into()],
        );
        self.operation(&conversion)?;
        self.emit("s_setreg_b32", [ROUNDING_MODES.into(), saved.into()]);
        Ok(())
    }

    /// Waits for all that is in flight.
    pub(super) fn wait(&mut self) {
        match self.target.generation() >= Generation::Gfx10 {
            true => self.emit("s_wait_idle", []),
            false => self.emit("s_waitcnt", [0.into()]),
        }
    }
}

/// The low dwords of three operands of 64 bits, and their high ones.
fn pairs(operands: [Operand; 3]) -> OrUnsupported<[[Operand; 3]; 2]> {
    let [to, a, b] =
        operands.map(|it| <[Operand; 2]>::try_from(dwords(&it, 2)).map_err(|_| misfit()));
    let ([to_low, to_high], [a_low, a_high], [b_low, b_high]) = (to?, a?, b?);
    Ok([[to_low, a_low, b_low], [to_high, a_high, b_high]])
}
