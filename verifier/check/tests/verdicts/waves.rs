//! Code whose rightness depends on other lanes: each case right, and then broken in a small way.

use negzero_check::Verdict::{Miscompile, Proved, Tested};

use negzero_check::{Input, LitTest, Settings};

use super::expect_on;

const INTEGERS: &str = "i32 @f(i32 %a, i32 %b)";

#[test]
fn the_first_lane_stands_for_the_others_only_where_the_ir_says_so() {
    let code = "v_readfirstlane_b32 s4, v0;; v_mov_b32 v0, s4";
    let first = "%r = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %a);; ret i32 %r";
    expect_on("gfx900", Proved, INTEGERS, first, code);
    expect_on("gfx900", Miscompile, INTEGERS, first, "s_nop 0");
    let record = expect_on("gfx900", Miscompile, INTEGERS, "ret i32 %a", code);
    let json = serde_json::to_value(&record).unwrap();
    let wave = &json["counterexample"]["workitem"];
    let exec = u64::from_str_radix(&wave["exec"].as_str().unwrap()[2..], 16).unwrap();
    assert_eq!(exec.count_ones(), 2, "{wave}");
    assert!(wave["lane"].is_string());
}

#[test]
fn the_first_lane_does_not_stand_for_another_under_a_rare_condition() {
    let signature = "float @f(float %x, float %y, float %z, i32 %n)";
    let ir = "entry:;; %same = fcmp oeq float %y, %z;; br i1 %same, label %then, label %end;; \
        then:;; %nan = fcmp uno float %x, 1.0;; %s = select i1 %nan, float %x, float %y;; \
        %never = icmp slt i32 %n, %n;; br i1 %never, label %vote, label %join;; \
        vote:;; %b = call i32 @llvm.amdgcn.ballot.i32(i1 %nan);; \
        %v = uitofp i32 %b to float;; br label %join;; \
        join:;; %j = phi float [%v, %vote], [%s, %then];; br label %end;; \
        end:;; %r = phi float [%j, %join], [%x, %entry];; ret float %r";
    let code = |source: &str| {
        format!(
            "s_mov_b32 s0, exec_lo;; v_cmpx_eq_f32 v1, v2;; v_cmp_u_f32 vcc_lo, v0, v0;; \
             v_readfirstlane_b32 s4, v1;; v_cndmask_b32 v0, {source}, v0, vcc_lo;; \
             s_or_b32 exec_lo, exec_lo, s0"
        )
    };
    expect_on("gfx1100", Proved, signature, ir, &code("v1"));
    expect_on("gfx1100", Miscompile, signature, ir, &code("s4"));
}

#[test]
fn a_quad_that_a_mask_leaves_out_is_found_among_the_choices_of_undef() {
    let ir = "%i = bitcast half %a to i16;; %w = sext i16 %i to i32;; \
        %m = call i32 @llvm.amdgcn.update.dpp.i32(i32 undef, i32 %w, i32 321, i32 15, i32 3, i1 true);; \
        %t = trunc i32 %m to i16;; %h = bitcast i16 %t to half;; \
        %r = call half @llvm.maximum.f16(half undef, half %h);; ret half %r";
    let code = "v_bfe_i32 v0, v0, 0, 16;; \
        v_mov_b32_dpp v0, v0 row_half_mirror row_mask:0xf bank_mask:0x1 bound_ctrl:1";
    expect_on("gfx1200", Miscompile, "half @f(half %a)", ir, code);
}

#[test]
fn each_lane_gets_a_private_pointer_of_its_own() {
    let (signature, ir) = (
        "i32 @f(ptr addrspace(5) %p)",
        "%r = load i32, ptr addrspace(5) %p;; ret i32 %r",
    );
    let code = "v_readfirstlane_b32 s4, v0;; scratch_load_b32 v0, off, s4;; s_waitcnt vmcnt(0)";
    expect_on("gfx1100", Miscompile, signature, ir, code);
}

