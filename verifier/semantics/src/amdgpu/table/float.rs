//! Float arithmetic: sums, products, rounding, division helpers and approximations.
//!
//! A meaning gives the number alone. Flushing, output modifiers and the bits of a NaN are added
//! around it, and a row states only where it departs from the usual rules.

use negzero_isa::{Feature, Generation};
use negzero_term::{FloatOp, Format, Rounding, Term};

use super::builder::*;
use super::chips::*;
use crate::amdgpu::row::Denormals::{Flushed, InputsByMode, Kept, OutputByMode};
use crate::amdgpu::row::OtherHalf::{DisputedOnGfx9, KeptOnGfx9};
use crate::amdgpu::row::Type::{Attribute, M0, Mask, Old, Parameter, Vcc};
use crate::amdgpu::row::*;
use crate::fact::Fact;
use crate::hardware;
use crate::hardware::approximate::{self, Function};

pub(super) fn rows(t: &mut Table) {
    basic(t);
    multiply_add(t);
    parts(t);
    division(t);
    approximations(t);
    interpolation(t);
}

/// The chips with arithmetic in this format.
pub(super) fn having(ty: Type) -> Chips {
    if ty == F16 { since(GFX8) } else { ALL }
}

#[rustfmt::skip]
fn basic(t: &mut Table) {
    let add: Meaning = |o| o.rounded(FloatOp::Add, &[o.a, o.b]);
    let mul: Meaning = |o| o.rounded(FloatOp::Mul, &[o.a, o.b]);
    let sub: Meaning = |o| difference(o, o.a, o.b);
    let subrev: Meaning = |o| difference(o, o.b, o.a);
    for (name, meaning) in [("add", add), ("mul", mul), ("sub", sub), ("subrev", subrev)] {
        let (commutes, scalar) = (!name.starts_with("sub"), SCALAR_FLOAT.when(name != "subrev"));
        t.alu(format!("v_{name}_f16"), since(GFX8), F16, &[F16; 2], meaning)
            .also(format!("s_{name}_f16"), scalar);
        t.alu(format!("v_{name}_f32"), ALL, F32, &[F32; 2], meaning)
            .also(format!("s_{name}_f32"), scalar).also(format!("v_dual_{name}_f32"), DUAL);
        t.alu(format!("v_{name}_f64"), ALL.when(commutes), F64, &[F64; 2], meaning)
            .also(format!("v_dual_{name}_f64"), SINCE_1250.when(commutes));
        t.alu(format!("v_pk_{name}_bf16"), SINCE_1250.when(commutes), BF16, &[BF16; 2], meaning).form(Form::Packed).denormals(Kept);
        t.alu(format!("v_pk_{name}_f16"), since(GFX9).when(commutes), F16, &[F16; 2], meaning).form(Form::Packed);
        t.alu(format!("v_pk_{name}_f32"), PACKED_F32.when(commutes), F32, &[F32; 2], meaning).form(Form::Packed);
    }
    t.alu("v_mul_legacy_f32", ALL, F32, &[F32; 2], legacy_product)
        .also("v_mul_dx9_zero_f32", since(GFX11)).also("v_dual_mul_dx9_zero_f32", DUAL);
    t.alu("v_mullit_f32", until(GFX7) | since(GFX10), F32, &[F32; 3], lighting_product);
}

fn difference(o: &Operation, a: Term, b: Term) -> Term {
    o.rounded(FloatOp::Add, &[a, o.fneg(o.without_payload(o.format(), b))])
}

fn legacy_product(o: &Operation) -> Term {
    hardware::mul_legacy(o, o.rounding(), o.a, o.b)
}

fn lighting_product(o: &Operation) -> Term {
    let lowest = o.literal(f32::MIN.into());
    let above = |bound, x| o.fless(Format::F32, bound, x);
    let lit = o.and(above(lowest, o.b), above(o.literal(0.0), o.c));
    o.ite(lit, legacy_product(o), lowest)
}

