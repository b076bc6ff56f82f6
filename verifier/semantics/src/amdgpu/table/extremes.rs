//! Float minimum, maximum and median.
//!
//! The number comes from `hardware`, as it does for the IR's intrinsics. The rows add which NaN
//! comes out, which depends on the instruction, the generation and MODE's IEEE bit.

use negzero_isa::{Feature, Generation};
use negzero_term::Term;

use super::builder::*;
use super::chips::*;
use super::float::having;
use crate::amdgpu::row::Denormals::{Kept, Selection};
use crate::amdgpu::row::OtherHalf::KeptOnGfx9;
use crate::amdgpu::row::*;
use crate::fact::Fact;
use crate::hardware::{self, Extreme, MedianRules};

/// The bits of a row's variant. A three-source row is `outer(inner(a, b), c)`.
const INNER_MAX: u8 = 1;
const OUTER_MAX: u8 = 2;
/// IEEE 754's `minimum` and `maximum`, in which any NaN wins.
const NAN_WINS: u8 = 4;

#[rustfmt::skip]
pub(super) fn rows(t: &mut Table) {
    let two: Meaning = |o| pick(o, INNER_MAX, o.a, o.b);
    let three: Meaning = |o| pick(o, OUTER_MAX, pick(o, INNER_MAX, o.a, o.b), o.c);
    let selects = |t: &mut Table, variant| {
        t.variant(variant).denormals(Selection).nan(Nan::Own).source(MEASURED);
    };
    for (name, other, variant) in [("min", "max", 0), ("max", "min", INNER_MAX | OUTER_MAX)] {
        let strict = variant | NAN_WINS;
        for ty in [F16, F32, F64] {
            let (f, narrow) = (ty.name(), ty != F64);
            t.alu(format!("v_{name}_{f}"), having(ty), ty, &[ty; 2], two).also(format!("v_{name}_num_{f}"), IEEE_2019)
                .also(format!("s_{name}_{f}"), SCALAR_FLOAT.when(narrow)).also(format!("s_{name}_num_{f}"), GFX12.when(narrow))
                .also(format!("v_dual_{name}_{f}"), GFX11.when(ty == F32)).also(format!("v_dual_{name}_num_{f}"), IEEE_2019.when(ty == F32) | SINCE_1250.when(ty == F64));
            selects(t, variant);
            t.alu(format!("v_{name}imum_{f}"), IEEE_2019, ty, &[ty; 2], two).also(format!("s_{name}imum_{f}"), IEEE_2019.when(narrow));
            selects(t, strict);
        }
        for (ty, chips, strict_chips) in [(F16, since(GFX9), IEEE_2019), (F32, ALL, GFX950 | IEEE_2019)] {
            let f = ty.name();
            for (stem, chips, numbers, variant) in [
                (format!("{name}3"), chips, IEEE_2019, variant),
                (format!("{name}{other}"), since(GFX11), IEEE_2019, variant ^ OUTER_MAX),
                (format!("{name}imum3"), strict_chips, NONE, strict),
                (format!("{name}imum{other}imum"), IEEE_2019, NONE, strict ^ OUTER_MAX),
            ] {
                t.alu(format!("v_{stem}_{f}"), chips, ty, &[ty; 3], three).also(format!("v_{stem}_num_{f}"), numbers);
                selects(t.other_half(KeptOnGfx9), variant);
            }
        }
        t.alu(format!("v_pk_{name}_f16"), since(GFX9), F16, &[F16; 2], two).also(format!("v_pk_{name}_num_f16"), IEEE_2019);
        selects(t.form(Form::Packed), variant);
        selects(t.alu(format!("v_pk_{name}imum_f16"), IEEE_2019, F16, &[F16; 2], two).form(Form::Packed), strict);
        selects(t.alu(format!("v_pk_{name}imum3_f16"), GFX950 | SINCE_1250, F16, &[F16; 3], three).form(Form::Packed), strict);
        selects(t.alu(format!("v_pk_{name}3_num_f16"), SINCE_1250, F16, &[F16; 3], three).form(Form::Packed), variant);
        t.alu(format!("v_pk_{name}_num_bf16"), SINCE_1250, BF16, &[BF16; 2], two).form(Form::Packed)
            .variant(variant).denormals(Kept).nan(Nan::Own);
    }
    for (ty, chips) in [(F16, since(GFX9)), (F32, ALL)] {
        t.alu(format!("v_med3_{}", ty.name()), chips, ty, &[ty; 3], median).also(format!("v_med3_num_{}", ty.name()), IEEE_2019)
            .other_half(KeptOnGfx9).disputed(until(GFX9), "the manual takes -0 and +0 as equal; later chips order them");
        selects(t, 0);
    }
    t.alu("v_min_legacy_f32", until(GFX7), F32, &[F32; 2], |o| legacy(o, o.fless(o.format(), o.a, o.b)))
        .denormals(Kept).nan(Nan::Own).source("LLVM's use of it, and CLRX's notes");
    t.alu("v_max_legacy_f32", until(GFX7), F32, &[F32; 2], legacy_max)
        .denormals(Kept).nan(Nan::Own).disputed(ALL, "which zero a tie of -0 and +0 selects is unconfirmed");
}

