//! Atomics. gfx11 renamed those of global memory, and gfx12 the float minimum and maximum.

use negzero_ir::AtomicOp::{self, *};
use negzero_term::Format;

use super::builder::Table;
use super::chips::*;
use crate::amdgpu::row::{Action, Atomic, Family, Update};

/// Each operation's name in global memory before gfx11, its name from then on and in LDS, and the
/// letter of its type.
#[rustfmt::skip]
pub(super) const INTEGER: [(&str, &str, char, AtomicOp); 11] = [
    ("add", "add", 'u', Add), ("sub", "sub", 'u', Sub),
    ("smin", "min", 'i', Min), ("umin", "min", 'u', UMin), ("smax", "max", 'i', Max), ("umax", "max", 'u', UMax),
    ("and", "and", 'b', And), ("or", "or", 'b', Or), ("xor", "xor", 'b', Xor),
    ("inc", "inc", 'u', UIncWrap), ("dec", "dec", 'u', UDecWrap),
];

pub(super) fn atomic(family: Family, update: Update, bits: u32, format: Option<Format>) -> Atomic {
    Atomic {
        family,
        update,
        size: bits / 8,
        format,
        returns: None,
        stride: None,
    }
}

pub(super) fn rows(t: &mut Table) {
    local(t);
    vector(t, "flat", Family::Flat, since(GFX7));
    vector(t, "global", Family::Global, since(GFX9));
    vector(t, "buffer", Family::Buffer, ALL);
}

#[rustfmt::skip]
fn local(t: &mut Table) {
    let mut both = |name: &str, ty: &str, chips, update, bits, format| {
        for (infix, returns) in [("", false), ("_rtn", true)] {
            let row = Atomic { returns: Some(returns), ..atomic(Family::Local, update, bits, format) };
            t.row(format!("ds_{name}{infix}_{ty}"), chips, Action::Atomic(row));
        }
    };
    for (bits, format) in [(32, Format::F32), (64, Format::F64)] {
        for (_, name, letter, op) in INTEGER {
            both(name, &format!("{letter}{bits}"), ALL, Update::Plain(op), bits, None);
        }
        both("rsub", &format!("u{bits}"), ALL, Update::ReverseSub, bits, None);
        both("cmpst", &format!("b{bits}"), until(GFX10), Update::Swap { is_expected_first: true }, bits, None);
        both("cmpstore", &format!("b{bits}"), since(GFX11), Update::Swap { is_expected_first: false }, bits, None);
        for (name, op) in [("min", FMin), ("max", FMax)] {
            both(name, format.name(), ALL, Update::Plain(op), bits, Some(format));
            both(&format!("{name}_num"), format.name(), GFX12, Update::Plain(op), bits, Some(format));
        }
    }
    both("cond_sub", "u32", GFX12, Update::Plain(USubCond), 32, None);
    both("sub_clamp", "u32", GFX12, Update::Plain(USubSat), 32, None);
    both("add", "f32", since(GFX8), Update::Plain(FAdd), 32, Some(Format::F32));
    both("add", "f64", CDNA2 | GFX1250, Update::Plain(FAdd), 64, Some(Format::F64));
    both("pk_add", "f16", CDNA3 | GFX12, Update::Plain(FAdd), 32, Some(Format::F16));
    both("pk_add", "bf16", CDNA3 | GFX12, Update::Plain(FAdd), 32, Some(Format::BF16));
    for bits in [32, 64] {
        for (before, after, stride) in [("", "", None), ("2", "_2addr", Some(1)), ("2st64", "_2addr_stride64", Some(64))] {
            let row = Atomic { returns: Some(true), stride, ..atomic(Family::Local, Update::Plain(Xchg), bits, None) };
            t.row(format!("ds_wrxchg{before}_rtn_b{bits}"), ALL, Action::Atomic(row)).also(format!("ds_storexchg{after}_rtn_b{bits}"), since(GFX11));
        }
    }
}

#[rustfmt::skip]
fn vector(t: &mut Table, prefix: &str, family: Family, chips: Chips) {
    let name = |rest: &str| format!("{prefix}_atomic_{rest}");
    let action = |update, bits, format| Action::Atomic(atomic(family, update, bits, format));
    let is_flat = family == Family::Flat;
    let swaps = [("swap", "swap", 'b', Update::Plain(Xchg)), ("cmpswap", "cmpswap", 'b', Update::Swap { is_expected_first: false })];
    for (old, new, letter, update) in INTEGER.map(|(old, new, letter, op)| (old, new, letter, Update::Plain(op))).into_iter().chain(swaps) {
        for (bits, suffix) in [(32, ""), (64, "_x2")] {
            t.row(name(&format!("{old}{suffix}")), chips, action(update, bits, None)).also(name(&format!("{new}_{letter}{bits}")), since(GFX11));
        }
    }
    t.row(name("cond_sub_u32"), GFX12, action(Update::Plain(USubCond), 32, None));
    t.row(name("sub_clamp_u32"), GFX12, action(Update::Plain(USubSat), 32, None))
        .also(name("csub"), since(GFX10_3).when(!is_flat)).also(name("csub_u32"), since(GFX11).when(!is_flat) | GFX12);
    let with_old_floats = chips & (until(GFX7) | GFX10);
    for (stem, op) in [("min", FMin), ("max", FMax)] {
        t.row(name(&format!("f{stem}")), with_old_floats | since(GFX11), action(Update::Plain(op), 32, Some(Format::F32)))
            .also(name(&format!("{stem}_f32")), since(GFX11)).also(name(&format!("{stem}_num_f32")), GFX12);
        t.row(name(&format!("f{stem}_x2")), with_old_floats, action(Update::Plain(op), 64, Some(Format::F64)))
            .also(name(&format!("{stem}_f64")), CDNA2 | GFX1250).also(name(&format!("{stem}_num_f64")), GFX1250);
    }
    let with_sums = if is_flat { CDNA3 } else { between(GFX908, GFX950) };
    t.row(name("add_f32"), with_sums | since(GFX11), action(Update::Plain(FAdd), 32, Some(Format::F32)))
        .disputed(CDNA3 | GFX11, "whether it flushes denormals");
    t.row(name("add_f64"), CDNA2 | GFX1250, action(Update::Plain(FAdd), 64, Some(Format::F64)));
    t.row(name("pk_add_f16"), with_sums | GFX12, action(Update::Plain(FAdd), 32, Some(Format::F16)));
    let with_bfloats = if family == Family::Buffer { GFX950 } else { CDNA3 };
    t.row(name("pk_add_bf16"), with_bfloats | GFX12, action(Update::Plain(FAdd), 32, Some(Format::BF16)));
}
