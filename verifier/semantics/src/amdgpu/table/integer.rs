//! Integer arithmetic of the vector unit, with the scalar instructions that mean the same.
//!
//! A row gives the wrapping result. Where the instruction has them, it also gives the carry, and
//! the saturated result that `clamp` asks for.

use negzero_term::{Term, mask};

use super::builder::*;
use super::chips::*;
use crate::amdgpu::row::OtherHalf::KeptOnGfx9;
use crate::amdgpu::row::Type::Mask;
use crate::amdgpu::row::*;
use crate::fact::Fact;

pub(super) fn rows(t: &mut Table) {
    sums(t);
    products(t);
    extremes(t);
}

/// A 64-bit signed value, limited to the range of the row's result.
pub(super) fn saturate(o: &Operation, wide: Term) -> Term {
    let (width, signed) = (o.row.result.width(), o.row.result.is_signed());
    let most = mask(width - u32::from(signed));
    let least = if signed { !most } else { 0 };
    let limited = o.smin(o.smax(wide, o.constant(64, least)), o.constant(64, most));
    o.extract(limited, 0, width)
}

fn wide(o: &Operation) -> [Term; 2] {
    [o.a, o.b].map(|source| o.resized(source, 64))
}

/// `a - b - borrow`, and whether that borrows.
pub(super) fn subtract(o: &Operation, a: Term, b: Term, borrow: Term) -> (Term, Term) {
    let difference = o.sub(o.sub(a, b), o.zext(borrow, o.width(a)));
    (difference, o.or(o.ult(a, b), o.and(borrow, o.eq(a, b))))
}

#[rustfmt::skip]
fn sums(t: &mut Table) {
    /// The stem of the name, the result, its saturated form and its carry.
    const SUMS: [(&str, Meaning, Meaning, Meaning); 3] = [
        ("add", |o| o.add(o.a, o.b), |o| saturate(o, o.add(wide(o)[0], wide(o)[1])), |o| o.carry(o.a, o.b)),
        ("sub", |o| o.sub(o.a, o.b), |o| saturate(o, o.sub(wide(o)[0], wide(o)[1])), |o| o.ult(o.a, o.b)),
        ("subrev", |o| o.sub(o.b, o.a), |o| saturate(o, o.sub(wide(o)[1], wide(o)[0])), |o| o.ult(o.b, o.a)),
    ];
    for (name, meaning, saturated, carry) in SUMS {
        let forward = ALL.when(name != "subrev");
        // `_i32` and `_u32` wrote a carry until gfx9 gave those names to instructions that do not.
        t.alu(format!("v_{name}_i32"), until(GFX7), B32, &[B32; 2], meaning).and(Mask, carry).saturated(saturated)
            .also(format!("v_{name}_u32"), GFX8).also(format!("v_{name}_co_u32"), until(GFX7) | since(GFX9));
        t.alu(format!("v_{name}_u32"), GFX9 | since(GFX11), B32, &[B32; 2], meaning).saturated(saturated)
            .also(format!("v_{name}_nc_u32"), since(GFX10)).also(format!("v_dual_{name}_nc_u32"), DUAL.when(name == "add") | SINCE_1250 & forward);
        t.alu(format!("v_{name}_i32"), (GFX9 | since(GFX11)) & forward, I32, &[I32; 2], meaning).saturated(saturated)
            .also(format!("v_{name}_nc_i32"), since(GFX10) & forward);
        t.alu(format!("v_{name}_u16"), between(GFX8, GFX9), B16, &[B16; 2], meaning).saturated(saturated)
            .also(format!("v_{name}_nc_u16"), since(GFX10) & forward);
        t.alu(format!("v_{name}_i16"), GFX9 & forward, I16, &[I16; 2], meaning).saturated(saturated).other_half(KeptOnGfx9)
            .also(format!("v_{name}_nc_i16"), since(GFX10) & forward);
        for ty in [I16, B16] {
            t.alu(format!("v_pk_{name}_{}", ty.name()), since(GFX9) & forward, ty, &[ty; 2], meaning).saturated(saturated).form(Form::Packed);
        }
        t.alu(format!("s_{name}_nc_u64"), GFX12 & forward, B64, &[B64; 2], meaning).also(format!("s_{name}_u64"), GFX12 & forward);
        t.alu(format!("v_{name}_nc_u64"), GFX1250 & forward, B64, &[B64; 2], meaning);
    }
    let with_carry: [(&str, &str, Meaning, Meaning); 3] = [
        ("addc", "add", |o| o.add_with_carry(o.a, o.b, o.c).0, |o| o.add_with_carry(o.a, o.b, o.c).1),
        ("subb", "sub", |o| subtract(o, o.a, o.b, o.c).0, |o| subtract(o, o.a, o.b, o.c).1),
        ("subbrev", "subrev", |o| subtract(o, o.b, o.a, o.c).0, |o| subtract(o, o.b, o.a, o.c).1),
    ];
    for (old, new, meaning, carry) in with_carry {
        t.alu(format!("v_{old}_u32"), until(GFX8), B32, &[B32, B32, Mask], meaning).and(Mask, carry)
            .also(format!("v_{old}_co_u32"), GFX9).also(format!("v_{new}_co_ci_u32"), since(GFX10));
    }
    t.alu("v_add3_u32", since(GFX9), B32, &[B32; 3], |o| o.add(o.add(o.a, o.b), o.c));
    t.alu("v_xad_u32", since(GFX9), B32, &[B32; 3], |o| o.add(o.xor(o.a, o.b), o.c));
    t.alu("v_sad_u32", ALL, B32, &[B32; 3], |o| o.add(o.sub(o.umax(o.a, o.b), o.umin(o.a, o.b)), o.c));
}

