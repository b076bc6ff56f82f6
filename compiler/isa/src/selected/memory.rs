//! Loads and stores. MIR has the form of an address in the opcode, and offsets as operands.

use negzero_ir::mir;

use super::copies::with_half;
use super::operands::{misfit, number};
use super::{Lowering, OrUnsupported};
use crate::{Half, Instruction, ItemKind, ModifierValue, Operand, OperandKind};

const FAMILIES: [&str; 8] = [
    "s_load_",
    "flat_load_",
    "flat_store_",
    "global_load_",
    "global_store_",
    "scratch_",
    "ds_",
    "buffer_",
];

/// Words of an opcode that say which operands it has, or which variant it is.
const FORMS: [&str; 15] = [
    "imm", "sgpr", "ci", "ec", "saddr", "svs", "st", "offset", "offen", "idxen", "addr64",
    "vbuffer", "exact", "gfx9", "t16",
];

impl Lowering<'_> {
    /// Lowers an instruction if it is a load or a store, and says whether it was.
    pub(super) fn access(&mut self, selected: &mir::Instruction) -> OrUnsupported<bool> {
        let opcode = selected.opcode.to_ascii_lowercase();
        let stores = opcode.contains("_store") || opcode.contains("_write");
        let loads = opcode.contains("_load") || opcode.contains("_read");
        if !(stores || loads) || !FAMILIES.iter().any(|it| opcode.starts_with(it)) {
            return Ok(false);
        }
        let (forms, words): (Vec<_>, Vec<_>) = opcode.split('_').partition(|it| FORMS.contains(it));
        let has = |form: &str| forms.contains(&form);
        let mut name = words.join("_").replace("s_load_dwordx3", "s_load_b96");
        let mut given = self.all_operands(selected)?;
        // A load into half a register names, last, what the other half keeps.
        if loads && given.last().is_some_and(|it| number(it).is_none()) {
            let kept = given.pop().ok_or_else(misfit)?;
            self.copy(given.first().ok_or_else(misfit)?, &kept)?;
        }
        for operand in &mut given {
            if operand
                .register()
                .is_some_and(|it| it.half == Some(Half::High))
            {
                name += if name.ends_with("d16") {
                    "_hi"
                } else {
                    "_d16_hi"
                };
            }
            *operand = with_half(operand.clone(), None);
        }
        let mut given = given.into_iter();
        let mut next = || given.next().ok_or_else(misfit);
        let mut optional = |is_there: bool| {
            if is_there {
                next()
            } else {
                Ok(OperandKind::Off.into())
            }
        };
        let mut offsets: &[&str] = &["offset"];
        let operands: Vec<Operand> = match words[0] {
            "s" => {
                offsets = if has("sgpr") && has("imm") {
                    offsets
                } else {
                    &[]
                };
                vec![optional(true)?, optional(true)?, optional(true)?]
            }
            "flat" => vec![optional(true)?, optional(true)?],
            "global" if stores => vec![optional(true)?, optional(true)?, optional(has("saddr"))?],
            "global" => {
                let (data, base) = (optional(true)?, optional(has("saddr"))?);
                vec![data, optional(true)?, base]
            }
            "scratch" => {
                let (data, address) = (optional(true)?, optional(!has("saddr") && !has("st"))?);
                let base = optional(has("saddr") || has("svs"))?;
                if stores {
                    vec![address, data, base]
                } else {
                    vec![data, address, base]
                }
            }
            "ds" => {
                let is_double = words[1].contains('2');
                offsets = if is_double {
                    &["offset0", "offset1"]
                } else {
                    offsets
                };
                let count = 2 + usize::from(is_double && stores);
                (0..count)
                    .map(|_| optional(true))
                    .collect::<OrUnsupported<_>>()?
            }
            _ => vec![
                optional(true)?,
                optional(!has("offset"))?,
                optional(true)?,
                optional(true)?,
            ],
        };
        let mut instruction = Instruction::new(&name, operands);
        for flag in ["offen", "idxen", "addr64"]
            .into_iter()
            .filter(|it| has(it))
        {
            instruction = instruction.with(flag, ModifierValue::Flag);
        }
        for name in offsets {
            match number(&optional(true)?).ok_or_else(misfit)? {
                0 => {}
                offset => instruction = instruction.with(name, ModifierValue::Integer(offset)),
            }
        }
        self.push(ItemKind::Instruction(instruction));
        self.wait();
        Ok(true)
    }
}