#[rustfmt::skip]
fn multiply_add(t: &mut Table) {
    let nan = Nan::From(multiply_add_nan);
    let fma: Meaning = |o| o.rounded(FloatOp::Fma, &[o.a, o.b, o.c]);
    // In written order, the constant of `fmamk` and `fmaak` is a source like any other.
    t.alu("v_fma_f16", since(GFX8), F16, &[F16; 3], fma).nan(nan).other_half(KeptOnGfx9)
        .also("v_fmamk_f16", since(GFX10)).also("v_fmaak_f16", since(GFX10));
    t.alu("v_fma_legacy_f16", GFX9, F16, &[F16; 3], fma).nan(nan);
    t.alu("v_fma_f32", ALL, F32, &[F32; 3], fma).nan(nan).also("v_dual_fma_f32", SINCE_1250);
    for name in ["fmamk", "fmaak"] {
        t.also(format!("v_{name}_f32"), since(GFX942)).also(format!("v_dual_{name}_f32"), DUAL)
            .also(format!("s_{name}_f32"), SCALAR_FLOAT);
    }
    t.alu("v_fma_f64", ALL, F64, &[F64; 3], fma).nan(nan)
        .also("v_dual_fma_f64", SINCE_1250).also("v_fmamk_f64", SINCE_1250).also("v_fmaak_f64", SINCE_1250);
    t.alu("v_fmac_f16", since(GFX10), F16, &[F16, F16, Old], fma).nan(nan).also("s_fmac_f16", SCALAR_FLOAT);
    t.alu("v_fmac_f32", since(GFX906), F32, &[F32, F32, Old], fma).nan(nan)
        .also("v_dual_fmac_f32", DUAL).also("s_fmac_f32", SCALAR_FLOAT);
    t.alu("v_fmac_f64", CDNA2 | SINCE_1250, F64, &[F64, F64, Old], fma).nan(nan);
    t.alu("v_pk_fma_f16", since(GFX9), F16, &[F16; 3], fma).nan(nan).form(Form::Packed);
    t.alu("v_pk_fmac_f16", since(GFX908), F16, &[F16, F16, Old], fma).nan(nan).form(Form::Packed);
    t.alu("v_pk_fma_f32", PACKED_F32, F32, &[F32; 3], fma).nan(nan).form(Form::Packed);
    t.alu("v_pk_fma_bf16", SINCE_1250, BF16, &[BF16; 3], fma).nan(nan).form(Form::Packed).denormals(Kept);

    let mad: Meaning = |o| unfused(o, o.format(), o.float(FloatOp::Mul, o.format(), o.rounding(), &[o.a, o.b]));
    let (f16_chips, f32_chips) = (between(GFX8, GFX9), until(GFX90A) | GFX10_1);
    let zeroing = "the manual zeroes the high half; LLVM and ACO keep it";
    t.alu("v_mad_f16", f16_chips, F16, &[F16; 3], mad).denormals(Flushed).other_half(KeptOnGfx9)
        .also("v_madmk_f16", f16_chips).also("v_madak_f16", f16_chips);
    t.alu("v_mad_legacy_f16", GFX9, F16, &[F16; 3], mad).denormals(Flushed);
    t.alu("v_mac_f16", f16_chips, F16, &[F16, F16, Old], mad).denormals(Flushed)
        .other_half(DisputedOnGfx9).disputed(GFX9, zeroing);
    t.alu("v_mad_f32", f32_chips, F32, &[F32; 3], mad).denormals(Flushed)
        .also("v_madmk_f32", f32_chips).also("v_madak_f32", f32_chips);
    t.alu("v_mac_f32", f32_chips, F32, &[F32, F32, Old], mad).denormals(Flushed);

    let mad_legacy: Meaning = |o| unfused(o, Format::F32, legacy_product(o));
    t.alu("v_mad_legacy_f32", f32_chips, F32, &[F32; 3], mad_legacy).denormals(Flushed);
    t.alu("v_mac_legacy_f32", until(GFX7) | GFX10_1, F32, &[F32, F32, Old], mad_legacy).denormals(Flushed);
    for (name, last, chips) in [("fma", F32, since(GFX10_3)), ("fmac", Old, between(GFX10_3, GFX11))] {
        t.alu(format!("v_{name}_legacy_f32"), chips, F32, &[F32, F32, last], legacy_fma).denormals(Flushed)
            .also(format!("v_{name}_dx9_zero_f32"), chips & since(GFX11))
            .disputed(ALL, "with a zero factor, the manual gives src2 and rocjitsu +0 + src2");
    }
}