/// The product of the low `bits` of the first two sources, in `width` bits.
fn product(o: &Operation, bits: u32, width: u32) -> Term {
    let [a, b] = [o.a, o.b].map(|source| o.resized(o.extract(source, 0, bits), width));
    o.mul(a, b)
}

/// The row's variant is the number of bits of each factor.
fn product_plus(o: &Operation, width: u32) -> Term {
    o.add(
        product(o, o.row.variant.into(), width),
        o.resized(o.c, width),
    )
}

/// Bit 64 of the exact value of `v_mad_u64_u32` and `v_mad_i64_i32`.
fn wide_carry(o: &Operation) -> Term {
    let product = product(o, 32, 64);
    let signs = o.and(o.bool(o.is_signed()), o.xor(o.sign(product), o.sign(o.c)));
    o.xor(o.carry(product, o.c), signs)
}

#[rustfmt::skip]
fn products(t: &mut Table) {
    let low: Meaning = |o| o.mul(o.a, o.b);
    let high: Meaning = |o| o.extract(product(o, o.row.variant.into(), 64), 32, 32);
    let mad: Meaning = |o| product_plus(o, o.row.result.width());
    let mad_saturated: Meaning = |o| saturate(o, product_plus(o, 64));
    t.alu("v_mul_lo_u32", ALL, B32, &[B32; 2], low).also("v_mul_lo_i32", until(GFX10_1)).also("s_mul_i32", ALL);
    t.alu("v_mul_lo_u16", since(GFX8), B16, &[B16; 2], low);
    t.alu("v_pk_mul_lo_u16", since(GFX9), B16, &[B16; 2], low).form(Form::Packed);
    t.alu("s_mul_u64", GFX12, B64, &[B64; 2], low).also("v_mul_u64", GFX1250);
    t.alu("v_mad_u32", SINCE_1250, B32, &[B32; 3], mad).variant(32);
    for (s, short, ty, long) in [("i", I16, I32, I64), ("u", B16, B32, B64)] {
        t.alu(format!("v_mul_hi_{s}32"), ALL, ty, &[ty; 2], high).variant(32).also(format!("s_mul_hi_{s}32"), since(GFX9));
        t.alu(format!("v_mul_hi_{s}32_{s}24"), ALL, ty, &[ty; 2], high).variant(24);
        t.alu(format!("v_mul_{s}32_{s}24"), ALL, ty, &[ty; 2], |o| product(o, 24, 32)).saturated(|o| saturate(o, product(o, 24, 64)));
        t.alu(format!("v_mad_{s}32_{s}24"), ALL, ty, &[ty; 3], mad).variant(24).saturated(mad_saturated);
        t.alu(format!("v_mad_{s}32_{s}16"), since(GFX9), ty, &[short, short, ty], mad).variant(16).saturated(mad_saturated);
        t.alu(format!("v_mad_{s}16"), since(GFX8), short, &[short; 3], mad).variant(16).saturated(mad_saturated).other_half(KeptOnGfx9);
        t.alu(format!("v_mad_legacy_{s}16"), GFX9, short, &[short; 3], mad).variant(16).saturated(mad_saturated);
        t.alu(format!("v_pk_mad_{s}16"), since(GFX9), short, &[short; 3], mad).variant(16).saturated(mad_saturated).form(Form::Packed);
        t.alu(format!("v_mad_{s}64_{s}32"), since(GFX7), long, &[ty, ty, long], mad).variant(32).and(Mask, wide_carry)
            .also(format!("v_mad_co_{s}64_{s}32"), GFX12);
        t.alu(format!("v_mad_nc_{s}64_{s}32"), GFX1250, long, &[ty, ty, long], mad).variant(32);
    }
}