/// The minimum, or the maximum if the row's variant has the bit `step`, with its NaN bits.
fn pick(o: &Operation, step: u8, a: Term, b: Term) -> Term {
    let format = o.format();
    if o.generation() < Generation::Gfx9 {
        (o.machine).assume("before gfx9, v_min and v_max order -0 below +0 and keep denormals");
    }
    let which = if o.row.variant & step == 0 {
        Extreme::Min
    } else {
        Extreme::Max
    };
    let number = hardware::extreme(o, format, which, a, b);
    let nan = o.constant(format.width(), format.nan());
    if o.row.variant & NAN_WINS != 0 {
        let first = o.ite(o.is_nan(format, a), a, b);
        let quiet = o.insert(first, format.fraction_bits() - 1, o.bool(true));
        let any_nan = o.or(o.is_nan(format, a), o.is_nan(format, b));
        return o.with_nan(format, o.ite(any_nan, nan, number), quiet);
    }
    let mut payload = if o.generation() < Generation::Gfx11 {
        b
    } else {
        a
    };
    if !o.mode().ieee {
        return o.with_nan(format, number, o.quiet_by_mode(payload));
    }
    let signalling = [a, b].map(|source| o.is_signalling(format, source));
    payload = o.ite(signalling[0], a, o.ite(signalling[1], b, payload));
    o.with_nan(
        format,
        o.ite(o.any(signalling), nan, number),
        o.quiet_by_mode(payload),
    )
}

fn median(o: &Operation) -> Term {
    let format = o.format();
    let rules = MedianRules {
        signalling_wins: o.mode().ieee,
        zeros_unconfirmed: o.generation() < Generation::Gfx10,
    };
    let smallest = pick(o, OUTER_MAX, pick(o, INNER_MAX, o.a, o.b), o.c);
    let mut number = hardware::med3(o, format, rules, [o.a, o.b, o.c]);
    if !o.mode().ieee && o.machine.target.has(Feature::IeeeModeBit) {
        number = hardware::med3_outside_ieee_mode(o, format, [o.a, o.b, o.c], number);
    }
    o.with_nan(format, number, o.payload_of(format, smallest))
}

/// A plain selection, which changes no bit of what it selects.
fn legacy(o: &Operation, selects_first: Term) -> Term {
    let flushing = o.mode().flushes_inputs(o.format());
    if o.value(flushing) != Some(0) {
        (o.machine).assume("v_min_legacy_f32 and v_max_legacy_f32 keep denormals");
    }
    o.ite(selects_first, o.a, o.b)
}

fn legacy_max(o: &Operation) -> Term {
    let format = o.format();
    // Other equal numbers have equal bits, so only zeros can show the tie.
    let zeros = o.and(o.is_zero(format, o.a), o.is_zero(format, o.b));
    let tie = o.and(zeros, o.fact(Fact::LegacyMaxTakesFirst));
    legacy(o, o.or(o.fless(format, o.b, o.a), tie))
}