#[test]
fn a_divergent_branch_needs_its_exec_mask() {
    let ir = "entry:;; %c = icmp eq i32 %b, 0;; br i1 %c, label %then, label %end;; \
              then:;; %n = add i32 %a, 1;; br label %end;; \
              end:;; %r = phi i32 [%n, %then], [%a, %entry];; ret i32 %r";
    let masked = "v_cmp_eq_u32 vcc, 0, v1;; s_and_saveexec_b64 s[4:5], vcc;; \
                  v_add_u32 v0, 1, v0;; s_or_b64 exec, exec, s[4:5]";
    expect_on("gfx900", Proved, INTEGERS, ir, masked);
    let uniform = "v_cmp_eq_u32 vcc, 0, v1;; s_cbranch_vccz .Lend;; v_add_u32 v0, 1, v0;; .Lend:";
    expect_on("gfx900", Miscompile, INTEGERS, ir, uniform);
}

#[test]
fn a_ballot_counts_only_active_lanes() {
    let ir = "%r = call i32 @llvm.amdgcn.ballot.i32(i1 true);; ret i32 %r";
    expect_on("gfx1100", Proved, INTEGERS, ir, "v_mov_b32 v0, exec_lo");
    expect_on("gfx1100", Miscompile, INTEGERS, ir, "v_mov_b32 v0, -1");
    expect_on("gfx1100", Miscompile, INTEGERS, ir, "v_mov_b32 v0, 1");
}

#[test]
fn dpp_permutes_the_minuend() {
    let ir = "%m = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %a, i32 273, i32 15, i32 15, i1 true);; \
              %r = sub i32 %m, %b;; ret i32 %r";
    let code = |operation: &str, shift: u32| {
        format!("{operation} row_shr:{shift} row_mask:0xf bank_mask:0xf bound_ctrl:1")
    };
    let right = "v_sub_nc_u32_dpp v0, v0, v1";
    expect_on("gfx1100", Proved, INTEGERS, ir, &code(right, 1));
    expect_on("gfx1100", Miscompile, INTEGERS, ir, &code(right, 2));
    let commuted = code("v_subrev_nc_u32_dpp v0, v1, v0", 1);
    expect_on("gfx1100", Proved, INTEGERS, ir, &commuted);
    let subtrahend = ir.replace("%m, %b", "%b, %m");
    let reversed = code("v_subrev_nc_u32_dpp v0, v0, v1", 1);
    expect_on("gfx1100", Miscompile, INTEGERS, &subtrahend, &reversed);
}

#[test]
fn a_callee_keeps_the_idle_lanes_of_its_registers() {
    let code =
        |middle: &str| format!("s_or_saveexec_b64 s[4:5], -1;; {middle};; s_mov_b64 exec, s[4:5]");
    expect_on(
        "gfx900",
        Proved,
        INTEGERS,
        "ret i32 %a",
        &code("v_mov_b32 v2, v2"),
    );
    let record = expect_on(
        "gfx900",
        Tested,
        INTEGERS,
        "ret i32 %a",
        &code("v_mov_b32 v2, 0"),
    );
    assert!(record.reason.unwrap().contains("inactive on entry"));
}

#[test]
fn idle_lanes_must_not_store() {
    let (signature, ir) = (
        "void @f(ptr addrspace(1) %p, i32 %x)",
        "store i32 %x, ptr addrspace(1) %p;; ret void",
    );
    let code = |more: i32| {
        format!(
            "s_or_saveexec_b64 s[4:5], {more};; global_store_dword v[0:1], v2, off;; \
             s_mov_b64 exec, s[4:5];; s_waitcnt vmcnt(0)"
        )
    };
    expect_on("gfx900", Proved, signature, ir, &code(0));
    let record = expect_on("gfx900", Tested, signature, ir, &code(2));
    assert!(record.reason.unwrap().contains("may store"));
}

