//! The modifiers and the sources of a dot product.

use negzero_isa::{Generation, Operand, OperandKind};
use negzero_term::{Format, Term};

use super::decode::Decoded;
use crate::amdgpu::machine::{Machine, Outcome};
use crate::amdgpu::modifiers::Modifiers;
use crate::amdgpu::operand::Selection;
use crate::amdgpu::row::{B32, DotForm, DotItems, I16, Type};
use crate::fact::Fact;
use crate::hardware::conversion::Code;

impl Machine<'_> {
    pub(super) fn decode_dot(
        &self,
        decoded: &mut Decoded,
        form: DotForm,
        modifiers: &mut Modifiers,
    ) -> Outcome<()> {
        let has_halves = matches!(
            form.items,
            DotItems::Floats([Code::F16 | Code::Bf16, _]) | DotItems::Integers(16, _)
        );
        decoded.op_sel = modifiers.list("op_sel", 4);
        if form.is_packed {
            decoded.op_sel_hi = modifiers.list("op_sel_hi", 3);
            [decoded.neg_lo, decoded.neg_hi] =
                ["neg_lo", "neg_hi"].map(|name| modifiers.list(name, 3));
        }
        let is_moved = |at| decoded.op_sel.is_set(at) || decoded.op_sel_hi.get(at) == Some(false);
        let is_negated = |at| decoded.neg_hi.is_set(at) || decoded.neg_lo.is_set(at);
        let takes_signs = match form.items {
            DotItems::Floats(_) => has_halves || !(0..2).any(is_negated),
            DotItems::Integers(_, None) => {
                !is_negated(2) && !(0..2).any(|at| decoded.neg_hi.is_set(at))
            }
            DotItems::Integers(..) => !(0..3).any(is_negated),
        };
        if !takes_signs || (0..2).any(is_moved) && !(has_halves && form.is_packed) {
            return self.refuse("this modifier of a dot product");
        }
        if decoded.row.result.width() == 16 && self.g.value(self.mode.saturates) != Some(0) {
            return self.refuse("a dot product of 16 bits under FP16_OVFL");
        }
        let options = [
            modifiers.flag("clamp"),
            decoded.neg_lo.is_set(0),
            decoded.neg_lo.is_set(1),
        ];
        decoded.option = options
            .iter()
            .rfold(0, |bits, &bit| bits << 1 | u64::from(bit));
        Ok(())
    }

    pub(super) fn dot_source(
        &mut self,
        decoded: &Decoded,
        form: DotForm,
        at: usize,
        operand: &Operand,
    ) -> Outcome<Term> {
        let g = self.g;
        if at == 2 {
            let ty = decoded.row.sources[at];
            let value = self.read_source(
                operand,
                ty,
                Selection::OpSel(decoded.op_sel.get(at).filter(|_| ty.width() == 16)),
            )?;
            // gfx950's bf16 forms pass over these modifiers.
            let is_heeded = form.items != DotItems::Floats([Code::Bf16; 2])
                || self.target.generation() > Generation::Gfx9;
            let [abs, neg] = [decoded.neg_hi, decoded.neg_lo].map(|it| is_heeded && it.is_set(at));
            let signed = self.signed(value, abs, neg);
            return Ok(match abs && self.target.generation() < Generation::Gfx11 {
                true => g.ite(
                    Fact::DotAddendTakesAbs.term(g),
                    signed,
                    self.signed(value, false, neg),
                ),
                false => signed,
            });
        }
        if (operand.abs || operand.neg) && decoded.row.result.width() == 16 {
            let plain = self.dot_source(decoded, form, at, &operand.kind.clone().into())?;
            let half = |at: u32| {
                let own = g.extract(plain, 16 * at, 16);
                let is_spared = g.equals(Fact::DotModifiedHalves.term(g), (2 - at).into());
                g.ite(is_spared, own, self.signed(own, operand.abs, operand.neg))
            };
            return Ok(g.concat(half(1), half(0)));
        }
        self.require_plain(operand)?;
        self.require_whole(operand)?;
        let format = match form.items {
            DotItems::Floats([Code::F16, _]) => Some(Format::F16),
            DotItems::Floats([Code::Bf16, _]) => Some(Format::BF16),
            DotItems::Integers(16, _) => None,
            _ => return self.read_bits(operand, B32, u32::MAX, false),
        };
        let word = match (format, &operand.kind) {
            (Some(format), &OperandKind::Float(value)) => {
                self.dot_constant(decoded, form, format, value)?
            }
            _ => self.read_bits(operand, I16, u32::MAX, true)?,
        };
        let half = |is_high: bool, negates: bool| {
            self.signed(g.extract(word, 16 * u32::from(is_high), 16), false, negates)
        };
        let low = half(decoded.op_sel.is_set(at), decoded.neg_lo.is_set(at));
        Ok(g.concat(
            half(
                decoded.op_sel_hi.get(at).unwrap_or(true),
                decoded.neg_hi.is_set(at),
            ),
            low,
        ))
    }

    /// From gfx11 an inline float fills both halves, except perhaps in `v_dot2_f32_f16`.
    fn dot_constant(
        &self,
        decoded: &Decoded,
        form: DotForm,
        format: Format,
        value: f64,
    ) -> Outcome<Term> {
        let g = self.g;
        let low = self.float_constant(value, Type::Float(format), true)?;
        if self.is_literal(&OperandKind::Float(value), decoded.row.result) {
            return Ok(low);
        }
        let both = g.join(&[g.extract(low, 0, 16); 2]);
        if self.target.generation() >= Generation::Gfx11
            && !(form.is_packed && format == Format::F16)
        {
            return Ok(both);
        }
        let (candidate, single) = (
            Fact::DotInlineConstant.term(g),
            self.float_constant(value, B32, false)?,
        );
        Ok(g.ite(
            g.equals(candidate, 1),
            both,
            g.ite(g.equals(candidate, 2), single, low),
        ))
    }
}