/// Zero times infinity is invalid even when the addend is a NaN.
pub(super) fn multiply_add_nan(o: &Operation) -> Term {
    let format = o.source_format();
    let invalid = |zero, infinite| o.and(o.is_zero(format, zero), o.is_infinite(format, infinite));
    let invalid = o.or(invalid(o.a, o.b), invalid(o.b, o.a));
    o.ite(invalid, o.default_nan(), o.first_nan())
}

pub(super) fn unfused(o: &Operation, format: Format, product: Term) -> Term {
    let product = o.flushed(format, product, o.bool(true));
    o.float(FloatOp::Add, format, o.rounding_of(format), &[product, o.c])
}

fn legacy_fma(o: &Operation) -> Term {
    let format = Format::F32;
    let adds = o.fact(Fact::LegacyFmaAddsZero);
    let sum = o.rounded(FloatOp::Add, &[o.literal(0.0), o.c]);
    o.ite(
        o.or(o.is_zero(format, o.a), o.is_zero(format, o.b)),
        o.ite(adds, sum, o.without_payload(format, o.c)),
        o.rounded(FloatOp::Fma, &[o.a, o.b, o.c]),
    )
}

#[rustfmt::skip]
fn parts(t: &mut Table) {
    let whole: Meaning = |o| o.float(FloatOp::Integral, o.format(), Rounding::ALL[usize::from(o.row.variant)], &[o.a]);
    let directions = [("rndne", Rounding::NearestEven), ("ceil", Rounding::Up), ("floor", Rounding::Down), ("trunc", Rounding::TowardZero)];
    let non_finite = "LLVM avoids gfx6's results for infinities and NaNs";
    for ty in [F16, F32, F64] {
        let (f, chips) = (ty.name(), having(ty));
        for (name, direction) in directions {
            t.alu(format!("v_{name}_{f}"), if ty == F64 { since(GFX7) } else { chips }, ty, &[ty], whole)
                .variant(direction as u8).denormals(InputsByMode)
                .also(format!("s_{name}_{f}"), SCALAR_FLOAT.when(ty != F64));
        }
        let exponent = if ty == F16 { I16 } else { I32 };
        t.alu(format!("v_fract_{f}"), chips, ty, &[ty], fract).source(MEASURED)
            .disputed(GFX6, "LLVM says that it can give 1.0, truncates and mishandles infinity");
        t.alu(format!("v_frexp_mant_{f}"), chips, ty, &[ty], |o| unless_faulty(o, hardware::frexp_mant(o, o.format(), o.a), o.default_nan()))
            .denormals(InputsByMode).source(MEASURED).disputed(GFX6, non_finite);
        t.alu(format!("v_frexp_exp_{}_{f}", exponent.name()), chips, exponent, &[ty], frexp_exp)
            .source(MEASURED).disputed(GFX6, non_finite);
        t.alu(format!("v_ldexp_{f}"), chips, ty, &[ty, exponent], |o| o.rounded(FloatOp::Scale, &[o.a, o.sext(o.b, 32)]))
            .source(MEASURED);
    }
}

fn fract(o: &Operation) -> Term {
    if o.generation() == Generation::Gfx7 {
        o.machine
            .assume("gfx7's v_fract behaves like that of later chips");
    }
    let faulty = o.machine.target.has(Feature::FractBug);
    hardware::fract(o, o.format(), o.rounding(), faulty, o.a)
}

fn frexp_exp(o: &Operation) -> Term {
    let exponent = hardware::frexp_exp(o, o.format(), o.a);
    let exponent = unless_faulty(o, exponent, o.constant(32, u64::MAX));
    o.extract(exponent, 0, o.row.result.width())
}

