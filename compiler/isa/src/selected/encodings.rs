//! SDWA, DPP and VOPD, whose fields MIR holds as numbers after the sources.

use negzero_ir::mir;

use super::opcode::{assembly_name, source_count};
use super::operands::misfit;
use super::{Lowering, OrUnsupported};
use crate::{Encoding, Instruction, ItemKind, ModifierValue};

const SELECTS: [&str; 7] = [
    "BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD",
];
const UNUSED: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];

/// The bit of a source's modifiers that extends its sign. Before LLVM 21 it is that of `neg`.
const SEXT: i64 = 16;

/// Takes the last operand, which is a number.
fn last_number(instruction: &mut mir::Instruction) -> OrUnsupported<i64> {
    match instruction.operands.pop() {
        Some(mir::Operand::Immediate(value)) => Ok(value),
        _ => Err(misfit()),
    }
}

fn named(names: &[&str], value: i64) -> OrUnsupported<ModifierValue> {
    let name = names.get(value as usize).ok_or_else(misfit)?;
    Ok(ModifierValue::Identifier((*name).to_owned()))
}

fn dpp_control(control: i64) -> OrUnsupported<(&'static str, ModifierValue)> {
    let (name, value) = match control {
        0..=0xff => {
            let lanes = (0..4).map(|lane| control >> (2 * lane) & 3);
            return Ok(("quad_perm", ModifierValue::List(lanes.collect())));
        }
        0x140 => return Ok(("row_mirror", ModifierValue::Flag)),
        0x141 => return Ok(("row_half_mirror", ModifierValue::Flag)),
        0x101..0x130 => (
            ["row_shl", "row_shr", "row_ror"][(control as usize >> 4) - 0x10],
            control & 15,
        ),
        0x130..0x140 => (
            ["wave_shl", "wave_rol", "wave_shr", "wave_ror"][control as usize >> 2 & 3],
            1,
        ),
        0x142 => ("row_bcast", 15),
        0x143 => ("row_bcast", 31),
        0x150..0x160 => ("row_share", control & 15),
        0x160..0x170 => ("row_xmask", control & 15),
        _ => return Err(misfit()),
    };
    Ok((name, ModifierValue::Integer(value)))
}

