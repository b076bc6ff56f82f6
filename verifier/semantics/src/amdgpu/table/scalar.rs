//! The integer instructions that only the scalar unit has.
//!
//! Most of them set SCC as a further result, and the `saveexec` forms write EXEC too.

use negzero_term::Term;

use super::builder::*;
use super::chips::*;
use super::integer::subtract;
use super::logic::{shl, shr};
use crate::amdgpu::row::Type::{Exec, Old, Scc};
use crate::amdgpu::row::*;
use crate::hardware;

impl Table {
    pub(super) fn sets_scc_if_nonzero(&mut self) -> &mut Self {
        self.and(Scc, |o| o.not(o.equals(o.result, 0)))
    }
}

pub(super) fn rows(t: &mut Table) {
    arithmetic(t);
    for ty in [B32, B64] {
        bitwise(t, ty);
        bits(t, ty);
    }
    halves(t);
}

/// Whether the result, as the sum of operands with these signs, has overflowed.
fn overflowed(o: &Operation, first_sign: Term, second_sign: Term) -> Term {
    o.and(
        o.eq(first_sign, second_sign),
        o.ne(first_sign, o.sign(o.result)),
    )
}

#[rustfmt::skip]
fn arithmetic(t: &mut Table) {
    let overflow: Meaning = |o| overflowed(o, o.sign(o.a), o.sign(o.b));
    t.alu("s_add_u32", ALL, B32, &[B32; 2], |o| o.add(o.a, o.b)).and(Scc, |o| o.carry(o.a, o.b)).also("s_add_co_u32", GFX12);
    t.alu("s_sub_u32", ALL, B32, &[B32; 2], |o| o.sub(o.a, o.b)).and(Scc, |o| o.ult(o.a, o.b)).also("s_sub_co_u32", GFX12);
    t.alu("s_add_i32", ALL, I32, &[I32; 2], |o| o.add(o.a, o.b)).and(Scc, overflow).also("s_add_co_i32", GFX12);
    t.alu("s_sub_i32", ALL, I32, &[I32; 2], |o| o.sub(o.a, o.b))
        .and(Scc, |o| overflowed(o, o.sign(o.a), o.not(o.sign(o.b)))).also("s_sub_co_i32", GFX12);
    t.alu("s_addc_u32", ALL, B32, &[B32, B32, Scc], |o| o.add_with_carry(o.a, o.b, o.c).0)
        .and(Scc, |o| o.add_with_carry(o.a, o.b, o.c).1).also("s_add_co_ci_u32", GFX12);
    t.alu("s_subb_u32", ALL, B32, &[B32, B32, Scc], |o| subtract(o, o.a, o.b, o.c).0)
        .and(Scc, |o| subtract(o, o.a, o.b, o.c).1).also("s_sub_co_ci_u32", GFX12);
    t.alu("s_abs_i32", ALL, I32, &[I32], |o| o.abs(o.a)).sets_scc_if_nonzero();
    t.alu("s_absdiff_i32", ALL, I32, &[I32; 2], |o| o.abs(o.sub(o.a, o.b))).sets_scc_if_nonzero();
    for count in 1..=4 {
        t.alu(format!("s_lshl{count}_add_u32"), since(GFX9), B32, &[B32; 2], |o| o.extract(shifted_sum(o), 0, 32))
            .variant(count).and(Scc, |o| o.not(o.equals(o.extract(shifted_sum(o), 32, 32), 0)));
    }
    t.alu("s_movk_i32", ALL, I32, &[I16], |o| o.sext(o.a, 32)).also("s_sext_i32_i16", ALL);
    t.alu("s_sext_i32_i8", ALL, I32, &[I32], |o| o.sext(o.extract(o.a, 0, 8), 32));
    t.alu("s_cmovk_i32", ALL, I32, &[I16, Old, Scc], |o| o.ite(o.c, o.sext(o.a, 32), o.b));
    t.alu("s_addk_i32", ALL, I32, &[I16, Old], |o| o.add(o.b, o.sext(o.a, 32))).and(Scc, overflow).also("s_addk_co_i32", GFX12);
    t.alu("s_mulk_i32", ALL, I32, &[I16, Old], |o| o.mul(o.b, o.sext(o.a, 32)));
}

/// `(a << variant) + b`, in 64 bits.
fn shifted_sum(o: &Operation) -> Term {
    let count = o.constant(64, o.row.variant.into());
    o.add(o.shl(o.zext(o.a, 64), count), o.zext(o.b, 64))
}