/// `usual`, except that gfx6's `frexp` may give `faulty` for a source that is not finite.
fn unless_faulty(o: &Operation, usual: Term, faulty: Term) -> Term {
    if !o.machine.target.has(Feature::FractBug) {
        return usual;
    }
    let non_finite = o.or(o.is_nan(o.format(), o.a), o.is_infinite(o.format(), o.a));
    let differs = o.fact(Fact::FrexpIsFaulty);
    o.ite(o.and(differs, non_finite), faulty, usual)
}

#[rustfmt::skip]
fn division(t: &mut Table) {
    let source = "rocjitsu's measurements of gfx11 and gfx12; the manuals' pseudocode is wrong";
    // The quotient is not flushed as an input.
    let fixup: Meaning = |o| {
        let [b, c] = [o.b, o.c].map(|source| o.flushed(o.format(), source, o.mode().flushes_inputs(o.format())));
        hardware::div_fixup(o, o.format(), o.rounding(), [o.a, b, c])
    };
    let fixup_nan = Nan::From(|o| o.first_nan_of(&[o.c, o.b], o.default_nan()));
    let scale_nan = Nan::From(|o| {
        let zero = o.any([o.b, o.c].map(|source| o.is_zero(o.format(), source)));
        o.ite(zero, o.default_nan(), o.a)
    });
    for ty in [F32, F64] {
        let f = ty.name();
        t.alu(format!("v_div_scale_{f}"), ALL, ty, &[ty; 3], |o| hardware::div_scale(o, o.format(), o.a, o.b, o.c).0)
            .and(Mask, |o| hardware::div_scale(o, o.format(), o.a, o.b, o.c).1).nan(scale_nan).source(source);
        t.alu(format!("v_div_fmas_{f}"), ALL, ty, &[ty, ty, ty, Vcc], |o| hardware::div_fmas(o, o.format(), o.rounding(), [o.a, o.b, o.c], o.d))
            .denormals(OutputByMode).nan(Nan::From(multiply_add_nan)).source(source);
        t.alu(format!("v_div_fixup_{f}"), ALL, ty, &[ty; 3], fixup).denormals(OutputByMode).nan(fixup_nan).source(MEASURED);
    }
    t.alu("v_div_fixup_f16", since(GFX8), F16, &[F16; 3], fixup).denormals(OutputByMode).nan(fixup_nan).other_half(KeptOnGfx9).source(MEASURED);
    t.alu("v_div_fixup_legacy_f16", GFX9, F16, &[F16; 3], fixup).denormals(OutputByMode).nan(fixup_nan).source(MEASURED);
}

const FUNCTIONS: [Function; 7] = [
    Function::Rcp,
    Function::Rsq,
    Function::Sqrt,
    Function::Exp2,
    Function::Log2,
    Function::Sin,
    Function::Cos,
];

#[rustfmt::skip]
fn approximations(t: &mut Table) {
    for (function, variant) in FUNCTIONS.into_iter().zip(0..) {
        let algebraic = matches!(function, Function::Rcp | Function::Rsq | Function::Sqrt);
        for (ty, bound) in [(F16, "the manuals: 0.51 ulp"), (F32, "the manuals: 1 ulp"), (F64, "the manuals: 2^29 ulp")] {
            let name = format!("{}_{}", function.name(), ty.name());
            let bounded = function.ulps(Format::F32).is_some();
            t.alu(format!("v_{name}"), having(ty).when(ty != F64 || algebraic), ty, &[ty], approximation).variant(variant)
                .denormals(if ty == F32 && bounded { Flushed } else { Denormals::ByMode })
                .approximate(if bounded { bound } else { "the manuals give no bound" })
                .also(format!("v_s_{name}"), GFX12.when(ty != F64 && bounded))
                .also("v_rcp_iflag_f32", ALL.when(name == "rcp_f32"));
        }
        t.alu(format!("v_{}_bf16", function.name()), SINCE_1250, BF16, &[BF16], bfloat_approximation).variant(variant)
            .denormals(Kept).approximate("no source gives a bound").refine(|alu| alu.ignores_clamp = true);
    }
    for ty in [F32, F16, BF16] {
        t.alu(format!("v_tanh_{}", ty.name()), SINCE_1250, ty, &[ty], |o| approximate::tanh(o, o.format(), o.a))
            .denormals(if ty == BF16 { Kept } else { Denormals::ByMode }).approximate("the manual gives no bound");
    }
}

