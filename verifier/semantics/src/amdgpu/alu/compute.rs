//! Applies an ALU row to an instruction's operands, and says where the results go.
//!
//! A packed row is applied once to each half. A 16-bit result keeps or zeroes the other half of its
//! register, depending on the row and the generation.

use negzero_isa::{Generation, Instruction};
use negzero_term::{Rounding, Term};

use super::decode::{Decoded, Unit};
use crate::amdgpu::interface::{Location, Written};
use crate::amdgpu::machine::{Machine, Outcome};
use crate::amdgpu::modifiers::Modifiers;
use crate::amdgpu::operand::Field;
use crate::amdgpu::registers::{Output, Place, Rest};
use crate::amdgpu::row::{Alu, Form, Operation, OtherHalf, Type};
use crate::fact::Fact;

impl Machine<'_> {
    /// Reads the sources and adds the results to `outputs`, without writing them.
    pub(in crate::amdgpu) fn compute(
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
            Form::Single | Form::Mix(_) | Form::Dot(_) | Form::PackedMove => (sources, None),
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
                roundings: [Rounding::NearestEven; 2],
            };
            operation.evaluate(decoded.result_modifiers);
            operation
        };
        let mut low = operation(first);
        let tidy = |value| {
            if decoded.unit == Unit::Scalar {
                self.wave.tidy(value)
            } else {
                value
            }
        };
        low.result = tidy(low.result);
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
        outputs.push(self.output(&decoded, 0, row.result, place, value));
        for (&(ty, meaning), at) in row.extra.iter().zip(1..) {
            let place = self.place(&decoded, at, ty)?;
            outputs.push(self.output(&decoded, at, ty, place, tidy(meaning(&low))));
        }
        Ok(())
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
    pub(super) fn other_half(&self, rule: OtherHalf) -> Rest {
        match (self.target.generation(), rule) {
            (generation, _) if generation < Generation::Gfx9 => Rest::Zeroed,
            (Generation::Gfx9, OtherHalf::ZeroedOnGfx9 | OtherHalf::DisputedOnGfx10) => {
                Rest::Zeroed
            }
            (Generation::Gfx10, OtherHalf::DisputedOnGfx10) => {
                Rest::ZeroedIf(Fact::SaturationZeroesHighHalf.term(self.g))
            }
            (Generation::Gfx9, OtherHalf::DisputedOnGfx9) => {
                Rest::ZeroedIf(Fact::MacZeroesHighHalf.term(self.g))
            }
            _ => Rest::Kept,
        }
    }

    fn output(&self, decoded: &Decoded, at: usize, ty: Type, place: Place, value: Term) -> Output {
        let (g, enabled) = (self.g, decoded.dpp.map(|dpp| dpp.fetch.writes));
        let value = if matches!(ty, Type::Mask | Type::ExecMask) {
            if let Some(enabled) = enabled.filter(|_| at > 0) {
                let reason = || "the carry of a lane that DPP does not write is unconfirmed".into();
                self.block_proof(g.and(self.active(), g.not(enabled)), reason);
            }
            self.wave
                .ballot(g.all([self.active(), value].into_iter().chain(enabled)))
        } else {
            value
        };
        let name = match (decoded.results[at], ty) {
            (Some(operand), _) => operand.to_string(),
            (None, Type::Scc) => "scc".to_owned(),
            (None, _) => "exec".to_owned(),
        };
        let written = Written {
            name,
            value,
            format: ty.format(),
        };
        Output {
            place,
            written,
            enabled,
        }
    }
}