#[rustfmt::skip]
fn bitwise(t: &mut Table, ty: Type) {
    // The name, gfx11's name where it differs, the chips with a form that saves EXEC, and the meaning.
    let operations: [(&str, &str, Chips, Meaning); 10] = [
        ("and", "", ALL, |o| o.and(o.a, o.b)),
        ("or", "", ALL, |o| o.or(o.a, o.b)),
        ("xor", "", ALL, |o| o.xor(o.a, o.b)),
        ("nand", "", ALL, |o| o.not(o.and(o.a, o.b))),
        ("nor", "", ALL, |o| o.not(o.or(o.a, o.b))),
        ("xnor", "", ALL, |o| o.not(o.xor(o.a, o.b))),
        ("andn2", "and_not1", ALL, |o| o.and(o.a, o.not(o.b))),
        ("orn2", "or_not1", ALL, |o| o.or(o.a, o.not(o.b))),
        ("andn1", "and_not0", since(GFX9), |o| o.and(o.not(o.a), o.b)),
        ("orn1", "or_not0", since(GFX9), |o| o.or(o.not(o.a), o.b)),
    ];
    let (w, exec) = (ty.width(), Exec(ty.width()));
    let wave = if ty == B32 { since(GFX10) } else { ALL };
    for (name, new_name, chips, meaning) in operations {
        let renamed = since(GFX11).when(!new_name.is_empty());
        if chips == ALL {
            t.alu(format!("s_{name}_b{w}"), ALL, ty, &[ty; 2], meaning).sets_scc_if_nonzero().also(format!("s_{new_name}_b{w}"), renamed);
        }
        t.alu(format!("s_{name}_saveexec_b{w}"), chips & wave, exec, &[ty, exec], meaning).and(ty, |o| o.b).sets_scc_if_nonzero()
            .also(format!("s_{new_name}_saveexec_b{w}"), renamed);
        if name.starts_with("andn") {
            t.alu(format!("s_{name}_wrexec_b{w}"), since(GFX9) & wave, exec, &[ty, exec], meaning).and(ty, |o| o.result).sets_scc_if_nonzero()
                .also(format!("s_{new_name}_wrexec_b{w}"), renamed);
        }
    }
    t.alu(format!("s_not_b{w}"), ALL, ty, &[ty], |o| o.not(o.a)).sets_scc_if_nonzero();
    t.alu(format!("s_cselect_b{w}"), ALL, ty, &[ty, ty, Scc], |o| o.ite(o.c, o.a, o.b));
    t.alu(format!("s_cmov_b{w}"), ALL, ty, &[ty, Old, Scc], |o| o.ite(o.c, o.a, o.b));
    t.alu(format!("s_wqm_b{w}"), ALL, ty, &[ty], |o| {
        let quads = (0..o.width(o.a) / 4).map(|at| o.sext(o.not(o.equals(o.extract(o.a, 4 * at, 4), 0)), 4));
        o.machine.wave.whole_quads(o.a).unwrap_or_else(|| o.join(&quads.collect::<Vec<_>>()))
    })
    .sets_scc_if_nonzero();
    t.alu(format!("s_quadmask_b{w}"), ALL, ty, &[ty], |o| {
        let quads = (0..o.width(o.a) / 4).map(|at| o.not(o.equals(o.extract(o.a, 4 * at, 4), 0)));
        o.zext(o.join(&quads.collect::<Vec<_>>()), o.width(o.a))
    })
    .sets_scc_if_nonzero();
}

#[rustfmt::skip]
fn bits(t: &mut Table, ty: Type) {
    let (w, signed) = (ty.width(), Type::Signed(ty.width()));
    t.alu(format!("s_bitset0_b{w}"), ALL, ty, &[B32, Old], |o| o.and(o.b, o.not(single_bit(o))));
    t.alu(format!("s_bitset1_b{w}"), ALL, ty, &[B32, Old], |o| o.or(o.b, single_bit(o)));
    t.alu(format!("s_bitcmp0_b{w}"), ALL, Scc, &[ty, B32], |o| o.not(o.bit(shr(o, o.a, o.b), 0)));
    t.alu(format!("s_bitcmp1_b{w}"), ALL, Scc, &[ty, B32], |o| o.bit(shr(o, o.a, o.b), 0));
    t.alu(format!("s_bcnt0_i32_b{w}"), ALL, B32, &[ty], |o| o.zext(o.count_ones(o.not(o.a)), 32)).sets_scc_if_nonzero();
    t.alu(format!("s_bcnt1_i32_b{w}"), ALL, B32, &[ty], |o| o.zext(o.count_ones(o.a), 32)).sets_scc_if_nonzero();
    for ty in [ty, signed] {
        t.alu(format!("s_bfe_{}", ty.name()), ALL, ty, &[ty, B32], field).sets_scc_if_nonzero();
    }
}

fn single_bit(o: &Operation) -> Term {
    shl(o, o.constant(o.width(o.b), 1), o.a)
}

/// The second source holds the offset in its low bits, and the width from bit 16.
fn field(o: &Operation) -> Term {
    let width = o.zext(o.extract(o.b, 16, 7), o.width(o.a));
    hardware::bit_field(
        o,
        o.is_signed(),
        o.a,
        super::logic::amount(o, o.a, o.b),
        width,
    )
}

#[rustfmt::skip]
fn halves(t: &mut Table) {
    let pack: Meaning = |o| {
        let half = |source, high: u8| o.extract(source, 16 * u32::from(high), 16);
        o.concat(half(o.b, o.row.variant & 1), half(o.a, o.row.variant >> 1))
    };
    for (name, variant) in ["ll", "lh", "hl", "hh"].into_iter().zip(0..) {
        t.alu(format!("s_pack_{name}_b32_b16"), since(if name == "hl" { GFX11 } else { GFX9 }), B32, &[B32; 2], pack).variant(variant);
    }
}
