//! Moves, selection, and operations on bits, with the scalar instructions that mean the same.
//!
//! A scalar instruction computes what its vector twin does in each lane, so the two share
//! a meaning. A shift reads only the low bits of its count.

use negzero_term::Term;

use super::builder::*;
use super::chips::*;
use crate::amdgpu::row::OtherHalf::KeptOnGfx9;
use crate::amdgpu::row::Type::{Mask, SignedBits, TruthTable, Vcc};
use crate::amdgpu::row::*;
use crate::hardware;

pub(super) fn rows(t: &mut Table) {
    moves(t);
    bitwise(t);
    shifts(t);
    fields(t);
}

#[rustfmt::skip]
fn moves(t: &mut Table) {
    let select: Meaning = |o| o.ite(o.c, o.b, o.a);
    let accumulators = between(GFX908, GFX950);
    t.alu("v_mov_b32", ALL, B32, &[B32], |o| o.a).also("v_dual_mov_b32", DUAL).also("s_mov_b32", ALL);
    t.alu("v_mov_b64", CDNA3 | GFX1250, B64, &[B64], |o| o.a).also("s_mov_b64", ALL);
    t.alu("v_mov_b16", since(GFX11), B16, &[B16], |o| o.a);
    t.alu("v_pk_mov_b32", CDNA2, B64, &[B32; 2], |o| o.concat(o.b, o.a)).form(Form::PackedMove);
    t.row("v_accvgpr_read_b32", accumulators, Action::Move).also("v_accvgpr_write_b32", accumulators)
        .also("v_accvgpr_read", accumulators).also("v_accvgpr_write", accumulators).also("v_accvgpr_mov_b32", CDNA2);
    t.row("v_swap_b32", since(GFX9), Action::Swap(B32));
    t.row("v_swap_b16", since(GFX11), Action::Swap(B16));
    t.alu("v_cndmask_b32", ALL, B32, &[SignedBits(32), SignedBits(32), Mask], select);
    t.alu("v_cndmask_b16", since(GFX11), B16, &[SignedBits(16), SignedBits(16), Mask], select);
    t.alu("v_dual_cndmask_b32", DUAL, B32, &[B32, B32, Vcc], select);
}

#[rustfmt::skip]
fn bitwise(t: &mut Table) {
    let operations: [(&str, Meaning); 3] = [("and", |o| o.and(o.a, o.b)), ("or", |o| o.or(o.a, o.b)), ("xor", |o| o.xor(o.a, o.b))];
    for (name, meaning) in operations {
        t.alu(format!("v_{name}_b16"), since(GFX11), B16, &[B16; 2], meaning);
        t.alu(format!("v_{name}_b32"), ALL, B32, &[B32; 2], meaning).also("v_dual_and_b32", DUAL.when(name == "and"));
    }
    t.alu("v_not_b16", since(GFX11), B16, &[B16], |o| o.not(o.a));
    t.alu("v_not_b32", ALL, B32, &[B32], |o| o.not(o.a));
    t.alu("v_xnor_b32", since(GFX906), B32, &[B32; 2], |o| o.not(o.xor(o.a, o.b)));
    t.alu("v_or3_b32", since(GFX9), B32, &[B32; 3], |o| o.or(o.or(o.a, o.b), o.c));
    t.alu("v_xor3_b32", since(GFX10), B32, &[B32; 3], |o| o.xor(o.xor(o.a, o.b), o.c));
    t.alu("v_and_or_b32", since(GFX9), B32, &[B32; 3], |o| o.or(o.and(o.a, o.b), o.c));
    t.alu("v_bfi_b32", ALL, B32, &[B32; 3], |o| blend(o, o.a, o.b, o.c));
    t.alu("v_bitop3_b16", GFX950 | SINCE_1250, B16, &[B16, B16, B16, TruthTable], truth_table).other_half(KeptOnGfx9);
    t.alu("v_bitop3_b32", GFX950 | SINCE_1250, B32, &[B32, B32, B32, TruthTable], truth_table);
    t.alu("v_dual_bitop2_b32", SINCE_1250, B32, &[B32, B32, TruthTable], |o| truth_table(&Operation { c: o.constant(32, 0), d: o.c, ..*o }));
}

/// The bits of `set` where `selector` has ones, and those of `clear` elsewhere.
fn blend(o: &Operation, selector: Term, set: Term, clear: Term) -> Term {
    if set == clear {
        return set;
    }
    o.or(o.and(selector, set), o.and(o.not(selector), clear))
}

fn truth_table(o: &Operation) -> Term {
    let mut entries: Vec<Term> = (0..8)
        .map(|at| o.sext(o.bit(o.d, at), o.width(o.a)))
        .collect();
    for source in [o.c, o.b, o.a] {
        entries = entries
            .chunks(2)
            .map(|pair| blend(o, source, pair[1], pair[0]))
            .collect();
    }
    entries[0]
}

/// The bits of `count` that a shift of `value` reads, as wide as `value`.
pub(super) fn amount(o: &Operation, value: Term, count: Term) -> Term {
    let width = o.width(value);
    o.zext(o.extract(count, 0, width.ilog2()), width)
}

pub(super) fn shl(o: &Operation, value: Term, count: Term) -> Term {
    o.shl(value, amount(o, value, count))
}

/// Arithmetic if the row's result is signed.
pub(super) fn shr(o: &Operation, value: Term, count: Term) -> Term {
    let count = amount(o, value, count);
    if o.row.result.is_signed() {
        o.ashr(value, count)
    } else {
        o.lshr(value, count)
    }
}

