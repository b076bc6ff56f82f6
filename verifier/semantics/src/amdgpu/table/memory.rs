//! Loads and stores.
//!
//! A row gives only the family, the size and the part of the register. The rows are generated from
//! lists of names, since gfx11 renamed them all.

use super::builder::Table;
use super::chips::*;
use crate::amdgpu::row::{Action, Family, Lanes, Transfer};

/// The end of each name before gfx11 and from then on, the size, and the part of the register.
#[rustfmt::skip]
const VECTOR_SHAPES: [(&str, &str, u32, Lanes); 22] = [
    ("load_ubyte", "load_u8", 1, Lanes::Whole),
    ("load_sbyte", "load_i8", 1, Lanes::Whole),
    ("load_ushort", "load_u16", 2, Lanes::Whole),
    ("load_sshort", "load_i16", 2, Lanes::Whole),
    ("load_dword", "load_b32", 4, Lanes::Whole),
    ("load_dwordx2", "load_b64", 8, Lanes::Whole),
    ("load_dwordx3", "load_b96", 12, Lanes::Whole),
    ("load_dwordx4", "load_b128", 16, Lanes::Whole),
    ("load_ubyte_d16", "load_d16_u8", 1, Lanes::LowHalf),
    ("load_sbyte_d16", "load_d16_i8", 1, Lanes::LowHalf),
    ("load_short_d16", "load_d16_b16", 2, Lanes::LowHalf),
    ("load_ubyte_d16_hi", "load_d16_hi_u8", 1, Lanes::HighHalf),
    ("load_sbyte_d16_hi", "load_d16_hi_i8", 1, Lanes::HighHalf),
    ("load_short_d16_hi", "load_d16_hi_b16", 2, Lanes::HighHalf),
    ("store_byte", "store_b8", 1, Lanes::Whole),
    ("store_short", "store_b16", 2, Lanes::Whole),
    ("store_dword", "store_b32", 4, Lanes::Whole),
    ("store_dwordx2", "store_b64", 8, Lanes::Whole),
    ("store_dwordx3", "store_b96", 12, Lanes::Whole),
    ("store_dwordx4", "store_b128", 16, Lanes::Whole),
    ("store_byte_d16_hi", "store_d16_hi_b8", 1, Lanes::HighHalf),
    ("store_short_d16_hi", "store_d16_hi_b16", 2, Lanes::HighHalf),
];

/// The end of each name of an access to LDS, which starts with `read` or `write` before gfx11.
#[rustfmt::skip]
const LOCAL_SHAPES: [(&str, &str, u32, Lanes, Chips); 22] = [
    ("load", "u8", 1, Lanes::Whole, ALL), ("load", "i8", 1, Lanes::Whole, ALL),
    ("load", "u16", 2, Lanes::Whole, ALL), ("load", "i16", 2, Lanes::Whole, ALL),
    ("load", "b32", 4, Lanes::Whole, ALL), ("load", "b64", 8, Lanes::Whole, ALL),
    ("load", "b96", 12, Lanes::Whole, since(GFX7)), ("load", "b128", 16, Lanes::Whole, since(GFX7)),
    ("load", "u8_d16", 1, Lanes::LowHalf, since(GFX9)), ("load", "u8_d16_hi", 1, Lanes::HighHalf, since(GFX9)),
    ("load", "i8_d16", 1, Lanes::LowHalf, since(GFX9)), ("load", "i8_d16_hi", 1, Lanes::HighHalf, since(GFX9)),
    ("load", "u16_d16", 2, Lanes::LowHalf, since(GFX9)), ("load", "u16_d16_hi", 2, Lanes::HighHalf, since(GFX9)),
    ("store", "b8", 1, Lanes::Whole, ALL), ("store", "b16", 2, Lanes::Whole, ALL),
    ("store", "b32", 4, Lanes::Whole, ALL), ("store", "b64", 8, Lanes::Whole, ALL),
    ("store", "b96", 12, Lanes::Whole, since(GFX7)), ("store", "b128", 16, Lanes::Whole, since(GFX7)),
    ("store", "b8_d16_hi", 1, Lanes::HighHalf, since(GFX9)), ("store", "b16_d16_hi", 2, Lanes::HighHalf, since(GFX9)),
];

#[rustfmt::skip]
fn local_rows(t: &mut Table) {
    for (verb, shape, size, lanes, chips) in LOCAL_SHAPES {
        let (stores, old) = (verb == "store", if verb == "store" { "write" } else { "read" });
        let transfer = Transfer { family: Family::Local, stores, size, signed: shape.starts_with('i'), lanes, stride: None };
        t.row(format!("ds_{old}_{shape}"), chips, Action::Transfer(transfer)).also(format!("ds_{verb}_{shape}"), since(GFX11));
        for (before, after, stride) in [("2", "2addr", 1), ("2st64", "2addr_stride64", 64)].into_iter().filter(|_| matches!(size, 4 | 8)) {
            t.row(format!("ds_{old}{before}_{shape}"), ALL, Action::Transfer(Transfer { stride: Some(stride), ..transfer }))
                .also(format!("ds_{verb}_{after}_{shape}"), since(GFX11));
        }
    }
}

#[rustfmt::skip]
pub(super) fn rows(t: &mut Table) {
    local_rows(t);
    let load = |family, size, signed| Transfer { family, stores: false, size, signed, lanes: Lanes::Whole, stride: None };
    t.row("ds_read_b64_tr_b16", GFX950, Action::Transposing(load(Family::Local, 8, false), 16));
    t.row("ds_load_tr16_b128", GFX1250, Action::Transposing(load(Family::Local, 16, false), 8));
    for (name, size) in [("ubyte", 1), ("ushort", 2), ("dword", 4), ("dwordx3", 12), ("dwordx4", 16)] {
        t.row(format!("global_load_lds_{name}"), if size > 4 { GFX950 } else { CDNA3 }, Action::ToLocal(load(Family::Global, size, false)));
    }
    for size in [1, 4, 8, 16] {
        t.row(format!("global_load_async_to_lds_b{}", 8 * size), GFX1250, Action::ToLocal(load(Family::Global, size, false)));
    }
    let families = [
        ("flat", Family::Flat, since(GFX7)),
        ("global", Family::Global, since(GFX9)),
        ("scratch", Family::Scratch, since(GFX9)),
        ("buffer", Family::Buffer, ALL),
    ];
    for (prefix, family, chips) in families {
        for (old, new, size, lanes) in VECTOR_SHAPES {
            let chips = if lanes == Lanes::Whole { chips } else { since(GFX9) };
            let transfer = Transfer { family, stores: old.starts_with("store"), size, signed: new.contains("_i"), lanes, stride: None };
            t.row(format!("{prefix}_{old}"), chips, Action::Transfer(transfer)).also(format!("{prefix}_{new}"), since(GFX11));
        }
    }
    let scalar = |size, signed| Action::Transfer(Transfer { family: Family::Scalar, stores: false, size, signed, lanes: Lanes::Whole, stride: None });
    for (old, size) in [("", 4), ("x2", 8), ("x4", 16), ("x8", 32), ("x16", 64)] {
        t.row(format!("s_load_dword{old}"), ALL, scalar(size, false)).also(format!("s_load_b{}", 8 * size), since(GFX11));
    }
    for (name, size) in [("u8", 1), ("i8", 1), ("u16", 2), ("i16", 2), ("b96", 12)] {
        t.row(format!("s_load_{name}"), GFX12, scalar(size, name.starts_with('i')));
    }
}