fn bfloat_approximation(o: &Operation) -> Term {
    let (function, format) = (FUNCTIONS[usize::from(o.row.variant)], Format::BF16);
    hardware::approximation(o, function, format, false, o.without_payload(format, o.a))
}

fn approximation(o: &Operation) -> Term {
    let (function, format) = (FUNCTIONS[usize::from(o.row.variant)], o.format());
    if !matches!(function, Function::Sin | Function::Cos) {
        return approximate::instruction(o, function, format, o.without_payload(format, o.a));
    }
    let limited = o.machine.target.has(Feature::TrigReducedRange);
    if limited {
        o.machine.assume(
            "before gfx9, outside [-256, 256] v_sin gives a zero of the angle's sign, and v_cos 1",
        );
    }
    hardware::trigonometric(o, function, format, limited, o.a)
}

#[rustfmt::skip]
fn interpolation(t: &mut Table) {
    let source = "an unknown function of its operands, the attribute and M0";
    let (single, half) = (until(GFX908) | GFX10, between(GFX8, GFX908) | GFX10);
    let p2_f16: Meaning = |o| attribute(o, o.d, Format::F16).p2_f16(o, is_high(o), o.c, o.a);
    let rows: [(&str, Chips, Type, &[Type], Meaning); 6] = [
        ("p1_f32", single, F32, &[F32, Attribute, M0], |o| attribute(o, o.c, Format::F32).p1(o, o.a)),
        ("p2_f32", single, F32, &[F32, Attribute, Old, M0], |o| attribute(o, o.d, Format::F32).p2(o, o.c, o.a)),
        ("p1ll_f16", half, F32, &[F32, Attribute, M0], |o| attribute(o, o.c, Format::F16).p1_f16(o, is_high(o), o.a)),
        ("p1lv_f16", half, F32, &[F32, Attribute, B32, M0], |o| attribute(o, o.d, Format::F16).p1_f16_from(o, is_high(o), o.a, o.c)),
        ("p2_legacy_f16", half & GFX9, F16, &[F32, Attribute, F32, M0], p2_f16),
        ("p2_f16", half, F16, &[F32, Attribute, F32, M0], p2_f16),
    ];
    for (name, chips, result, sources, meaning) in rows {
        t.alu(format!("v_interp_{name}"), chips, result, sources, meaning).denormals(Kept).nan(Nan::Own).source(source);
    }
    t.other_half(KeptOnGfx9);
    t.alu("v_interp_mov_f32", single, B32, &[Parameter, Attribute, M0], |o| named_attribute(o, o.c).parameter(o, byte(o, o.a, 0)))
        .source(source);
}

fn byte(o: &Operation, constant: Term, at: u32) -> u8 {
    (o.value(constant)
        .expect("names of attributes are constants")
        >> (8 * at)) as u8
}

fn is_high(o: &Operation) -> bool {
    byte(o, o.b, 2) == 1
}

fn named_attribute(o: &Operation, m0: Term) -> hardware::Attribute {
    hardware::Attribute {
        index: byte(o, o.b, 0),
        channel: byte(o, o.b, 1),
        m0,
    }
}

/// The attribute of an interpolation in `format`, whose unknown function stands for one rounding.
fn attribute(o: &Operation, m0: Term, format: Format) -> hardware::Attribute {
    let usual = match format {
        Format::F16 => Rounding::TowardZero,
        _ => Rounding::NearestEven,
    };
    let reason = || "an attribute is interpolated in an unusual rounding mode".into();
    o.machine
        .block_proof(o.bool(o.rounding_of(format) != usual), reason);
    named_attribute(o, m0)
}
