//! IR against the MIR that `-stop-after` leaves.

use crate::folder::Folder;

fn shader(parameters: &str, body: &str) -> String {
    format!(
        "target triple = \"amdgcn--amdpal\"
        define amdgpu_ps float @f({parameters}) {{\n{body}\nret float %r\n}}"
    )
}

/// Proves llc's MIR, and refutes it after each edit.
#[track_caller]
fn holds_until_edited(ir: &str, cpu: &str, flags: &str, edits: &[&str]) {
    let folder = Folder::with(ir);
    let check = format!("check a.ll --mcpu {cpu} --llc ./llc -- {flags}");
    folder.planted_llc("llc", "");
    folder.negzero(&check).ends_with(0).says("1 proved");
    for edit in edits {
        folder.planted_llc("llc", edit);
        folder.negzero(&check).ends_with(1).says("1 miscompile");
    }
}

#[test]
fn mir_that_lacks_its_waits_is_not_proved() {
    let folder = Folder::with(
        "define float @f(ptr addrspace(1) %p) {\n%v = load float, ptr addrspace(1) %p\nret float %v\n}",
    );
    folder.planted_llc("llc", "/S_WAITCNT/d");
    let check = "check a.ll --mcpu gfx900 --llc ./llc -- -stop-after=si-insert-waitcnts";
    folder.negzero(check).ends_with(3).says("unsupported");
}

#[test]
fn a_copy_of_scc_is_a_lane_mask_for_selection_dag_and_a_bit_for_global_isel() {
    let select = shader(
        "i32 inreg %a, float %x, float %y",
        "%c = icmp eq i32 %a, 3\n%r = select i1 %c, float %x, float %y",
    );
    let one_lane = |bits| format!(r"s/COPY \$scc/S_CSELECT_B{bits} 1, 0, implicit $scc/");
    for (cpu, bits) in [("gfx900", 64), ("gfx1030", 32)] {
        holds_until_edited(&select, cpu, "-stop-after=amdgpu-isel", &[&one_lane(bits)]);
    }
    let widened = shader(
        "i32 inreg %a",
        "%c = icmp eq i32 %a, 3\n%z = zext i1 %c to i32\n%r = bitcast i32 %z to float",
    );
    let flags = "-global-isel -stop-after=instruction-select";
    holds_until_edited(&widened, "gfx1030", flags, &["s/S_CMP_EQ/S_CMP_LG/"]);
    let either = format!("check a.ll --mcpu gfx1030 --llc llc-22 -- {flags} -global-isel-abort=2");
    let folder = Folder::with(&widened);
    folder.negzero(&either).ends_with(3).says("either selector");
}

#[test]
fn a_lane_mask_sets_scc_by_its_active_lanes() {
    let select = shader(
        "float inreg %a, i32 inreg %b, i32 inreg %d",
        "%c = fcmp olt float %a, 3.0\n%s = select i1 %c, i32 %b, i32 %d\n%r = bitcast i32 %s to float",
    );
    for cpu in ["gfx900", "gfx1030"] {
        let edits = ["s/V_CMP_LT_F32/V_CMP_LE_F32/"];
        holds_until_edited(&select, cpu, "-stop-after=amdgpu-isel", &edits);
    }
}

#[test]
fn a_scalar_class_keeps_every_lane_until_its_copies_are_fixed() {
    let add = "define double @f(double %x, double %y) {\n%r = fadd double %x, %y\nret double %r\n}";
    let edits = ["s/V_ADD_F64/V_MUL_F64/"];
    holds_until_edited(add, "gfx900", "-stop-after=amdgpu-isel", &edits);
}

#[test]
fn a_short_encoding_carries_through_vcc() {
    let add = "define i64 @f(i64 %a, i64 %b) {\n%r = add i64 %a, %b\nret i64 %r\n}";
    let edits = ["s/V_ADDC_U32/V_SUBB_U32/", "s/V_ADD_CO_U32/V_SUB_CO_U32/"];
    for cpu in ["tahiti", "fiji", "gfx900"] {
        holds_until_edited(add, cpu, "-stop-after=post-RA-sched", &edits);
    }
}

#[test]
fn a_tied_source_is_read() {
    let late = "-stop-after=post-RA-sched";
    for (operation, edit) in [("add", "s/S_ADDK/S_MULK/"), ("mul", "s/S_MULK/S_ADDK/")] {
        let body = format!("%s = {operation} i32 %a, -1000\n%r = bitcast i32 %s to float");
        holds_until_edited(&shader("i32 inreg %a", &body), "gfx900", late, &[edit]);
    }
    let write = shader(
        "i32 inreg %a, i32 %old",
        "%w = call i32 @llvm.amdgcn.writelane.i32(i32 %a, i32 3, i32 %old)
        %r = bitcast i32 %w to float",
    );
    let edits = ["/V_WRITELANE/ s/, 3,/, 4,/"];
    holds_until_edited(&write, "gfx1030", late, &edits);
}

#[test]
fn a_copy_to_an_sgpr_that_was_left_unfixed_is_not_proved() {
    let folder = Folder::with(&shader("i32 %a", "%r = bitcast i32 %a to float"));
    let through_an_sgpr =
        r"s/^( *)[$]vgpr0 = COPY (%[0-9]+)/\1%90:sreg_32 = COPY \2\n\1$vgpr0 = COPY %90/";
    folder.planted_llc("llc", through_an_sgpr);
    let check = "check a.ll --mcpu gfx900 --llc ./llc -- -stop-after=finalize-isel";
    folder.negzero(check).ends_with(3).says("VGPR to an SGPR");
}
