//! Conversions, and packing.
//!
//! Each row says which side of the conversion is flushed, because that differs among them. A
//! packing row converts two sources and puts the first result low.

use negzero_isa::Feature;
use negzero_term::{FloatOp, Format, Rounding, Term};

use super::builder::*;
use super::chips::*;
use super::integer::saturate;
use crate::amdgpu::row::Denormals::{InputsByMode, Kept, Unconfirmed};
use crate::amdgpu::row::Form::Pair;
use crate::amdgpu::row::*;
use crate::fact::Fact;

pub(super) fn rows(t: &mut Table) {
    between_floats(t);
    with_integers(t);
    packing(t);
}

#[rustfmt::skip]
fn between_floats(t: &mut Table) {
    let convert: Meaning = |o| converted(o, o.rounding());
    let flushing = "whether it flushes when MODE does is unconfirmed";
    t.alu("v_cvt_f16_f32", ALL, F16, &[F32], to_half).also("s_cvt_f16_f32", SCALAR_FLOAT)
        .disputed(until(GFX7), "which of MODE's rounding fields it obeys is unconfirmed");
    t.alu("v_cvt_f32_f16", ALL, F32, &[F16], convert).denormals(InputsByMode).also("s_cvt_f32_f16", SCALAR_FLOAT);
    t.alu("s_cvt_hi_f32_f16", SCALAR_FLOAT, F32, &[B32], from_high_half).denormals(Kept).nan(Nan::Own);
    t.alu("v_cvt_f32_f64", ALL, F32, &[F64], to_single)
        .disputed(ALL, "which of MODE's rounding fields it obeys is unconfirmed");
    t.alu("v_cvt_f64_f32", ALL, F64, &[F32], convert).denormals(InputsByMode);
    t.alu("v_cvt_f32_bf16", GFX950 | SINCE_1250, F32, &[BF16], convert).denormals(Unconfirmed).disputed(ALL, flushing);
    t.alu("v_cvt_pkrtz_f16_f32", ALL, F16, &[F32; 2], |o| converted(o, Rounding::TowardZero)).form(Pair)
        .also("v_cvt_pk_rtz_f16_f32", since(GFX11)).also("s_cvt_pk_rtz_f16_f32", SCALAR_FLOAT)
        .denormals(Unconfirmed).disputed(ALL, flushing);
    t.alu("v_cvt_pk_bf16_f32", GFX950 | SINCE_1250, BF16, &[F32; 2], |o| converted(o, Rounding::NearestEven)).form(Pair)
        .denormals(Unconfirmed).disputed(ALL, flushing);
    t.alu("v_cvt_pk_f16_f32", GFX950 | SINCE_1250, F16, &[F32; 2], to_packed_half).form(Pair)
        .denormals(Unconfirmed).disputed(ALL, "whether it rounds and flushes as MODE says is unconfirmed");
}

fn converted(o: &Operation, rounding: Rounding) -> Term {
    let from = o.source_format();
    o.float(FloatOp::Convert { from }, o.format(), rounding, &[o.a])
}

fn to_half(o: &Operation) -> Term {
    let usual = converted(o, o.rounding());
    if o.machine.target.has(Feature::Insts16) {
        return usual;
    }
    let by_f32_field = o.fact(Fact::HalfRoundsByF32Field);
    o.ite(
        by_f32_field,
        converted(o, o.rounding_of(Format::F32)),
        usual,
    )
}

/// LLVM sets the f64 field for `llvm.fptrunc.round`, though the result is an f32.
fn to_single(o: &Operation) -> Term {
    let by_f64_field = o.fact(Fact::SingleRoundsByF64Field);
    let [single, double] = [Format::F32, Format::F64].map(|it| converted(o, o.rounding_of(it)));
    o.ite(by_f64_field, double, single)
}

fn to_packed_half(o: &Operation) -> Term {
    let by_mode = o.fact(Fact::PackedHalfRoundsByMode);
    o.ite(
        by_mode,
        converted(o, o.rounding()),
        converted(o, Rounding::NearestEven),
    )
}