impl Lowering<'_> {
    /// Lowers an instruction if it has one of these encodings, and says whether it had.
    pub(super) fn special_encoding(&mut self, selected: &mir::Instruction) -> OrUnsupported<bool> {
        let kind = match selected.opcode.as_str() {
            opcode if opcode.starts_with("V_DUAL_") => self.dual(selected)?,
            opcode if opcode.ends_with("_sdwa") => {
                ItemKind::Instruction(self.sdwa(selected.clone())?)
            }
            opcode if opcode.ends_with("_dpp") => {
                ItemKind::Instruction(self.dpp(selected.clone())?)
            }
            _ => return Ok(false),
        };
        self.push(kind);
        Ok(true)
    }

    fn sdwa(&mut self, mut selected: mir::Instruction) -> OrUnsupported<Instruction> {
        let name = assembly_name(&selected.opcode, self.target).mnemonic;
        if let Some(kept @ mir::Operand::Register(_)) = selected.operands.last().cloned() {
            return Err(format!("an operand after the selects, {kept:?}"));
        }
        let sources = source_count(&name).min(2);
        let mut fields = Vec::new();
        for field in ["src0_sel", "src1_sel"][..sources].iter().rev() {
            fields.push((*field, named(&SELECTS, last_number(&mut selected)?)?));
        }
        if !name.starts_with("v_cmp") {
            let unused = last_number(&mut selected)?;
            fields.push(("dst_unused", named(&UNUSED, unused)?));
            fields.push(("dst_sel", named(&SELECTS, last_number(&mut selected)?)?));
            // What is preserved comes in a tied register.
            if let (2, [def], Some(kept)) =
                (unused, &selected.defs[..], selected.implicit_uses.last())
            {
                let (def, kept) = (self.register(def)?, self.register(kept)?);
                self.copy(&def, &kept)?;
            }
        }
        // On a float there is no such bit in the encoding, whatever MIR says.
        let takes_floats = name
            .rsplit('_')
            .next()
            .is_some_and(|it| it.starts_with('f'));
        let mut extends = Vec::new();
        for source in selected.operands.chunks_mut(2).take(sources) {
            if let mir::Operand::Immediate(bits) = &mut source[0] {
                extends.push(!takes_floats && *bits != 0);
                *bits = if takes_floats { *bits & !SEXT } else { 0 };
            }
        }
        selected.opcode = selected.opcode.replace("_sdwa", "_e64");
        let is_short = selected
            .implicit_defs
            .iter()
            .chain(&selected.implicit_uses)
            .any(|it| it.name.starts_with("vcc"));
        let mut instruction = self.alu(&selected, is_short)?;
        let first = instruction.operands.len() - sources - usize::from(name.contains("cndmask"));
        for (source, extends) in instruction.operands[first..].iter_mut().zip(extends) {
            source.sext = extends;
        }
        instruction.encoding = Encoding::Sdwa;
        Ok(fields
            .into_iter()
            .rev()
            .fold(instruction, |it, (name, value)| it.with(name, value)))
    }

    fn dpp(&mut self, mut selected: mir::Instruction) -> OrUnsupported<Instruction> {
        let mut next = || last_number(&mut selected);
        let [is_bound, banks, rows, control] = [next()?, next()?, next()?, next()?];
        let (def, old) = selected
            .defs
            .first()
            .zip(selected.operands.first())
            .ok_or_else(misfit)?;
        let (def, old) = (self.register(def)?, self.operand(old)?);
        self.copy(&def, &old)?;
        selected.operands.remove(0);
        let is_long = selected.opcode.ends_with("_e64_dpp");
        selected.opcode = selected.opcode.replace("_dpp", "");
        let (name, control) = dpp_control(control)?;
        let mut instruction = (self.alu(&selected, !is_long)?.with(name, control))
            .with("row_mask", ModifierValue::Integer(rows))
            .with("bank_mask", ModifierValue::Integer(banks));
        if is_bound != 0 {
            instruction = instruction.with("bound_ctrl", ModifierValue::Integer(1));
        }
        instruction.encoding = if is_long {
            Encoding::E64Dpp
        } else {
            Encoding::Dpp
        };
        Ok(instruction)
    }

    /// `V_DUAL_MOV_B32_e32_X_ADD_F32_e32_gfx12` has both results, and then the sources of each.
    fn dual(&mut self, selected: &mir::Instruction) -> OrUnsupported<ItemKind> {
        let (opcodes, _) = selected.opcode["V_DUAL_".len()..]
            .rsplit_once("_gfx")
            .ok_or_else(misfit)?;
        let (x, y) = opcodes.split_once("_X_").ok_or_else(misfit)?;
        let mut operands = selected.operands.iter().cloned();
        let mut half = |at: usize, opcode: &str| {
            let opcode = format!("V_{opcode}");
            let count = source_count(&assembly_name(&opcode, self.target).mnemonic);
            let alone = mir::Instruction {
                opcode,
                defs: vec![selected.defs.get(at).ok_or_else(misfit)?.clone()],
                operands: operands.by_ref().take(count).collect(),
                ..mir::Instruction::default()
            };
            let mut instruction = self.alu(&alone, false)?;
            instruction.mnemonic = instruction.mnemonic.replacen("v_", "v_dual_", 1);
            instruction.encoding = Encoding::None;
            OrUnsupported::Ok(instruction)
        };
        let pair = [half(0, x)?, half(1, y)?];
        match operands.next() {
            None => Ok(ItemKind::Dual(pair.into())),
            Some(_) => Err(misfit()),
        }
    }
}
