//! Turns the operands of a selected instruction, modifier bits included, into assembly's.

use negzero_ir::mir;

use super::copies::is_vector;
use super::opcode::{assembly_name, source_count};
use super::{Lowering, OrUnsupported};
use crate::{
    Encoding, Half, Instruction, ItemKind, ModifierValue, Operand, OperandKind, RegisterFile,
    SpecialRegister,
};

// The bits of a source's modifier operand. For packed instructions ABS negates the high lane;
// for unpacked ones OP_SEL_HI on the first source selects the destination's half.
const NEG: i64 = 1;
const ABS: i64 = 2;
const OP_SEL: i64 = 4;
const OP_SEL_HI: i64 = 8;

const INLINE_HALVES: [(i64, f64); 4] = [(0x3800, 0.5), (0x3c00, 1.0), (0x4000, 2.0), (0x4400, 4.0)];

pub(super) fn number(operand: &Operand) -> Option<i64> {
    match operand.kind {
        OperandKind::Integer(value) => Some(value),
        _ => None,
    }
}

pub(super) fn misfit() -> String {
    "these operands".to_owned()
}

/// The modifier bits of each source, with the sources, and the operands that follow them.
fn split_sources(
    name: &str,
    mut operands: Vec<Operand>,
) -> OrUnsupported<(Vec<i64>, Vec<Operand>, Vec<Operand>)> {
    let count = source_count(name);
    if name.starts_with("v_cmp_class") && operands.len() == 3 {
        operands.insert(2, 0.into());
    }
    // A conversion from an integer has a clamp and an omod, but no source modifiers.
    let converts_integer = name.starts_with("v_cvt_f") && operands.len() == 3;
    let is_paired =
        operands.len() >= 2 * count && number(&operands[0]).is_some() && !converts_integer;
    let width = if is_paired { 2 } else { 1 };
    if operands.len() < width * count {
        return Err(misfit());
    }
    let rest = operands.split_off(width * count);
    let bits = operands.chunks(width).map(|source| {
        if is_paired {
            number(&source[0])
        } else {
            Some(0)
        }
    });
    let bits: Vec<_> = bits.collect::<Option<_>>().ok_or_else(misfit)?;
    if bits.iter().any(|bits| !(0..16).contains(bits)) {
        return Err("these source modifiers".to_owned());
    }
    Ok((
        bits,
        operands
            .into_iter()
            .skip(width - 1)
            .step_by(width)
            .collect(),
        rest,
    ))
}

fn apply_source_modifiers(
    mut instruction: Instruction,
    bits: &[i64],
    mut sources: Vec<Operand>,
) -> Instruction {
    let list = |bit: i64| {
        bits.iter()
            .map(|bits| i64::from(bits & bit != 0))
            .collect::<Vec<_>>()
    };
    let is_packed = instruction.mnemonic.starts_with("v_pk_")
        || instruction.mnemonic.starts_with("v_dot") && instruction.encoding == Encoding::None;
    let lists = if is_packed {
        vec![
            ("op_sel", list(OP_SEL)),
            ("op_sel_hi", list(OP_SEL_HI)),
            ("neg_lo", list(NEG)),
            ("neg_hi", list(ABS)),
        ]
    } else if instruction.mnemonic.contains("_mix") {
        vec![("op_sel", list(OP_SEL)), ("op_sel_hi", list(OP_SEL_HI))]
    } else {
        vec![("op_sel", [&list(OP_SEL), &list(OP_SEL_HI)[..1]].concat())]
    };
    for (name, list) in lists {
        let default = i64::from(is_packed && name == "op_sel_hi");
        if list.iter().any(|&bit| bit != default) {
            instruction = instruction.with(name, ModifierValue::List(list));
        }
    }
    for (source, bits) in sources.iter_mut().zip(bits).filter(|_| !is_packed) {
        (source.neg, source.abs) = (bits & NEG != 0, bits & ABS != 0);
    }
    instruction.operands.extend(sources);
    instruction
}

/// Applies the numbers after the sources: clamp, omod, and placeholders that must be zero.
fn apply_output_modifiers(
    mut instruction: Instruction,
    numbers: &[i64],
) -> OrUnsupported<Instruction> {
    let has_omod =
        !instruction.mnemonic.starts_with("v_pk_") && !instruction.mnemonic.contains("_mix");
    for (position, &value) in numbers.iter().enumerate() {
        instruction = match (position, value) {
            (_, 0) => instruction,
            (0, 1 | -1) => instruction.with("clamp", ModifierValue::Flag),
            (1, 1 | 2) if has_omod => instruction.with("mul", ModifierValue::Integer(2 * value)),
            (1, 3) if has_omod => instruction.with("div", ModifierValue::Integer(2)),
            _ => return Err(misfit()),
        };
    }
    Ok(instruction)
}