fn from_high_half(o: &Operation) -> Term {
    let (half, single) = (Format::F16, Format::F32);
    let source = o.flushed(half, o.extract(o.a, 16, 16), o.mode().flushes_inputs(half));
    let payload = o.quiet_by_mode(o.moved_payload(half, single, source));
    o.with_nan(single, o.convert(half, single, source), payload)
}

#[rustfmt::skip]
fn with_integers(t: &mut Table) {
    for (float, integers, chips) in [(F16, [I16, B16], since(GFX8)), (F32, [I32, B32], ALL), (F64, [I32, B32], ALL)] {
        for integer in integers {
            let (f, i, scalar) = (float.name(), integer.name(), SCALAR_FLOAT.when(float == F32));
            // Truncation makes zero of a denormal, flushed or not.
            t.alu(format!("v_cvt_{i}_{f}"), chips, integer, &[float], |o| truncated(o, o.format(), o.a))
                .denormals(Kept).also(format!("s_cvt_{i}_{f}"), scalar);
            t.alu(format!("v_cvt_{f}_{i}"), chips, float, &[integer], |o| from_integer(o, o.a))
                .denormals(Kept).nan(Nan::Never).also(format!("s_cvt_{f}_{i}"), scalar);
        }
    }
    for byte in 0..4 {
        t.alu(format!("v_cvt_f32_ubyte{byte}"), ALL, F32, &[B32], |o| from_integer(o, o.extract(o.a, 8 * u32::from(o.row.variant), 8)))
            .variant(byte).denormals(Kept).nan(Nan::Never);
    }
    t.alu("v_cvt_off_f32_i4", ALL, F32, &[I32], |o| o.rounded(FloatOp::Mul, &[from_integer(o, o.extract(o.a, 0, 4)), o.literal(0.0625)]))
        .denormals(Kept).nan(Nan::Never);
    t.alu("v_cvt_flr_i32_f32", ALL, I32, &[F32], |o| floor_of_sum(o, 0.0)).also("v_cvt_floor_i32_f32", since(GFX11)).source(MEASURED);
    t.alu("v_cvt_rpi_i32_f32", ALL, I32, &[F32], |o| floor_of_sum(o, 0.5)).also("v_cvt_nearest_i32_f32", since(GFX11)).source(MEASURED);
    t.alu("v_cvt_i32_i16", since(GFX11), I32, &[I16], |o| o.sext(o.a, 32));
    t.alu("v_cvt_u32_u16", since(GFX11), B32, &[B16], |o| o.zext(o.a, 32));
}

fn truncated(o: &Operation, format: Format, float: Term) -> Term {
    o.to_int(
        format,
        o.row.result.is_signed(),
        o.row.result.width(),
        float,
    )
}

fn from_integer(o: &Operation, integer: Term) -> Term {
    o.rounded(
        FloatOp::FromInt {
            signed: o.is_signed(),
        },
        &[integer],
    )
}

/// These saturate a NaN by its sign, unlike the other conversions.
fn floor_of_sum(o: &Operation, addend: f64) -> Term {
    let (single, double) = (Format::F32, Format::F64);
    let floor = |format, x| {
        truncated(
            o,
            format,
            o.float(FloatOp::Integral, format, Rounding::Down, &[x]),
        )
    };
    let value = if addend == 0.0 {
        floor(single, o.a)
    } else {
        let operands = [o.convert(single, double, o.a), o.number(double, addend)];
        floor(double, o.nearest(FloatOp::Add, double, &operands))
    };
    let limit = o.ite(
        o.sign(o.a),
        o.constant(32, 1 << 31),
        o.constant(32, (1 << 31) - 1),
    );
    o.ite(o.is_nan(single, o.a), limit, value)
}