fn min(o: &Operation, a: Term, b: Term) -> Term {
    if o.is_signed() {
        o.smin(a, b)
    } else {
        o.umin(a, b)
    }
}

fn max(o: &Operation, a: Term, b: Term) -> Term {
    if o.is_signed() {
        o.smax(a, b)
    } else {
        o.umax(a, b)
    }
}

#[rustfmt::skip]
fn extremes(t: &mut Table) {
    let two: [(&str, Meaning); 2] = [("min", |o| min(o, o.a, o.b)), ("max", |o| max(o, o.a, o.b))];
    let three: [(&str, Chips, Chips, Meaning); 5] = [
        ("min3", since(GFX9), ALL, |o| min(o, min(o, o.a, o.b), o.c)),
        ("max3", since(GFX9), ALL, |o| max(o, max(o, o.a, o.b), o.c)),
        ("med3", since(GFX9), ALL, |o| max(o, min(o, o.a, o.b), min(o, max(o, o.a, o.b), o.c))),
        ("minmax", NONE, since(GFX11), |o| max(o, min(o, o.a, o.b), o.c)),
        ("maxmin", NONE, since(GFX11), |o| min(o, max(o, o.a, o.b), o.c)),
    ];
    let after_sum: [(&str, Meaning, Meaning); 2] = [
        ("min", |o| min(o, o.add(o.a, o.b), o.c), |o| min(o, saturate(o, o.add(wide(o)[0], wide(o)[1])), o.c)),
        ("max", |o| max(o, o.add(o.a, o.b), o.c), |o| max(o, saturate(o, o.add(wide(o)[0], wide(o)[1])), o.c)),
    ];
    for (short, ty, long) in [(I16, I32, I64), (B16, B32, B64)] {
        let (s, i) = (short.name(), ty.name());
        for (name, meaning) in two {
            t.alu(format!("v_{name}_{s}"), since(GFX8), short, &[short; 2], meaning);
            t.alu(format!("v_pk_{name}_{s}"), since(GFX9), short, &[short; 2], meaning).form(Form::Packed);
            t.alu(format!("v_{name}_{i}"), ALL, ty, &[ty; 2], meaning).also(format!("v_dual_{name}_{i}"), SINCE_1250.when(ty == I32));
            t.alu(format!("v_{name}_{}", long.name()), GFX1250, long, &[long; 2], meaning);
        }
        for (name, meaning, saturated) in after_sum {
            t.alu(format!("v_add_{name}_{i}"), GFX1250, ty, &[ty; 3], meaning).saturated(saturated);
            t.alu(format!("v_pk_add_{name}_{s}"), GFX1250, short, &[short; 3], meaning).saturated(saturated).form(Form::Packed);
        }
        for (name, short_chips, chips, meaning) in three {
            t.alu(format!("v_{name}_{s}"), short_chips, short, &[short; 3], meaning).other_half(KeptOnGfx9);
            t.alu(format!("v_{name}_{i}"), chips, ty, &[ty; 3], meaning);
            t.alu(format!("v_pk_{name}_{s}"), GFX1250.when(matches!(name, "min3" | "max3")), short, &[short; 3], meaning).form(Form::Packed);
        }
        // SCC says that the first source was chosen. The manuals differ on a tie in `s_max`.
        t.alu(format!("s_min_{i}"), ALL, ty, &[ty; 2], two[0].1).and(Type::Scc, |o| o.ne(o.result, o.b));
        t.alu(format!("s_max_{i}"), ALL, ty, &[ty; 2], two[1].1).disputed(ALL, "the manuals differ on SCC after a tie")
            .and(Type::Scc, |o| o.or(o.ne(o.result, o.b), o.and(o.eq(o.a, o.b), o.fact(Fact::MaxSetsSccOnTie))));
    }
}
