//! The instructions that read or write other lanes, or count them. DPP is a modifier of ALU rows.

use super::builder::Table;
use super::chips::*;
use crate::amdgpu::row::{Across, Action, B32};
use crate::hardware::lower_lanes;

#[rustfmt::skip]
pub(super) fn rows(t: &mut Table) {
    let mut across = |name: &str, chips, across| { t.row(name, chips, Action::Across(across)); };
    across("v_readfirstlane_b32", ALL, Across::ReadFirst);
    across("v_readlane_b32", ALL, Across::Read);
    across("v_writelane_b32", ALL, Across::Write);
    for (stem, crosses) in [("v_permlane16", false), ("v_permlanex16", true)] {
        across(&format!("{stem}_b32"), since(GFX10), Across::Permlane16 { crosses, is_variable: false });
        across(&format!("{stem}_var_b32"), GFX12, Across::Permlane16 { crosses, is_variable: true });
    }
    across("v_permlane64_b32", since(GFX11), Across::Permlane64);
    across("v_permlane16_swap_b32", GFX950 | SINCE_1250, Across::Swap { lanes: 16 });
    across("v_permlane32_swap_b32", GFX950, Across::Swap { lanes: 32 });
    across("ds_swizzle_b32", ALL, Across::Swizzle);
    across("ds_permute_b32", since(GFX8), Across::Push);
    across("ds_bpermute_b32", since(GFX8), Across::Pull { fetch_inactive: false });
    across("ds_bpermute_fi_b32", GFX12, Across::Pull { fetch_inactive: true });

    t.alu("v_mbcnt_lo_u32_b32", ALL, B32, &[B32; 2], |o| lower_lanes(o, o.machine.wave, false, o.a, o.b));
    t.alu("v_mbcnt_hi_u32_b32", ALL, B32, &[B32; 2], |o| lower_lanes(o, o.machine.wave, true, o.a, o.b));
}
