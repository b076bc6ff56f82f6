//! Branches, EXEC, loops, endings and spill slots.

use super::harness::{DEFAULT, GARBAGE, check, run, try_run};
use crate::amdgpu::Ending;

#[test]
fn divergent_arms_join_with_exec_restored() {
    let code = "v_cmp_gt_f32 vcc, 0, v0
                s_and_saveexec_b64 s[4:5], vcc
                s_xor_b64 s[4:5], exec, s[4:5]
                s_cbranch_execz .Lelse
                v_mov_b32 v1, 1
                .Lelse:
                s_andn2_saveexec_b64 s[4:5], s[4:5]
                v_mov_b32 v1, 2
                s_or_b64 exec, exec, s[4:5]
                v_add_u32 v1, 16, v1
                s_setpc_b64 s[30:31]";
    let run = run("gfx900", DEFAULT, code);
    assert_eq!(run.value(run.register("v1"), &[("v0", 0xbf80_0000)]), 17);
    assert_eq!(run.value(run.register("v1"), &[("v0", 0)]), 18);
    assert_eq!(run.g.value(run.exit.active), Some(1));
    assert!(run.never_blocks_proof());
    assert_eq!(run.exit.ending, Ending::Return(run.register("s30:s31")));
    let guard = |line| {
        run.exit
            .trace
            .iter()
            .find(|step| step.line == line)
            .unwrap()
            .guard
    };
    assert_eq!(run.value(guard(5), &[("v0", 0)]), 0);
    assert_eq!(run.value(guard(8), &[("v0", 0)]), 1);
    assert_eq!(run.g.value(guard(10)), Some(1));
}

#[test]
fn uniform_branches_and_cmpx() {
    check(
        "on gfx1100 3f0
        s_cmp_eq_u32 s0, 0 | s_cbranch_scc1 .La | v_mov_b32 v0, 1 | .La: with s0=0 gives v0=deadbeef
        s_cmp_eq_u32 s0, 0 | s_cbranch_scc0 .La | v_mov_b32 v0, 1 | s_endpgm | .La: | v_mov_b32 v0, 2 | s_endpgm with s0=3 gives v0=2
        s_and_b32 vcc_lo, exec_lo, s0 | s_cbranch_vccnz .La | v_mov_b32 v0, 1 | .La: with s0=2 gives v0=1
        s_cbranch_scc1 .La | s_denorm_mode 0 | .La: | v_add_f32 v0, 1, 1 with scc=0 gives v0=0
        s_cbranch_scc1 .La | s_denorm_mode 0 | .La: | v_add_f32 v0, 1, 1 with scc=1 gives v0=2
        v_cmpx_eq_u32 5, v0 | v_mov_b32 v1, 1 | s_mov_b32 s0, 1 with v0=4 gives v1=deadbeef s0=1
        on gfx900 3f0
        v_cmpx_eq_u32 vcc, 5, v0 | v_mov_b32 v1, 1 with v0=5 gives v1=1 vcc_lo=1",
    );
}

#[test]
fn a_loop_is_unrolled_up_to_a_bound() {
    let code = "s_mov_b32 s0, 0
                v_mov_b32 v1, 0
                .Lloop:
                v_add_nc_u32 v1, 2, v1
                v_add_nc_u32 v0, -1, v0
                v_cmp_eq_u32 vcc_lo, 0, v0
                s_or_b32 s0, vcc_lo, s0
                s_andn2_b32 exec_lo, exec_lo, s0
                s_cbranch_execnz .Lloop
                s_or_b32 exec_lo, exec_lo, s0";
    let run = run("gfx1030", DEFAULT, code);
    for trips in [1, 2, 50, 100] {
        let inputs = [("v0", trips)];
        assert_eq!(run.value(run.unroll_limit(), &inputs), 0);
        assert_eq!(run.value(run.register("v1"), &inputs), 2 * trips);
        assert_eq!(run.value(run.exit.active, &inputs), 1);
    }
    assert_eq!(run.value(run.unroll_limit(), &[("v0", 500)]), 1);
}

#[test]
fn a_constant_loop_runs_much_longer_but_not_for_ever() {
    let code = "s_mov_b32 s0, 0 | .La: | s_add_i32 s0, s0, 1 | s_cmpk_lt_u32 s0, 5000 | s_cbranch_scc1 .La";
    let counted = run("gfx900", DEFAULT, code);
    assert_eq!(counted.g.value(counted.register("s0")), Some(5000));
    assert_eq!(counted.g.value(counted.unroll_limit()), Some(0));
    let endless = run("gfx900", DEFAULT, ".La: | s_branch .La");
    assert_eq!(endless.g.value(endless.unroll_limit()), Some(1));
}

#[test]
fn a_path_that_ends_in_another_way_blocks_a_proof() {
    let code = "s_cbranch_scc1 .La | s_endpgm | .La: | s_setpc_b64 s[30:31]";
    let run = run("gfx900", DEFAULT, code);
    assert!(matches!(run.exit.ending, Ending::Return(_)));
    assert_eq!(run.proof_blockers(&[("scc", 0)]).len(), 1);
    assert_eq!(run.proof_blockers(&[("scc", 1)]).len(), 0);
}

#[test]
fn spill_slots_survive_the_stack_only_with_their_lanes_enabled() {
    let code = |exec| {
        format!(
            "v_writelane_b32 v9, s4, 0 | v_writelane_b32 v9, s5, 1
             s_mov_b64 exec, {exec} | buffer_store_dword v9, off, s[0:3], 0 offset:4
             s_mov_b64 exec, -1 | v_mov_b32 v9, 0
             buffer_load_dword v9, off, s[0:3], 0 offset:4 | s_waitcnt vmcnt(0)
             s_mov_b64 exec, 1 | v_readlane_b32 s6, v9, 1 | v_readfirstlane_b32 s7, v9"
        )
    };
    let run = run("gfx900", DEFAULT, &code(-1));
    assert_eq!(run.register("s6:s7"), run.register("s5:s4"));
    let lost = try_run("gfx900", DEFAULT, &code(1)).unwrap();
    assert_ne!(lost.register("s6"), lost.register("s5"));
    assert_eq!(lost.register("s7"), lost.register("s4"));
}

#[test]
fn a_store_that_may_overlap_a_spill_slot_is_seen() {
    let reload = "scratch_load_b32 v9, off, s32 | s_waitcnt 0 | v_readlane_b32 s6, v9, 0";
    check(&format!(
        "on gfx1100 3f0
        v_writelane_b32 v9, 5, 0 | scratch_store_b32 off, v9, s32 | scratch_store_b8 off, v1, s32 offset:3 | {reload} gives s6=ef000005
        v_writelane_b32 v9, 5, 0 | scratch_store_b32 off, v9, s32 | scratch_store_b32 v0, v1, off | {reload} with v0=8 s32=8 gives s6=deadbeef"
    ));
}

#[test]
fn inline_assembly_reads_and_writes_under_exec() {
    let code = "v_mov_b32 v0, 7 | v_cmpx_eq_u32 0, v2 | ;;#ASMSTART | ; copy | ;;#ASMEND";
    let run = run("gfx1030", DEFAULT, code);
    assert_eq!(run.value(run.register("v1"), &[("v2", 0)]), 7);
    assert_eq!(run.value(run.register("v1"), &[("v2", 1)]), GARBAGE);
}
