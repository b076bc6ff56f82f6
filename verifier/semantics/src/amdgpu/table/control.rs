//! Branches, calls, waits, barriers, caches, indexing, MODE, and the instructions that change no value.
//!
//! These rows only name an action, which the emulator carries out. An instruction is ignored only
//! if it is listed here.

use super::builder::Table;
use super::chips::*;
use crate::amdgpu::row::{Action, Cache, Condition, Relative, Wait};
use crate::event::{Level, Phase};

/// From gfx12, the chips with counters for images and exports.
const WITH_GRAPHICS: Chips = GFX12.without(GFX1250);

/// The instructions that are ignored, with all their operands and modifiers.
#[rustfmt::skip]
const NO_EFFECT: &[(&str, Chips)] = &[
    // These change only when instructions are fetched and issued.
    ("s_nop", ALL), ("v_nop", ALL), ("s_sleep", ALL), ("s_setprio", ALL),
    ("s_clause", since(GFX10)), ("s_delay_alu", since(GFX11)),
    ("s_inst_prefetch", between(GFX10, GFX11)), ("s_set_inst_prefetch_distance", GFX11),
    ("s_waitcnt_depctr", since(GFX10)), ("s_wait_alu", GFX12),
    ("global_prefetch_b8", GFX1250), ("flat_prefetch_b8", GFX1250),
    // This keeps an address intact for the replay after a page fault, which is not checked.
    ("s_wait_xcnt", SINCE_1250),
    // These wait for refused instructions.
    ("s_waitcnt_expcnt", between(GFX10, GFX11)),
    ("s_wait_expcnt", WITH_GRAPHICS), ("s_wait_bvhcnt", WITH_GRAPHICS),
    // No proof relies on the scalar cache being fresh.
    ("s_dcache_inv", ALL),
];

#[rustfmt::skip]
pub(super) fn rows(t: &mut Table) {
    t.row("s_branch", ALL, Action::Branch(Condition::Always));
    for (zero, scc, mask) in [(true, "0", "z"), (false, "1", "nz")] {
        t.row(format!("s_cbranch_scc{scc}"), ALL, Action::Branch(Condition::Scc { zero }));
        t.row(format!("s_cbranch_vcc{mask}"), ALL, Action::Branch(Condition::Vcc { zero }));
        t.row(format!("s_cbranch_exec{mask}"), ALL, Action::Branch(Condition::Exec { zero }));
    }
    t.row("s_setpc_b64", ALL, Action::Return).also("s_set_pc_i64", SINCE_1250);
    t.row("s_swappc_b64", ALL, Action::Call).also("s_swap_pc_i64", SINCE_1250);
    t.row("s_getpc_b64", ALL, Action::GetAddress).also("s_get_pc_i64", SINCE_1250).source("only before a relocation");
    t.row("s_endpgm", ALL, Action::EndProgram);
    t.row("s_sendmsg", ALL, Action::Message).source("only MSG_DEALLOC_VGPRS, after which no VGPR may be used");

    t.row("s_waitcnt", ALL.without(GFX1250), Action::Wait(Wait::Each));
    t.row("s_waitcnt_vmcnt", between(GFX10, GFX11), Action::Wait(Wait::Vector)).also("s_wait_loadcnt", GFX12);
    t.row("s_waitcnt_lgkmcnt", between(GFX10, GFX11), Action::Wait(Wait::ScalarAndShared));
    t.row("s_wait_kmcnt", GFX12, Action::Wait(Wait::Scalar));
    t.row("s_wait_dscnt", GFX12, Action::Wait(Wait::Shared));
    t.row("s_waitcnt_vscnt", between(GFX10, GFX11), Action::Wait(Wait::Store)).also("s_wait_storecnt", GFX12);
    t.row("s_wait_storecnt_dscnt", GFX12, Action::Wait(Wait::StoreAndShared));
    t.row("s_wait_loadcnt_dscnt", GFX12, Action::Wait(Wait::VectorAndShared));
    t.row("s_wait_asynccnt", GFX1250, Action::Wait(Wait::Async));
    t.row("s_wait_samplecnt", WITH_GRAPHICS, Action::Wait(Wait::Sample));
    t.row("s_wait_idle", since(GFX10), Action::Wait(Wait::Idle));

    t.row("s_barrier", until(GFX11), Action::Barrier(&[Phase::Signal, Phase::Wait]));
    t.row("s_barrier_signal", GFX12, Action::Barrier(&[Phase::Signal]));
    t.row("s_barrier_wait", GFX12, Action::Barrier(&[Phase::Wait]));
    let invalidate = |first, last| Action::Cache(Cache::Invalidate(first, last));
    // On gfx90a, L2 may hold what the rest of the system has written since.
    t.row("buffer_wbinvl1", until(GFX908), invalidate(Level::Thread, Level::System)).also("buffer_wbinvl1_vol", between(GFX7, GFX908));
    t.row("buffer_wbinvl1", GFX90A, invalidate(Level::Thread, Level::Agent)).also("buffer_wbinvl1_vol", GFX90A);
    t.row("buffer_invl2", GFX90A, invalidate(Level::System, Level::System));
    t.row("buffer_gl0_inv", between(GFX10, GFX11), invalidate(Level::Thread, Level::Group));
    t.row("buffer_gl1_inv", between(GFX10, GFX11), invalidate(Level::Agent, Level::System));
    t.row("buffer_inv", between(GFX942, GFX950), Action::Cache(Cache::InvalidateByScope)).also("global_inv", GFX12);
    t.row("buffer_wbl2", CDNA2, Action::Cache(Cache::WriteBack)).also("global_wb", GFX12);

    let indexed = |source, destination, dwords| Action::Relative(Relative::Move { source, destination, dwords });
    for (name, source, destination) in [("s", true, false), ("d", false, true), ("sd", true, true)] {
        t.row(format!("v_movrel{name}_b32"), until(GFX8) | since(GFX10), indexed(source, destination, 1));
        for dwords in [1, 2] {
            t.row(format!("s_movrel{name}_b{}", 32 * dwords), ALL.when(source != destination), indexed(source, destination, dwords));
        }
    }
    t.row("s_set_gpr_idx_on", GFX8 | GFX9, Action::Relative(Relative::On));
    t.row("s_set_gpr_idx_off", GFX8 | GFX9, Action::Relative(Relative::Off));

    t.row("s_round_mode", since(GFX10), Action::SetModeField { low: 0 });
    t.row("s_denorm_mode", since(GFX10), Action::SetModeField { low: 4 });
    t.row("s_set_vgpr_msb", GFX1250, Action::SetBanks);
    t.row("s_setreg_b32", ALL, Action::SetHardwareRegister).also("s_setreg_imm32_b32", ALL);
    t.row("s_getreg_b32", ALL, Action::GetHardwareRegister);

    for &(name, chips) in NO_EFFECT {
        t.row(name, chips, Action::Nothing).source("no effect on values");
    }
}
