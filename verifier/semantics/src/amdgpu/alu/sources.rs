//! Gathers an ALU row's sources: implicit, plain, packed and mixed.
//!
//! An implicit source, such as VCC or the destination's old value, has no operand. A packed or
//! mixed one picks its halves by `op_sel` and `op_sel_hi`.

use negzero_isa::{Feature, Operand, OperandKind, RegisterFile};
use negzero_term::{Format, Term};

use super::decode::{Decoded, Unit};
use crate::amdgpu::interface::Location;
use crate::amdgpu::machine::{Machine, Outcome};
use crate::amdgpu::operand::{Field, Selection};
use crate::amdgpu::registers::Place;
use crate::amdgpu::row::{B32, B64, F32, Form, Type};
use crate::fact::Fact;

impl Machine<'_> {
    /// The sources of the low result, or of the `high` one of a packed instruction.
    pub(super) fn sources(
        &mut self,
        decoded: &Decoded,
        place: &Place,
        high: bool,
    ) -> Outcome<[Term; 4]> {
        let mut values = [self.state.guard; 4];
        for (at, &ty) in decoded.row.sources.iter().enumerate() {
            values[at] = match decoded.sources[at] {
                Some(operand) => {
                    self.fetch = decoded
                        .dpp
                        .filter(|dpp| dpp.source == at)
                        .map(|dpp| dpp.fetch);
                    if self.fetch.is_some() {
                        self.per_lane_locations(operand, ty.width().div_ceil(32))?;
                    }
                    let value = self.explicit_source(decoded, at, operand, high);
                    self.fetch = None;
                    value?
                }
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
            Type::Vcc => {
                let mask = self.vcc();
                self.own_bit(mask)
            }
            Type::M0 => self.read(Location::M0, u32::MAX),
            Type::Exec(32) => self.peek(Location::ExecLo),
            Type::Exec(_) => self.read_joined(&[Location::ExecLo, Location::ExecHi]),
            Type::TruthTable | Type::DotOptions => g.constant(8, decoded.option),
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
        let ty = decoded.row.sources[at];
        if decoded.unit != Unit::Vector {
            self.require_scalar(operand)?;
        }
        match (ty, decoded.row.form) {
            (Type::Mask, _) => {
                let whole = Type::Unsigned(self.target.wave_size());
                let mask = self.read_scalar(operand, whole)?;
                Ok(self.own_bit(mask))
            }
            (Type::Attribute | Type::Parameter, _) => self.interpolation_name(decoded, ty, operand),
            (_, Form::Packed | Form::PackedMove) => self.packed_source(decoded, at, operand, high),
            (_, Form::Dot(form)) => self.dot_source(decoded, form, at, operand),
            (_, Form::Mix(half)) => self.mix_source(decoded, at, operand, half),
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
            upper &= !(copies && is_constant && !self.is_literal(&operand.kind, ty));
            let low = Field::half(upper).low;
            g.extract(self.read_bits(operand, ty, 0xffff << low, true)?, low, 16)
        } else if self.target.has(Feature::VgprBanks)
            && operand
                .register()
                .is_none_or(|it| it.file != RegisterFile::Vector)
        {
            // gfx1250 reads one dword of a scalar source, for both halves.
            match is_constant {
                true => self.read_bits(operand, B32, u32::MAX, true)?,
                false => g.extract(self.read_bits(operand, B64, u32::MAX, true)?, 0, 32),
            }
        } else if is_constant {
            let word = self.read_bits(operand, B32, u32::MAX, true)?;
            let kept = g.or(g.bool(!upper), Fact::ConstantFillsBothHalves.term(g));
            g.ite(kept, word, g.constant(32, 0))
        } else {
            let both = self.read_bits(operand, B64, u32::MAX, true)?;
            g.extract(both, if upper { 32 } else { 0 }, 32)
        };
        Ok(match ty.format() {
            _ if !negated.is_set(at) => value,
            Some(_) => g.fneg(value),
            None => g.ite(Fact::PackedIntegersIgnoreNeg.term(g), value, g.fneg(value)),
        })
    }

    /// An f32, or a `half` made into one.
    fn mix_source(
        &mut self,
        decoded: &Decoded,
        at: usize,
        operand: &Operand,
        half: Format,
    ) -> Outcome<Term> {
        let g = self.g;
        let is_half = decoded.op_sel_hi.is_set(at);
        let (ty, selection) = if is_half {
            (Type::Float(half), decoded.op_sel.get(at))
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
        let (single, mut flushed) = (Format::F32, value);
        if half == Format::F16 {
            if matches!(operand.kind, OperandKind::Float(_)) {
                self.assume(
                    "an inline float that a mix instruction reads as f16 is its f16 pattern",
                );
            }
            flushed = g.flushed(half, value, self.mix_flushes_half(decoded.row, true));
        }
        let payload = g.moved_payload(half, single, value);
        Ok(g.with_nan(single, g.convert(half, single, flushed), payload))
    }
}