impl Lowering<'_> {
    pub(super) fn operation(&mut self, selected: &mir::Instruction) -> OrUnsupported<()> {
        let instruction = self.alu(selected, selected.opcode.ends_with("_e32"))?;
        self.push(ItemKind::Instruction(instruction));
        Ok(())
    }

    /// In a short encoding, a lane mask is VCC, which MIR does not list.
    pub(super) fn alu(
        &mut self,
        selected: &mir::Instruction,
        is_short: bool,
    ) -> OrUnsupported<Instruction> {
        let mut instruction = assembly_name(&selected.opcode, self.target);
        let name = instruction.mnemonic.clone();
        let is_alu = name.starts_with("v_") || name.starts_with("s_") && !name.contains("load");
        let is_unsure = name.starts_with("v_dot") || name.starts_with("v_bitop3");
        if !is_alu
            || is_unsure && !self.is_loose
            || !matches!(
                instruction.encoding,
                Encoding::None | Encoding::E32 | Encoding::E64
            )
        {
            return Err("this kind of instruction in selected MIR".to_owned());
        }
        instruction.operands = selected
            .defs
            .iter()
            .map(|def| self.register(def))
            .collect::<OrUnsupported<_>>()?;
        let operands = selected
            .operands
            .iter()
            .map(|operand| self.operand(operand));
        let mut operands = operands.collect::<OrUnsupported<Vec<_>>>()?;
        if let Some(OperandKind::Register(destination)) = instruction
            .operands
            .first_mut()
            .map(|operand| &mut operand.kind)
            && name.contains("mixlo")
        {
            // The mnemonic already says which half is written.
            if destination.half.take() == Some(Half::High) {
                instruction.mnemonic = name.replace("mixlo", "mixhi");
            }
        }
        if name.starts_with("s_") {
            if operands.iter().any(is_vector) {
                return Err("a VGPR in a scalar instruction".to_owned());
            }
            if matches!(&name[..], "s_addk_i32" | "s_mulk_i32") && !operands.is_empty() {
                self.tie(&instruction, &operands.remove(0))?;
            }
            instruction.operands.extend(operands);
            if name.starts_with("s_fmac") {
                let accumulator = instruction.operands.pop().ok_or_else(misfit)?;
                self.tie(&instruction, &accumulator)?;
            }
            return Ok(instruction);
        }

        let vcc = match self.target.wave_size() {
            32 => SpecialRegister::VccLo,
            _ => SpecialRegister::Vcc,
        };
        let has_vcc = |registers: &[mir::Register]| {
            is_short && registers.iter().any(|it| it.name.starts_with("vcc"))
        };
        if has_vcc(&selected.implicit_defs) && !name.starts_with("v_cmp") {
            instruction.operands.push(vcc.into());
            operands.extend(has_vcc(&selected.implicit_uses).then(|| vcc.into()));
        }

        let (mut bits, mut sources, rest) = split_sources(&name, operands)?;
        for source in &mut sources {
            self.widen_constant(&name, source)?;
        }
        if name.contains("mac_") {
            let accumulator = sources
                .pop()
                .filter(|_| bits.get(2) == Some(&0))
                .ok_or_else(misfit)?;
            self.tie(&instruction, &accumulator)?;
            bits.pop();
        }
        if is_short
            && name.starts_with("v_cmp")
            && selected.defs.is_empty()
            && !selected.opcode.contains("nosdst")
        {
            instruction.operands.push(vcc.into());
        }
        instruction = apply_source_modifiers(instruction, &bits, sources);
        let mut rest = rest.into_iter();
        if name.starts_with("v_cndmask") {
            instruction.operands.extend(if is_short {
                Some(vcc.into())
            } else {
                rest.next()
            });
        }
        let mut numbers = Vec::new();
        for operand in rest {
            match number(&operand) {
                Some(value) => numbers.push(value),
                None if name.contains("_mix") || name == "v_writelane_b32" => {
                    self.tie(&instruction, &operand)?
                }
                None => return Err(misfit()),
            }
        }
        apply_output_modifiers(instruction, &numbers)
    }

    /// Puts a source that must share the destination's register there.
    fn tie(&mut self, instruction: &Instruction, source: &Operand) -> OrUnsupported<()> {
        self.copy(instruction.operands.first().ok_or_else(misfit)?, source)
    }

    /// MIR holds all 64 bits of an f64 constant, where assembly can write only the high word.
    fn widen_constant(&mut self, name: &str, source: &mut Operand) -> OrUnsupported<()> {
        match number(source) {
            Some(value) if !(i64::from(i32::MIN)..=i64::from(u32::MAX)).contains(&value) => {
                let pair = self.allocate(RegisterFile::Vector, 2)?.into();
                self.copy(&pair, source)?;
                *source = pair;
                Ok(())
            }
            Some(value) if name.ends_with("f64") && !(-16..=64).contains(&value) => {
                Err(format!("the constant {value}"))
            }
            _ if !self.is_loose => Ok(()),
            // These are printed and encoded as inline constants, whatever their bits meant.
            Some(value @ 0..=0xffff) if name.contains("_mix") => {
                let sign = if value & 0x8000 == 0 { 1.0 } else { -1.0 };
                if let Some((_, magnitude)) = INLINE_HALVES.iter().find(|it| it.0 == value & 0x7fff)
                {
                    source.kind = OperandKind::Float(sign * magnitude);
                }
                Ok(())
            }
            // MIR extends the sign of a float's bits.
            Some(value @ ..-16)
                if name.ends_with("32")
                    || name.ends_with("16") && !name.starts_with("v_pk_") && value >= -0x8000 =>
            {
                let bits = if name.ends_with("32") {
                    0xffff_ffff
                } else {
                    0xffff
                };
                source.kind = OperandKind::Integer(value & bits);
                Ok(())
            }
            _ => Ok(()),
        }
    }
}