#[test]
fn a_mask_that_was_computed_with_idle_lanes_enabled_holds_their_bits() {
    let ir = "%c = icmp eq i32 %a, 0;; %r = call i32 @llvm.amdgcn.ballot.i32(i1 %c);; ret i32 %r";
    let code = |more: i32| {
        format!(
            "s_or_saveexec_b32 s0, {more};; v_cmp_eq_u32 vcc_lo, 0, v0;; \
             s_mov_b32 exec_lo, s0;; v_mov_b32 v0, vcc_lo"
        )
    };
    expect_on("gfx1100", Proved, INTEGERS, ir, &code(0));
    expect_on("gfx1100", Miscompile, INTEGERS, ir, &code(-1));
}

#[test]
fn a_loop_is_run_to_its_end_on_small_inputs() {
    let ir = "entry:;; br label %loop;; loop:;; %i = phi i32 [0, %entry], [%n, %loop];; \
              %s = phi i32 [0, %entry], [%t, %loop];; %t = add i32 %s, %i;; %n = add i32 %i, 1;; \
              %m = mul i32 %a, 150;; %c = icmp ult i32 %n, %m;; br i1 %c, label %loop, label %end;; \
              end:;; ret i32 %t";
    let code = |last: &str| {
        format!(
            "s_mov_b32 s1, 0;; s_mov_b32 s2, 0;; s_mul_i32 s0, s0, 150;; .Lloop:;; s_add_i32 s2, s2, s1;; \
             s_add_i32 s1, s1, 1;; s_cmp_lt_u32 s1, s0;; s_cbranch_scc1 .Lloop;; {last};; v_mov_b32 v0, s2"
        )
    };
    let signature = "i32 @f(i32 inreg %a)";
    expect_on("gfx1100", Tested, signature, ir, &code("s_nop 0"));
    // The sum outgrows 13 bits only after more trips than are unrolled.
    expect_on(
        "gfx1100",
        Miscompile,
        signature,
        ir,
        &code("s_and_b32 s2, s2, 0x1fff"),
    );
}

#[test]
fn a_result_on_the_vcc_bank_is_a_bit_for_each_lane() {
    let verdict = |selected: &str| {
        let test = format!(
            "# RUN: llc -mtriple=amdgcn -mcpu=gfx1100 -run-pass=instruction-select -o - %s | FileCheck %s
---
name: f
legalized: true
regBankSelected: true
body: |
  bb.0:
    liveins: $vgpr0
    ; CHECK-LABEL: name: f
    ; CHECK: liveins: $vgpr0
    ; CHECK-NEXT: %0:vgpr_32 = COPY $vgpr0
    ; CHECK-NEXT: %1:sreg_32_xm0_xexec = V_CMP_EQ_U32_e64 0, %0, implicit $exec
    ; CHECK-NEXT: %2:sreg_32_xm0_xexec = {selected}, implicit-def dead $scc
    ; CHECK-NEXT: S_ENDPGM 0, implicit %2
    %0:vgpr(s32) = COPY $vgpr0
    %1:vgpr(s32) = G_CONSTANT i32 0
    %2:vcc(s1) = G_ICMP intpred(eq), %0, %1
    S_ENDPGM 0, implicit %2
...
"
        );
        let test = LitTest::recorded(&Input::new("f.mir", test), None).unwrap();
        test.checks[0].decide(&Settings::default()).verdict
    };
    assert_eq!(verdict("S_AND_B32 %1, -1"), Proved);
    assert_eq!(verdict("S_AND_B32 %1, 1"), Miscompile);
}

#[test]
fn an_id_that_the_convention_does_not_pass_is_no_miscompile() {
    let ir = "%r = call i32 @llvm.amdgcn.workitem.id.x();; ret i32 %r";
    expect_on("gfx900", Tested, "amdgpu_gfx i32 @f()", ir, "s_nop 0");
    expect_on("gfx900", Miscompile, "i32 @f()", ir, "s_nop 0");
}

