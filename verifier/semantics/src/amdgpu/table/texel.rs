//! Images, and buffers that convert by a format.

use negzero_ir::AtomicOp::{FAdd, FMax, FMin, Xchg};
use negzero_term::Format;

use super::atomic::{INTEGER, atomic};
use super::builder::Table;
use super::chips::*;
use crate::amdgpu::row::{Action, Family, TexelAccess, Update};

pub(super) fn rows(t: &mut Table) {
    buffers(t);
    images(t);
    atomics(t);
}

#[rustfmt::skip]
fn buffers(t: &mut Table) {
    let chips = until(GFX12_0) | GFX13;
    for (prefix, is_typed) in [("buffer", false), ("tbuffer", true)] {
        for (verb, stores) in [("load", false), ("store", true)] {
            for count in 1..=4 {
                let action = |is_d16| Action::Texel(TexelAccess::Buffer { is_typed, stores, count, is_d16 });
                let names = &"xyzw"[..count as usize];
                t.row(format!("{prefix}_{verb}_format_{names}"), chips, action(false));
                t.row(format!("{prefix}_{verb}_format_d16_{names}"), chips & since(GFX8), action(true))
                    .also(format!("{prefix}_{verb}_d16_format_{names}"), chips & since(GFX11));
            }
        }
    }
}

#[rustfmt::skip]
fn images(t: &mut Table) {
    let image = |stores| Action::Texel(TexelAccess::Image { stores });
    for name in ["load", "load_mip", "store", "store_mip", "get_resinfo"] {
        t.row(format!("image_{name}"), WITH_IMAGES, image(name.starts_with("store")));
    }
    t.row("image_get_lod", WITH_SAMPLERS, image(false));
    let levels = ["", "_cl", "_l", "_lz", "_b", "_b_cl", "_d", "_d_cl", "_cd", "_cd_cl"];
    for (level, compares, offsets) in levels.into_iter().flat_map(|it| ["", "_c"].map(|c| ["", "_o"].map(|o| (it, c, o)))).flatten() {
        let (name, has_gradients) = (format!("{compares}{level}{offsets}"), level.contains('d'));
        let chips = match level {
            _ if name.is_empty() => WITH_IMAGES,
            "_cd" | "_cd_cl" => WITH_SAMPLERS & until(GFX10),
            _ => WITH_SAMPLERS,
        };
        t.row(format!("image_sample{name}"), chips, image(false));
        if has_gradients {
            t.row(format!("image_sample{name}_g16"), chips & since(GFX10), image(false));
        } else {
            let is_dropped = !offsets.is_empty() && !["_o", "_lz_o", "_c_lz_o"].contains(&&*name);
            t.row(format!("image_gather4{name}"), if is_dropped { WITH_SAMPLERS & until(GFX10) } else { WITH_SAMPLERS }, image(false));
        }
    }
}

#[rustfmt::skip]
fn atomics(t: &mut Table) {
    let action = |update, format| Action::Texel(TexelAccess::ImageAtomic(atomic(Family::Buffer, update, 32, format)));
    let latest = WITH_IMAGES & GFX12;
    t.row("image_atomic_swap", WITH_IMAGES, action(Update::Plain(Xchg), None));
    t.row("image_atomic_cmpswap", WITH_IMAGES, action(Update::Swap { is_expected_first: false }, None));
    for (old, new, letter, op) in INTEGER {
        let row = t.row(format!("image_atomic_{old}"), WITH_IMAGES, action(Update::Plain(op), None));
        if letter != 'b' {
            row.also(format!("image_atomic_{new}_{}", if letter == 'i' { "int" } else { "uint" }), latest);
        }
    }
    for (stem, op) in [("min", FMin), ("max", FMax)] {
        t.row(format!("image_atomic_f{stem}"), until(GFX7) | GFX10 | latest, action(Update::Plain(op), Some(Format::F32)))
            .also(format!("image_atomic_{stem}_flt"), latest);
    }
    t.row("image_atomic_add_flt", latest, action(Update::Plain(FAdd), Some(Format::F32)));
}
