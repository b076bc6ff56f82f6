//! The mix instructions: a multiply-add in f32, whose sources and result may have 16 bits.

use negzero_term::{FloatOp, Format, Rounding, Term};

use super::builder::*;
use super::chips::*;
use super::float::{multiply_add_nan, unfused};
use crate::amdgpu::machine::Machine;
use crate::amdgpu::row::Denormals::{Flushed, Kept, Unconfirmed};
use crate::amdgpu::row::OtherHalf::{IsLow, KeptOnGfx9};
use crate::amdgpu::row::*;
use crate::fact::Fact;

const FUSED: u8 = 1;

#[rustfmt::skip]
pub(super) fn rows(t: &mut Table) {
    let flushing = "ACO holds that f16 denormals are flushed whatever MODE says; LLVM does not";
    let rounding = "the manuals and LLVM round to f32 and then to 16 bits; rocjitsu rounds once";
    for (name, chips, variant, denormals) in [("mad", GFX900, 0, Flushed), ("fma", since(GFX904), FUSED, Denormals::ByMode)] {
        t.alu(format!("v_{name}_mix_f32"), chips, F32, &[F32; 3], mix_sum).form(Form::Mix(Format::F16)).variant(variant)
            .denormals(denormals).nan(Nan::From(multiply_add_nan)).disputed(until(GFX906), flushing);
        for (half, other) in [("lo", KeptOnGfx9), ("hi", IsLow)] {
            t.alu(format!("v_{name}_mix{half}_f16"), chips, F16, &[F32; 3], mix_to_half).form(Form::Mix(Format::F16))
                .variant(variant).denormals(Kept).nan(Nan::From(multiply_add_nan)).other_half(other)
                .disputed(ALL, if variant == FUSED { rounding } else { flushing });
        }
    }
    let (form, nan) = (Form::Mix(Format::BF16), Nan::From(multiply_add_nan));
    t.alu("v_fma_mix_f32_bf16", SINCE_1250, F32, &[F32; 3], mix_sum).form(form).variant(FUSED).denormals(Unconfirmed).nan(nan)
        .disputed(ALL, "whether it flushes when MODE does is unconfirmed");
    for (half, other) in [("lo", KeptOnGfx9), ("hi", IsLow)] {
        t.alu(format!("v_fma_mix{half}_bf16"), SINCE_1250, BF16, &[F32; 3], mix_to_bfloat).form(form).variant(FUSED)
            .denormals(Unconfirmed).nan(nan).other_half(other).disputed(ALL, rounding);
    }
}

fn mix_sum(o: &Operation) -> Term {
    let format = Format::F32;
    let rounding = o.rounding_of(format);
    if o.row.variant == FUSED {
        o.float(FloatOp::Fma, format, rounding, &[o.a, o.b, o.c])
    } else {
        unfused(
            o,
            format,
            o.float(FloatOp::Mul, format, rounding, &[o.a, o.b]),
        )
    }
}

fn mix_to_half(o: &Operation) -> Term {
    let single = Format::F32;
    let flushes = o.or(
        o.bool(o.row.variant != FUSED),
        o.mode().flushes_inputs(single),
    );
    let [a, b, c] = [o.a, o.b, o.c].map(|source| o.flushed(single, source, flushes));
    let sum = mix_sum(&Operation { a, b, c, ..*o });
    let narrow = |wide| o.rounded(FloatOp::Convert { from: single }, &[wide]);
    let mut half = narrow(sum);
    if o.row.variant == FUSED {
        half = rounded_once_if(&Operation { a, b, c, ..*o }, Fact::MixRoundsOnce, half);
    }
    o.flushed(Format::F16, half, o.machine.mix_flushes_half(o.row, false))
}

fn mix_to_bfloat(o: &Operation) -> Term {
    let twice = o.convert(Format::F32, Format::BF16, mix_sum(o));
    rounded_once_if(o, Fact::BfloatMixRoundsOnce, twice)
}

/// The sum rounded by MODE's f16 field alone if `fact` holds, and else `twice`.
fn rounded_once_if(o: &Operation, fact: Fact, twice: Term) -> Term {
    // Rounding to odd first makes the second rounding the only one that counts.
    let from = Format::F32;
    let [down, up] = [Rounding::Down, Rounding::Up]
        .map(|rounding| o.float(FloatOp::Fma, from, rounding, &[o.a, o.b, o.c]));
    let odd = o.ite(o.bit(down, 0), down, up);
    let once = o.float(
        FloatOp::Convert { from },
        o.format(),
        o.rounding_of(Format::F16),
        &[odd],
    );
    o.ite(o.and(o.fact(fact), o.fless(from, down, up)), once, twice)
}

impl Machine<'_> {
    /// Whether a mix instruction flushes its f16 `inputs`, or else its f16 result.
    pub(in crate::amdgpu) fn mix_flushes_half(&self, row: &Alu, inputs: bool) -> Term {
        let g = self.g;
        let fact = |fact: Fact| fact.term(g);
        let by_mode = if inputs {
            let [half, single] = [Format::F16, Format::F32].map(|f| self.mode.flushes_inputs(f));
            if row.variant == FUSED {
                g.ite(fact(Fact::MixFlushesByF32Field), single, half)
            } else {
                half
            }
        } else {
            self.mode.flushes_outputs(Format::F16)
        };
        let always = if row.variant != FUSED {
            g.not(fact(Fact::MadMixKeepsDenormals))
        } else if Chips::of(self.target).meets(GFX904 | GFX906) {
            fact(Fact::Gfx906MixFlushes)
        } else {
            g.bool(false)
        };
        g.or(by_mode, always)
    }
}