#[test]
fn a_row_mask_is_checked_in_every_quad() {
    let ir = "%r = call i32 @llvm.amdgcn.update.dpp.i32(i32 poison, i32 %a, i32 321, i32 15, i32 4, i1 false);; ret i32 %r";
    let code = |rows| format!("v_mov_b32_dpp v0, v0 row_half_mirror row_mask:{rows} bank_mask:4");
    expect_on("gfx900", Proved, INTEGERS, ir, &code(15));
    for rows in [7, 11, 13, 14] {
        expect_on("gfx900", Miscompile, INTEGERS, ir, &code(rows));
    }
}

#[test]
fn an_index_past_the_largest_vector_shows_no_miscompile() {
    let ir = "%n = add i32 %i, 1;; %r = extractelement <2 x i32> %v, i32 %n;; ret i32 %r";
    let signature = "i32 @f(<2 x i32> %v, i32 inreg %i)";
    let code = |first| format!("s_mov_b32 m0, s0;; v_movrels_b32 v0, v{first}");
    expect_on("gfx1100", Tested, signature, ir, &code(1));
    expect_on("gfx1100", Miscompile, signature, ir, &code(0));
}

#[test]
fn each_lane_leaves_a_bounded_loop_with_its_own_sum() {
    let ir = "entry:;; %m = and i32 %n, 3;; br label %loop;; loop:;; %i = phi i32 [0, %entry], [%j, %loop];; \
              %s = phi float [%x, %entry], [%t, %loop];; %t = fadd float %s, %x;; %j = add i32 %i, 1;; \
              %c = icmp ult i32 %i, %m;; br i1 %c, label %loop, label %end;; end:;; ret float %t";
    let code = |narrow: &str| {
        format!(
            "v_and_b32 v2, 3, v1;; s_mov_b32 s6, -1;; s_mov_b64 s[4:5], 0;; v_mov_b32 v1, v0;; .Lloop:;; \
             s_add_i32 s6, s6, 1;; v_cmp_ge_u32 vcc, s6, v2;; s_or_b64 s[4:5], vcc, s[4:5];; \
             v_add_f32 v1, v1, v0;; {narrow} .Lloop;; s_or_b64 exec, exec, s[4:5];; v_mov_b32 v0, v1"
        )
    };
    let signature = "float @f(float %x, i32 %n)";
    let masked = code("s_andn2_b64 exec, exec, s[4:5];; s_cbranch_execnz");
    expect_on("gfx900", Proved, signature, ir, &masked);
    let unmasked = code("s_andn2_b64 vcc, exec, s[4:5];; s_cbranch_vccnz");
    expect_on("gfx900", Miscompile, signature, ir, &unmasked);
}

#[test]
fn what_a_buffer_atomic_returns_out_of_range_shows_no_miscompile() {
    let ir = "%r = call i32 @llvm.amdgcn.raw.buffer.atomic.add.i32(i32 %x, <4 x i32> <i32 4096, i32 0, i32 BYTES, i32 131072>, i32 0, i32 0, i32 0);; ret i32 %r";
    for (bytes, verdict) in [("4", Miscompile), ("0", Tested)] {
        let code = format!(
            "s_mov_b64 s[4:5], 4096;; s_mov_b32 s6, {bytes};; s_mov_b32 s7, 0x20000;; \
             buffer_atomic_add v0, off, s[4:7], 0 glc;; s_waitcnt vmcnt(0);; v_add_u32 v0, 1, v0"
        );
        expect_on(
            "gfx900",
            verdict,
            "i32 @f(i32 %x)",
            &ir.replace("BYTES", bytes),
            &code,
        );
    }
}

#[test]
fn a_write_to_m0_may_switch_indexing_off() {
    let ir = "%r = extractelement <2 x i32> %v, i32 %i;; ret i32 %r";
    let signature = "i32 @f(<2 x i32> %v, i32 inreg %i)";
    let code = |between: &str| {
        format!(
            "s_set_gpr_idx_on s16, gpr_idx(SRC0);; {between};; v_mov_b32 v0, v0;; s_set_gpr_idx_off"
        )
    };
    expect_on("gfx900", Proved, signature, ir, &code("s_nop 0"));
    expect_on("gfx900", Tested, signature, ir, &code("s_mov_b32 m0, s16"));
}