#[rustfmt::skip]
fn shifts(t: &mut Table) {
    let (left, right): ([Meaning; 2], [Meaning; 2]) =
        ([|o| shl(o, o.a, o.b), |o| shl(o, o.b, o.a)], [|o| shr(o, o.a, o.b), |o| shr(o, o.b, o.a)]);
    let directions = [("lshl", "b", [B16, B32, B64], left), ("lshr", "b", [B16, B32, B64], right), ("ashr", "i", [I16, I32, I64], right)];
    for (name, s, [short, ty, long], [forward, reversed]) in directions {
        t.alu(format!("v_{name}_{s}32"), until(GFX7), ty, &[ty, B32], forward);
        t.alu(format!("v_{name}_{s}64"), until(GFX7), long, &[long, B32], forward);
        t.alu(format!("v_{name}rev_{s}16"), since(GFX8), short, &[B16, short], reversed);
        t.alu(format!("v_pk_{name}rev_{s}16"), since(GFX9), short, &[B16, short], reversed).form(Form::Packed);
        t.alu(format!("v_{name}rev_{s}32"), ALL, ty, &[B32, ty], reversed)
            .also(format!("v_dual_{name}rev_{s}32"), DUAL.when(name == "lshl") | SINCE_1250);
        t.alu(format!("v_{name}rev_{s}64"), since(GFX8), long, &[B32, long], reversed);
        for ty in [ty, long] {
            t.alu(format!("s_{name}_{s}{}", ty.width()), ALL, ty, &[ty, B32], forward).sets_scc_if_nonzero();
        }
    }
    t.alu("v_lshl_or_b32", since(GFX9), B32, &[B32; 3], |o| o.or(shl(o, o.a, o.b), o.c));
    t.alu("v_lshl_add_u32", since(GFX9), B32, &[B32; 3], |o| o.add(shl(o, o.a, o.b), o.c));
    t.alu("v_add_lshl_u32", since(GFX9), B32, &[B32; 3], |o| shl(o, o.add(o.a, o.b), o.c));
    t.alu("v_lshl_add_u64", CDNA3 | GFX1250, B64, &[B64, B32, B64], |o| {
        let count = o.zext(o.extract(o.b, 0, 3), 64);
        o.machine.block_proof(o.ult(o.constant(64, 4), count), || "v_lshl_add_u64 shifts by more than 4".into());
        o.add(o.shl(o.a, count), o.c)
    });
    t.alu("v_alignbit_b32", ALL, B32, &[B32, B32, B16], |o| funnel(o, o.extract(o.c, 0, 5)));
    t.alu("v_alignbyte_b32", ALL, B32, &[B32, B32, B16], |o| funnel(o, o.concat(o.extract(o.c, 0, 2), o.constant(3, 0))));
}

fn funnel(o: &Operation, count: Term) -> Term {
    o.extract(o.lshr(o.concat(o.a, o.b), o.zext(count, 64)), 0, 32)
}

/// A count of bits as 32 bits, or -1 where `searched` is zero.
fn position(o: &Operation, searched: Term, count: Term) -> Term {
    o.ite(
        o.equals(searched, 0),
        o.constant(32, u64::MAX),
        o.zext(count, 32),
    )
}

#[rustfmt::skip]
fn fields(t: &mut Table) {
    t.alu("v_bfe_u32", ALL, B32, &[B32; 3], |o| hardware::bfe(o, false, o.a, o.b, o.c));
    t.alu("v_bfe_i32", ALL, B32, &[B32; 3], |o| hardware::bfe(o, true, o.a, o.b, o.c));
    t.alu("v_perm_b32", since(GFX8), B32, &[B32; 3], |o| hardware::perm(o, o.a, o.b, o.c));
    t.alu("v_bcnt_u32_b32", ALL, B32, &[B32; 2], |o| o.add(o.count_ones(o.a), o.b));
    for (ty, signed) in [(B32, I32), (B64, I64)] {
        let (w, vector, renamed) = (ty.width(), ALL.when(ty == B32), since(GFX11));
        t.alu(format!("s_brev_b{w}"), ALL, ty, &[ty], |o| o.reverse(o.a, 1)).also("v_bfrev_b32", vector);
        t.alu(format!("s_bfm_b{w}"), ALL, ty, &[B32; 2], |o| shl(o, o.offset(shl(o, o.constant(o.row.result.width(), 1), o.a), -1), o.b))
            .also("v_bfm_b32", vector);
        t.alu(format!("s_flbit_i32_b{w}"), ALL, B32, &[ty], |o| position(o, o.a, o.leading_zeros(o.a)))
            .also(format!("s_clz_i32_u{w}"), renamed).also("v_ffbh_u32", vector).also("v_clz_i32_u32", vector & renamed);
        t.alu(format!("s_ff1_i32_b{w}"), ALL, B32, &[ty], |o| position(o, o.a, o.trailing_zeros(o.a)))
            .also(format!("s_ctz_i32_b{w}"), renamed).also("v_ffbl_b32", vector).also("v_ctz_i32_b32", vector & renamed);
        t.alu(format!("s_ff0_i32_b{w}"), until(GFX10), B32, &[ty], |o| position(o, o.not(o.a), o.trailing_zeros(o.not(o.a))));
        let suffix = if ty == B32 { "" } else { "_i64" };
        t.alu(format!("s_flbit_i32{suffix}"), ALL, B32, &[signed], |o| {
            let changes = o.xor(o.a, o.sext(o.sign(o.a), o.width(o.a)));
            position(o, changes, o.leading_zeros(changes))
        })
        .also(format!("s_cls_i32{suffix}"), renamed).also("v_ffbh_i32", vector).also("v_cls_i32", vector & renamed);
    }
}
