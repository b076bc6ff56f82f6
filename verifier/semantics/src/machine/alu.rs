//! Applies an ALU row to an instruction's operands, in each of the encodings.

use negzero_isa::{Encoding, Feature, Generation, Instruction, Operand, OperandKind};
use negzero_term::{Format, Kind, Term};

use super::modifiers::{BitList, Modifiers};
use super::operation::Operation;
use super::registers::{Output, Place, Rest};
use super::result::ResultModifiers;
use super::source::{Field, Selection};
use super::table::{Alu, B32, B64, F16, F32, Form, OtherHalf, Type};
use super::{Location, Machine, Outcome, Written};

/// Where an instruction runs, which its name tells.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    Scalar,
    Vector,
    /// `v_s_*`: scalar operands, with the vector unit's modifiers.
    VectorOnScalars,
}

struct Sdwa {
    sources: [Field; 2],
    destination: Field,
    rest: Rest,
}

/// An instruction with its operands sorted and its modifiers read.
struct Decoded<'i> {
    row: &'i Alu,
    unit: Unit,
    /// The operand of each result and source, or `None` for one that is implicit.
    results: [Option<&'i Operand>; 3],
    sources: [Option<&'i Operand>; 4],
    result_modifiers: ResultModifiers,
    sdwa: Option<Sdwa>,
    op_sel: BitList,
    op_sel_hi: BitList,
    neg_lo: BitList,
    neg_hi: BitList,
    /// The value of `bitop3:` or `high`.
    option: u64,
}

impl Machine<'_> {
    /// Reads the sources and adds the results to `outputs`, without writing them.
    pub(super) fn compute(
        &mut self,
        row: &Alu,
        instruction: &Instruction,
        modifiers: &mut Modifiers,
        outputs: &mut Vec<Output>,
    ) -> Outcome<()> {
        let g = self.g;
        if let Some(reason) = self.mode.unmodelled.filter(|_| row.has_floats()) {
            return self.refuse(reason);
        }
        let decoded = self.decode(row, instruction, modifiers)?;
        let place = self.place(&decoded, 0, row.result)?;
        let sources = self.sources(&decoded, &place, false)?;
        let (first, second) = match row.form {
            Form::Packed => (sources, Some(self.sources(&decoded, &place, true)?)),
            Form::Pair => ([sources[0]; 4], Some([sources[1]; 4])),
            Form::Single | Form::Mix | Form::PackedMove => (sources, None),
        };
        let operation = |[a, b, c, d]: [Term; 4]| {
            let mut operation = Operation {
                machine: self,
                row,
                a,
                b,
                c,
                d,
                result: a,
            };
            operation.evaluate(decoded.result_modifiers);
            operation
        };
        let low = operation(first);
        let mut value = match second {
            Some(second) => g.concat(operation(second).result, low.result),
            None => low.result,
        };
        if let Some(sdwa) = &decoded.sdwa {
            value = g.extract(value, 0, sdwa.destination.width.min(g.width(value)));
            if g.width(value) == 16 && sdwa.destination == Field::DWORD {
                value = g.zext(value, 32);
            }
        }
        outputs.push(self.output(decoded.results[0], row.result, place, value));
        for (&(ty, meaning), at) in row.extra.iter().zip(1..) {
            let place = self.place(&decoded, at, ty)?;
            outputs.push(self.output(decoded.results[at], ty, place, meaning(&low)));
        }
        Ok(())
    }

    fn decode<'i>(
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
        if unit == Unit::Scalar || is_dual || instruction.encoding == Encoding::E32 {
            for operand in &instruction.operands {
                self.require_plain(operand)?;
            }
        } else {
            self.decode_modifiers(&mut decoded, instruction.encoding, modifiers)?;
        }
        Ok(decoded)
    }

    fn decode_modifiers(
        &self,
        decoded: &mut Decoded,
        encoding: Encoding,
        modifiers: &mut Modifiers,
    ) -> Outcome<()> {
        let row = decoded.row;
        let count = row.sources.len();
        // On compares and conversions to integers, clamp only controls exceptions.
        if row.has_floats() || row.saturated.is_some() {
            decoded.result_modifiers.clamp = modifiers.flag("clamp");
        }
        if row.form == Form::Single && row.result.format().is_some() {
            let times = modifiers.integer("mul", |factor| matches!(factor, 1 | 2 | 4));
            let factor = times.map(|times| times as f64).or_else(|| {
                let divisor = modifiers.integer("div", |divisor| matches!(divisor, 1 | 2));
                divisor.map(|divisor| 1.0 / divisor as f64)
            });
            decoded.result_modifiers.omod = factor.filter(|&factor| factor != 1.0);
        }
        if row.sources.contains(&Type::TruthTable) {
            let table = modifiers.integer("bitop3", |table| (0..256).contains(&table));
            decoded.option = table.unwrap_or(0) as u64;
        } else if row.sources.contains(&Type::Attribute) {
            decoded.option = modifiers.flag("high").into();
        }
        match row.form {
            Form::Packed | Form::Mix | Form::PackedMove => {
                decoded.op_sel = modifiers.list("op_sel", count);
                decoded.op_sel_hi = modifiers.list("op_sel_hi", count);
                if row.form != Form::PackedMove {
                    decoded.neg_lo = modifiers.list("neg_lo", count);
                    decoded.neg_hi = modifiers.list("neg_hi", count);
                }
            }
            Form::Single | Form::Pair => {
                decoded.sdwa = self.decode_sdwa(decoded, encoding, modifiers)?;
                if decoded.sdwa.is_none() && self.target.has(Feature::Packed) {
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
        let data = decoded.row.sources.iter().filter(|ty| ty.is_data());
        if !self.target.has(Feature::Sdwa) || data.count() > 2 || decoded.row.result.width() > 32 {
            return self.refuse(format!("this use of SDWA on {}", self.target.name()));
        }
        Ok(Some(Sdwa {
            sources: sources.map(|field| field.unwrap_or(Field::DWORD)),
            destination: destination.unwrap_or(Field::DWORD),
            rest: rest.unwrap_or(Rest::Kept),
        }))
    }

    /// Where result number `at`, of type `ty`, goes.
    fn place(&self, decoded: &Decoded, at: usize, ty: Type) -> Outcome<Place> {
        use Location::{ExecHi, ExecLo, Scc};
        let Some(operand) = decoded.results[at] else {
            return Ok(Place::whole(match ty {
                Type::Scc => vec![Scc],
                Type::Exec(32) => vec![ExecLo],
                Type::Exec(_) => vec![ExecLo, ExecHi],
                _ => self.lane_mask(ExecLo, ExecHi),
            }));
        };
        self.require_plain(operand)?;
        let row = decoded.row;
        let width = match (ty, row.form) {
            (Type::Mask, _) => self.target.wave_size(),
            (_, Form::Packed | Form::Pair) => 2 * ty.width(),
            _ => ty.width(),
        };
        if ty == Type::Mask || decoded.unit != Unit::Vector {
            return Ok(Place::whole(
                self.scalar_locations(operand, width.div_ceil(32))?,
            ));
        }
        let locations = self.per_lane_locations(operand, width.div_ceil(32))?;
        let op_sel = decoded.op_sel;
        let data = row.sources.iter().filter(|ty| ty.is_data()).count();
        let op_sel = (op_sel.length > data).then(|| op_sel.is_set(op_sel.length - 1));
        let (low, rest) = match &decoded.sdwa {
            Some(sdwa) => (sdwa.destination.low, sdwa.rest),
            None if width > 16 && op_sel == Some(true) => {
                return self.refuse(format!("op_sel on `{operand}`"));
            }
            None if width > 16 => self.require_whole(operand).map(|()| (0, Rest::Zeroed))?,
            None => {
                let high = row.other_half == OtherHalf::IsLow || self.is_high(operand, op_sel)?;
                let rest = self.other_half(row.other_half);
                if high && rest != Rest::Kept {
                    return self.refuse(format!("op_sel on `{operand}`"));
                }
                (Field::half(high).low, rest)
            }
        };
        Ok(Place {
            locations,
            low,
            rest,
        })
    }

    /// What a 16-bit vector result does to the rest of its register.
    fn other_half(&self, rule: OtherHalf) -> Rest {
        match (self.target.generation(), rule) {
            (generation, _) if generation < Generation::Gfx9 => Rest::Zeroed,
            (Generation::Gfx9, OtherHalf::ZeroedOnGfx9) => Rest::Zeroed,
            (Generation::Gfx9, OtherHalf::DisputedOnGfx9) => {
                let name = "whether gfx9's v_mac_f16 zeroes the high half";
                Rest::ZeroedIf(self.g.variable(name, Kind::Fact, 1))
            }
            _ => Rest::Kept,
        }
    }

    fn output(&self, operand: Option<&Operand>, ty: Type, place: Place, value: Term) -> Output {
        let value = if matches!(ty, Type::Mask | Type::ExecMask) {
            let reason = || "a lane mask is computed with other lanes active".into();
            self.doubt(self.other_lanes_active(), reason);
            self.g.and(self.active(), value)
        } else {
            value
        };
        let name = match (operand, ty) {
            (Some(operand), _) => operand.to_string(),
            (None, Type::Scc) => "scc".to_owned(),
            (None, _) => "exec".to_owned(),
        };
        let written = Written {
            name,
            value,
            format: ty.format(),
        };
        Output { place, written }
    }

    /// The sources of the low result, or of the `high` one of a packed instruction.
    fn sources(&mut self, decoded: &Decoded, place: &Place, high: bool) -> Outcome<[Term; 4]> {
        let mut values = [self.state.guard; 4];
        for (at, &ty) in decoded.row.sources.iter().enumerate() {
            values[at] = match decoded.sources[at] {
                Some(operand) => self.explicit_source(decoded, at, operand, high)?,
                None => self.implicit_source(decoded, ty, place, high)?,
            };
        }
        Ok(values)
    }

    fn implicit_source(
        &mut self,
        decoded: &Decoded,
        ty: Type,
        place: &Place,
        high: bool,
    ) -> Outcome<Term> {
        let g = self.g;
        Ok(match ty {
            Type::Scc => self.scc(),
            Type::Vcc => g.bit(self.read(Location::VccLo, 1), 0),
            Type::M0 => self.read(Location::M0, u32::MAX),
            Type::Exec(32) => self.peek(Location::ExecLo),
            Type::Exec(_) => self.read_joined(&[Location::ExecLo, Location::ExecHi]),
            Type::TruthTable => g.constant(8, decoded.option),
            _ if place.locations.is_empty() => return self.refuse("`null` as an accumulator"),
            _ => {
                let low = if high { 16 } else { place.low };
                if decoded.sdwa.is_some() && low != 0 {
                    return self.refuse("SDWA on an accumulator");
                }
                let width = decoded.row.result.width();
                let old = match place.locations[..] {
                    [location] => self.read(location, place.bits(width)),
                    ref pair => self.read_joined(pair),
                };
                g.extract(old, low, width)
            }
        })
    }

    fn explicit_source(
        &mut self,
        decoded: &Decoded,
        at: usize,
        operand: &Operand,
        high: bool,
    ) -> Outcome<Term> {
        let g = self.g;
        let ty = decoded.row.sources[at];
        if decoded.unit != Unit::Vector {
            self.require_scalar(operand)?;
        }
        match (ty, decoded.row.form) {
            (Type::Mask, _) => {
                let whole = Type::Unsigned(self.target.wave_size());
                Ok(g.bit(self.read_scalar(operand, whole)?, 0))
            }
            (Type::Attribute | Type::Parameter, _) => self.interpolation_name(decoded, ty, operand),
            (_, Form::Packed | Form::PackedMove) => self.packed_source(decoded, at, operand, high),
            (_, Form::Mix) => self.mix_source(decoded, at, operand),
            (_, Form::Single | Form::Pair) => {
                let selection = match &decoded.sdwa {
                    Some(sdwa) => Selection::Sdwa(sdwa.sources[at]),
                    None => Selection::OpSel(decoded.op_sel.get(at)),
                };
                self.read_source(operand, ty, selection)
            }
        }
    }

    /// An attribute or parameter, as the constant that [`Type::Attribute`] describes.
    fn interpolation_name(&self, decoded: &Decoded, ty: Type, operand: &Operand) -> Outcome<Term> {
        self.require_plain(operand)?;
        let code = match (ty, &operand.kind) {
            (Type::Attribute, &OperandKind::Attribute { index, channel }) => {
                Some(decoded.option << 16 | u64::from(channel) << 8 | u64::from(index))
            }
            (Type::Parameter, OperandKind::Symbol(name)) => {
                let names = ["p10", "p20", "p0"];
                (names.iter().position(|known| known == name)).map(|code| code as u64)
            }
            _ => None,
        };
        match code {
            Some(code) => Ok(self.g.constant(32, code)),
            None => self.refuse(format!("the operand `{operand}`")),
        }
    }

    fn packed_source(
        &mut self,
        decoded: &Decoded,
        at: usize,
        operand: &Operand,
        high: bool,
    ) -> Outcome<Term> {
        let g = self.g;
        let (row, ty) = (decoded.row, decoded.row.sources[at]);
        self.require_plain(operand)?;
        self.require_whole(operand)?;
        let (mut upper, negated) = if high {
            (decoded.op_sel_hi.get(at).unwrap_or(true), decoded.neg_hi)
        } else {
            (decoded.op_sel.is_set(at), decoded.neg_lo)
        };
        let is_constant = matches!(
            operand.kind,
            OperandKind::Integer(_) | OperandKind::Float(_)
        );
        let value = if ty.width() == 16 {
            // `v_pk_fmac_f16` has no op_sel, so from gfx11 its inline constants fill both halves.
            let copies = row.sources.contains(&Type::Old) && self.target.has(Feature::True16);
            upper &= !(copies && self.is_inline(&operand.kind));
            let low = Field::half(upper).low;
            g.extract(self.read_bits(operand, ty, 0xffff << low, true)?, low, 16)
        } else if is_constant {
            let word = self.read_bits(operand, B32, u32::MAX, true)?;
            let name = "whether a constant fills both halves of a packed 32-bit operand";
            let kept = g.or(g.bool(!upper), g.variable(name, Kind::Fact, 1));
            g.ite(kept, word, g.constant(32, 0))
        } else {
            let both = self.read_bits(operand, B64, u32::MAX, true)?;
            g.extract(both, if upper { 32 } else { 0 }, 32)
        };
        Ok(match ty.format() {
            _ if !negated.is_set(at) => value,
            Some(_) => g.fneg(value),
            None => {
                let name = "whether packed integer instructions ignore neg_lo and neg_hi";
                g.ite(g.variable(name, Kind::Fact, 1), value, g.fneg(value))
            }
        })
    }

    /// An f32, or an f16 made into one.
    fn mix_source(&mut self, decoded: &Decoded, at: usize, operand: &Operand) -> Outcome<Term> {
        let g = self.g;
        let is_half = decoded.op_sel_hi.is_set(at);
        let (ty, selection) = if is_half {
            (F16, decoded.op_sel.get(at))
        } else {
            (F32, None)
        };
        let (abs, neg) = (decoded.neg_hi.is_set(at), decoded.neg_lo.is_set(at));
        if (abs || neg) && (operand.abs || operand.neg) {
            return self.refuse(format!("neg_lo or neg_hi as well as `{operand}`"));
        }
        let value = self.read_source(operand, ty, Selection::OpSel(selection))?;
        let value = self.signed(value, abs, neg);
        if !is_half {
            return Ok(value);
        }
        if matches!(operand.kind, OperandKind::Float(_)) {
            self.assume("an inline float that a mix instruction reads as f16 is its f16 pattern");
        }
        let (half, single) = (Format::F16, Format::F32);
        let flushed = g.flushed(half, value, self.mix_flushes_half(decoded.row, true));
        let payload = g.moved_payload(half, single, value);
        Ok(g.with_nan(single, g.convert(half, single, flushed), payload))
    }
}