#[rustfmt::skip]
fn packing(t: &mut Table) {
    t.alu("v_pack_b32_f16", since(GFX9), F16, &[F16; 2], |o| o.a).form(Pair).denormals(InputsByMode)
        .nan(Nan::From(|o| o.payload_of(Format::F16, o.a))).source("rocjitsu's measurements of gfx12, and ACO");
    for (narrow, wide) in [(I16, I32), (B16, B32)] {
        let i = narrow.name();
        t.alu(format!("v_cvt_norm_{i}_f16"), since(GFX9), narrow, &[F16], normalised);
        t.alu(format!("v_cvt_pknorm_{i}_f16"), since(GFX9), narrow, &[F16; 2], normalised).form(Pair)
            .also(format!("v_cvt_pk_norm_{i}_f16"), since(GFX11));
        t.alu(format!("v_cvt_pknorm_{i}_f32"), ALL, narrow, &[F32; 2], normalised).form(Pair)
            .also(format!("v_cvt_pk_norm_{i}_f32"), since(GFX11));
        t.alu(format!("v_cvt_pk_{i}_f32"), since(GFX11), narrow, &[F32; 2], |o| truncated(o, Format::F32, o.a)).form(Pair);
        t.alu(format!("v_cvt_pk_{i}_{}", wide.name()), ALL, narrow, &[wide; 2], |o| saturate(o, o.resized(o.a, 64))).form(Pair);
    }
    t.alu("v_cvt_pk_u8_f32", ALL, B32, &[F32, B32, B32], insert_byte).disputed(ALL, "the manuals do not say how it rounds");
    for (name, most) in [("i8", 127), ("u8", 255)] {
        t.alu(format!("v_ashr_pk_{name}_i32"), GFX950 | SINCE_1250, B16, &[I32, I32, B32], shifted_bytes)
            .variant(most).other_half(OtherHalf::KeptOnGfx9);
    }
    t.alu("v_sat_pk_u8_i16", since(GFX9), B16, &[B32], |o| {
        let [zero, most] = [0, 255].map(|bound| o.constant(16, bound));
        o.join(&[0, 16].map(|low| o.zext(o.smin(o.smax(o.extract(o.a, low, 16), zero), most), 8)))
    }).other_half(OtherHalf::DisputedOnGfx10).disputed(GFX10, "whether it zeroes the high half is unconfirmed");
}

/// Two sources, shifted and limited to the 256 values that end at the row's variant.
fn shifted_bytes(o: &Operation) -> Term {
    let (count, most) = (
        o.zext(o.extract(o.c, 0, 5), 32),
        o.constant(32, o.row.variant.into()),
    );
    o.join(&[o.a, o.b].map(|x| {
        o.zext(
            o.smin(o.smax(o.ashr(x, count), o.offset(most, -255)), most),
            8,
        )
    }))
}

/// [-1, 1] or [0, 1] spread over a 16-bit integer.
fn normalised(o: &Operation) -> Term {
    let double = Format::F64;
    let signed = o.row.result.is_signed();
    let scale = o.number(double, if signed { 32767.0 } else { 65535.0 });
    let product = o.nearest(
        FloatOp::Mul,
        double,
        &[o.convert(o.format(), double, o.a), scale],
    );
    let value = truncated(o, double, o.nearest(FloatOp::Integral, double, &[product]));
    if signed {
        o.smax(value, o.constant(16, 0x8001))
    } else {
        value
    }
}

fn insert_byte(o: &Operation) -> Term {
    let single = Format::F32;
    let rounds = o.fact(Fact::PackedByteRounds);
    let nearest = o.nearest(FloatOp::Integral, single, &[o.a]);
    let byte = o.to_int(single, false, 8, o.ite(rounds, nearest, o.a));
    let shift = o.zext(o.concat(o.extract(o.b, 0, 2), o.constant(3, 0)), 32);
    let kept = o.and(o.c, o.not(o.shl(o.constant(32, 0xff), shift)));
    o.or(kept, o.shl(o.zext(byte, 32), shift))
}
