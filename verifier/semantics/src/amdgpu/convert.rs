//! The operands of the conversions of narrow formats.
//!
//! Where the codes fill less than a register, an index selects their part of it. Each chip spells
//! that index in a way of its own.

use negzero_isa::{Encoding, Feature, Generation, Instruction, Operand};
use negzero_term::Term;

use super::interface::Written;
use super::machine::{Machine, Outcome};
use super::modifiers::{BitList, Modifiers};
use super::operand::{Field, Selection};
use super::registers::{Output, Place, Rest};
use super::row::{B32, F32, Type};
use crate::hardware::conversion::{Code, Conversion, Converter, Introduced, Scale, words};

impl Machine<'_> {
    /// The number of the part that holds the codes. `sources` is how many there are.
    fn code_part(
        &self,
        conversion: &Conversion,
        (operand, sources): (&Operand, usize),
        op_sel: BitList,
        modifiers: &mut Modifiers,
    ) -> Outcome<u32> {
        let (bits, bit) = (conversion.code_bits(), |at| u32::from(op_sel.is_set(at)));
        let is_gfx9 = self.target.generation() == Generation::Gfx9;
        let is_plain = conversion.scale == Scale::None;
        if bits >= 32 {
            return self.require_whole(operand).map(|()| 0);
        }
        if conversion.widens && is_plain && is_gfx9 {
            let field = modifiers
                .word("src0_sel", &Field::SELECTIONS)
                .unwrap_or(Field::DWORD);
            return match field.width >= bits && bit(0) + bit(1) == 0 {
                true => Ok(field.low / bits),
                false => self.refuse("this selection"),
            };
        }
        if bits == 16 {
            let own = op_sel.get(if conversion.widens { 0 } else { sources });
            return self.is_high(operand, own).map(u32::from);
        }
        self.require_whole(operand)?;
        let byte = modifiers.integer("byte_sel", |it| !is_gfx9 && (0..4).contains(&it));
        Ok(match (byte, conversion.widens) {
            (Some(byte), _) => byte as u32,
            (None, true) if is_gfx9 => bit(0) + 2 * bit(1),
            (None, true) if conversion.float.width() == 32 => 2 * bit(0) + bit(1),
            (None, true) => 0,
            (None, false) => bit(2) + 2 * bit(3),
        })
    }

    /// The words of a source of so many bits.
    fn wide_source(&mut self, operand: &Operand, bits: u32, ty: Type) -> Outcome<Vec<Term>> {
        if bits <= 32 {
            return Ok(vec![self.read_source(
                operand,
                ty,
                Selection::OpSel(None),
            )?]);
        }
        self.require_plain(operand)?;
        let locations = self.vector_locations(operand, bits / 32)?;
        Ok(locations
            .into_iter()
            .map(|it| self.read(it, u32::MAX))
            .collect())
    }

    fn floats_to_narrow(
        &mut self,
        conversion: &Conversion,
        operand: &Operand,
        op_sel: Option<bool>,
    ) -> Outcome<Vec<Term>> {
        let (ty, count) = (
            Type::Float(conversion.float),
            conversion.count / conversion.float_operands,
        );
        match (ty.width(), count) {
            (16, 1) => Ok(vec![self.read_source(
                operand,
                ty,
                Selection::OpSel(op_sel),
            )?]),
            (16, 2) => {
                self.require_plain(operand)?;
                self.require_whole(operand)?;
                Ok(vec![self.read_bits(operand, ty, u32::MAX, true)?])
            }
            _ => self.wide_source(operand, count * ty.width(), ty),
        }
    }

    pub(super) fn convert(
        &mut self,
        conversion: &Conversion,
        instruction: &Instruction,
        modifiers: &mut Modifiers,
        outputs: &mut Vec<Output>,
    ) -> Outcome<()> {
        let (g, Conversion { widens, float, .. }) = (self.g, conversion);
        let data = conversion.float_operands as usize;
        let count = data
            + usize::from(conversion.is_stochastic)
            + usize::from(conversion.scale != Scale::None);
        let Some((destination, sources)) = instruction
            .operands
            .split_first()
            .filter(|it| it.1.len() == count)
        else {
            return self.refuse("this number of operands");
        };
        self.require_plain(destination)?;
        if instruction.encoding == Encoding::Sdwa && !self.target.has(Feature::Sdwa) {
            return self.refuse(format!("this use of SDWA on {}", self.target.name()));
        }
        let dpp = self
            .decode_dpp(None, instruction, modifiers)?
            .map(|it| it.fetch);
        let op_sel = modifiers.list("op_sel", 4);
        let holder = if *widens { &sources[0] } else { destination };
        let low = conversion.code_bits()
            * self.code_part(conversion, (holder, count), op_sel, modifiers)?;

        self.fetch = dpp;
        let first = match widens {
            true if conversion.code_bits() < 32 => self.require_plain(holder).and_then(|()| {
                let used = (negzero_term::mask(conversion.code_bits()) << low) as u32;
                Ok(vec![g.extract(
                    self.read_bits(holder, B32, used, false)?,
                    low,
                    conversion.code_bits(),
                )])
            }),
            true => self.wide_source(holder, conversion.code_bits(), B32),
            false => self.floats_to_narrow(conversion, &sources[0], op_sel.get(0)),
        };
        self.fetch = None;
        let mut source = first?;
        for operand in &sources[1..data] {
            source.extend(self.floats_to_narrow(conversion, operand, None)?);
        }
        let mut word = |at: usize, ty| self.read_source(&sources[at], ty, Selection::OpSel(None));
        let seed = conversion
            .is_stochastic
            .then(|| word(data, B32))
            .transpose()?;
        let scale = (conversion.scale != Scale::None)
            .then(|| word(count - 1, F32))
            .transpose()?;
        let has_e5m3 = self.target.version() >= (12, 5, 0)
            && conversion.introduced == Introduced::Gfx942
            && conversion.code == Code::Fp8;
        let selector = modifiers.integer("scale_sel", |it| {
            conversion.scale == Scale::Selected && (0..16).contains(&it)
        });
        let converter = Converter {
            g,
            wave: self.wave,
            conversion,
            version: self.target.version(),
            code: if has_e5m3 && modifiers.flag("clamp") {
                Code::E5m3
            } else {
                conversion.code
            },
            saturates: self.mode.saturates,
            flushes: if *widens {
                self.mode.flushes_outputs(*float)
            } else {
                self.mode.flushes_inputs(*float)
            },
            seed,
            scale,
            scale_selector: selector.unwrap_or(0) as u64,
        };
        if conversion.scale == Scale::Selected {
            self.require_whole_wave();
        }
        let results = words(g, &converter.convert(&source));
        let locations = self.per_lane_locations(destination, results.len() as u32)?;
        let low = match (widens, g.width(results[0])) {
            (true, 16) => Field::half(self.is_high(destination, op_sel.get(count))?).low,
            (true, _) => self.require_whole(destination).map(|()| 0)?,
            (false, _) => low,
        };
        for (location, value) in locations.into_iter().zip(results) {
            outputs.push(Output {
                place: Place {
                    locations: vec![location],
                    low,
                    rest: Rest::Kept,
                },
                written: Written {
                    name: location.to_string(),
                    value,
                    format: widens.then_some(*float),
                },
                enabled: dpp.map(|it| it.writes),
            });
        }
        Ok(())
    }
}
