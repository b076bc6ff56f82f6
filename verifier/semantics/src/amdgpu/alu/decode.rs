//! Sorts an ALU instruction's operands, and reads the modifiers that its encoding has.
//!
//! It also refuses operands that the target could not encode, since the text of an instruction can
//! say more than its bits can.

use negzero_isa::{Encoding, Feature, Instruction, Operand};

use crate::amdgpu::dpp::Dpp;
use crate::amdgpu::machine::{Machine, Outcome};
use crate::amdgpu::modifiers::{BitList, Modifiers};
use crate::amdgpu::operand::Field;
use crate::amdgpu::registers::Rest;
use crate::amdgpu::result::ResultModifiers;
use crate::amdgpu::row::{Alu, Form, Type};

/// Where an instruction runs, which its name tells.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unit {
    Scalar,
    Vector,
    /// `v_s_*`: scalar operands, with the vector unit's modifiers.
    VectorOnScalars,
}

pub(super) struct Sdwa {
    pub sources: [Field; 2],
    pub destination: Field,
    pub rest: Rest,
}

/// An instruction with its operands sorted and its modifiers read.
pub(super) struct Decoded<'i> {
    pub row: &'i Alu,
    pub unit: Unit,
    /// The operand of each result and source, or `None` for one that is implicit.
    pub results: [Option<&'i Operand>; 3],
    pub sources: [Option<&'i Operand>; 4],
    pub result_modifiers: ResultModifiers,
    pub sdwa: Option<Sdwa>,
    pub dpp: Option<Dpp>,
    pub op_sel: BitList,
    pub op_sel_hi: BitList,
    pub neg_lo: BitList,
    pub neg_hi: BitList,
    /// The value of `bitop3:` or `high`.
    pub option: u64,
}

fn truth_table(row: &Alu, modifiers: &mut Modifiers) -> u64 {
    let has_one = row.sources.contains(&Type::TruthTable);
    modifiers
        .integer("bitop3", |table| has_one && (0..256).contains(&table))
        .unwrap_or(0) as u64
}

impl Machine<'_> {
    pub(super) fn decode<'i>(
        &self,
        row: &'i Alu,
        instruction: &'i Instruction,
        modifiers: &mut Modifiers,
    ) -> Outcome<Decoded<'i>> {
        let unit = match instruction.mnemonic.as_bytes() {
            [b's', ..] => Unit::Scalar,
            [b'v', b'_', b's', b'_', ..] => Unit::VectorOnScalars,
            _ => Unit::Vector,
        };
        let mut decoded = Decoded {
            row,
            unit,
            results: [None; 3],
            sources: [None; 4],
            result_modifiers: ResultModifiers::default(),
            sdwa: None,
            dpp: self.decode_dpp(Some(row), instruction, modifiers)?,
            op_sel: BitList::default(),
            op_sel_hi: BitList::default(),
            neg_lo: BitList::default(),
            neg_hi: BitList::default(),
            option: 0,
        };
        let mut operands = instruction.operands.iter();
        let slots = (decoded.results.iter_mut().zip(row.result_types()))
            .chain(decoded.sources.iter_mut().zip(row.sources.iter().copied()));
        for (slot, _) in slots.filter(|(_, ty)| ty.is_operand()) {
            *slot = Some(
                operands
                    .next()
                    .map_or_else(|| self.refuse("too few operands"), Ok)?,
            );
        }
        if operands.next().is_some() {
            return self.refuse("too many operands");
        }
        let is_dual = instruction.mnemonic.starts_with("v_dual_");
        if is_dual && self.target.has(Feature::Vopd3) {
            if instruction.operands.iter().any(|it| it.abs) {
                return self.refuse("abs in a dual pair");
            }
            decoded.option = truth_table(row, modifiers);
        } else if unit == Unit::Scalar || is_dual || instruction.encoding == Encoding::E32 {
            for operand in &instruction.operands {
                self.require_plain(operand)?;
            }
        } else {
            self.decode_modifiers(&mut decoded, instruction.encoding, modifiers)?;
        }
        if unit == Unit::Vector {
            self.check_sources(&decoded, instruction)?;
        }
        Ok(decoded)
    }

    /// Refuses the sources for which this target's encodings have no room.
    fn check_sources(&self, decoded: &Decoded, instruction: &Instruction) -> Outcome<()> {
        // `v_madak_f32` and its relatives carry their third source as a word of its own.
        let has_own_word = ["ak_f", "mk_f"]
            .iter()
            .any(|end| instruction.mnemonic.contains(end));
        let sources = (decoded.sources.iter().zip(&decoded.row.sources))
            .filter_map(|(operand, &ty)| operand.filter(|_| ty.is_data()).zip(Some(ty)));
        let is_long = matches!(instruction.encoding, Encoding::E64 | Encoding::E64Dpp)
            || decoded.row.form == Form::Packed && !decoded.row.sources.contains(&Type::Old)
            || sources.clone().count() == 3 && !has_own_word;
        let takes_literal =
            decoded.sdwa.is_none() && (!is_long || self.target.has(Feature::Vop3Literal));
        for (operand, ty) in sources {
            if !takes_literal && self.is_literal(&operand.kind, ty) {
                return self.refuse(format!(
                    "a literal in this encoding on {}",
                    self.target.name()
                ));
            }
            if is_long && self.needs_64_bits(&operand.kind, ty) {
                return self.refuse("a literal of 64 bits in this encoding");
            }
            if decoded.sdwa.is_some() && !self.target.has(Feature::SdwaScalar) {
                self.per_lane_locations(operand, 1)
                    .or_else(|_| self.refuse("a scalar source in gfx8's SDWA"))?;
            }
        }
        Ok(())
    }

    fn decode_modifiers(
        &self,
        decoded: &mut Decoded,
        encoding: Encoding,
        modifiers: &mut Modifiers,
    ) -> Outcome<()> {
        let row = decoded.row;
        if let Form::Dot(form) = row.form {
            return self.decode_dot(decoded, form, modifiers);
        }
        let count = row.sources.len();
        // On compares and conversions to integers, clamp only controls exceptions.
        if row.has_floats() || row.saturated.is_some() {
            decoded.result_modifiers.clamp = modifiers.flag("clamp") && !row.ignores_clamp;
        }
        if row.form == Form::Single && row.result.format().is_some() {
            let times = modifiers.integer("mul", |factor| matches!(factor, 1 | 2 | 4));
            let factor = times.map(|times| times as f64).or_else(|| {
                let divisor = modifiers.integer("div", |divisor| matches!(divisor, 1 | 2));
                divisor.map(|divisor| 1.0 / divisor as f64)
            });
            decoded.result_modifiers.omod = factor.filter(|&factor| factor != 1.0);
        }
        decoded.option = truth_table(row, modifiers);
        if row.sources.contains(&Type::Attribute) {
            decoded.option = modifiers.flag("high").into();
        }
        match row.form {
            Form::Packed | Form::Mix(_) | Form::PackedMove => {
                decoded.op_sel = modifiers.list("op_sel", count);
                decoded.op_sel_hi = modifiers.list("op_sel_hi", count);
                if row.form != Form::PackedMove {
                    decoded.neg_lo = modifiers.list("neg_lo", count);
                    decoded.neg_hi = modifiers.list("neg_hi", count);
                }
            }
            Form::Single | Form::Pair | Form::Dot(_) => {
                decoded.sdwa = self.decode_sdwa(decoded, encoding, modifiers)?;
                // On gfx9, the 16-bit instructions that zero the other half have no op_sel.
                let zeroes = row.form == Form::Single
                    && row.result.width() == 16
                    && self.other_half(row.other_half) == Rest::Zeroed;
                if decoded.sdwa.is_none() && self.target.has(Feature::Packed) && !zeroes {
                    decoded.op_sel = modifiers.list("op_sel", count + 1);
                }
            }
        }
        Ok(())
    }

    fn decode_sdwa(
        &self,
        decoded: &Decoded,
        encoding: Encoding,
        modifiers: &mut Modifiers,
    ) -> Outcome<Option<Sdwa>> {
        const UNUSED: [(&str, Rest); 3] = [
            ("UNUSED_PAD", Rest::Zeroed),
            ("UNUSED_SEXT", Rest::SignFilled),
            ("UNUSED_PRESERVE", Rest::Kept),
        ];
        if !matches!(encoding, Encoding::Sdwa | Encoding::None) {
            return Ok(None);
        }
        let sources = ["src0_sel", "src1_sel"].map(|name| modifiers.word(name, &Field::SELECTIONS));
        let (mut destination, mut rest) = (None, None);
        if decoded.row.result.width() >= 16 {
            destination = modifiers.word("dst_sel", &Field::SELECTIONS);
            rest = modifiers.word("dst_unused", &UNUSED);
        }
        if encoding == Encoding::None && sources == [None; 2] && destination.is_none() {
            return Ok(None);
        }
        let has_third = decoded.row.sources.iter().skip(2).any(|ty| ty.is_data());
        if !self.target.has(Feature::Sdwa) || has_third || decoded.row.result.width() > 32 {
            return self.refuse(format!("this use of SDWA on {}", self.target.name()));
        }
        Ok(Some(Sdwa {
            sources: sources.map(|field| field.unwrap_or(Field::DWORD)),
            destination: destination.unwrap_or(Field::DWORD),
            rest: rest.unwrap_or(Rest::Kept),
        }))
    }
}
