//! `--baseline`.

use crate::Folder;

/// llc 22 gets this wrong for a zero.
const OLD_BUG: &str = "define float @f(float %x, float %y) {
  %n = fsub float 0.0, %x
  %r = fmul float %n, %y
  ret float %r
}";
const CHECK: &str = "check a.ll --mcpu gfx900 --llc ./llc --baseline llc-22 --format json";

/// Other code for each product, with the same results.
const COMMUTE: &str = r"s/v_mul_f32_e64 v0, -v0, v1/v_mul_f32_e64 v0, v1, -v0/";

#[test]
fn a_failure_is_old_where_other_code_gives_the_same_results() {
    let folder = Folder::with(OLD_BUG);
    for edits in ["", COMMUTE] {
        folder.planted_llc("llc", edits);
        let record = folder
            .negzero(&format!("{CHECK} --strict"))
            .ends_with(0)
            .record();
        assert_eq!(
            [&record["verdict"], &record["change"]],
            ["miscompile", "still-wrong"]
        );
    }
}

#[test]
fn an_old_bug_does_not_hide_a_new_one_on_a_single_input() {
    let folder = Folder::with(OLD_BUG);
    let rare = r"s/v_mul_f32_e64 v0, -v0, v1/v_cmp_ne_u32_e32 vcc, 0x41234567, v0\nv_cndmask_b32_e32 v0, 1.0, v0, vcc\n&/";
    folder.planted_llc("llc", rare);
    let record = folder.negzero(CHECK).ends_with(1).record();
    assert_eq!(
        [&record["change"], &record["base_verdict"]],
        ["newly-wrong", "miscompile"]
    );
    assert_eq!(record["counterexample"]["args"][0], "0x41234567");
}

#[test]
fn another_wrong_result_on_the_same_input_is_new() {
    let folder = Folder::with(OLD_BUG);
    let on_zero = r"s/v_mul_f32_e64 v0, -v0, v1/v_cmp_ne_u32_e32 vcc, 0, v0\nv_cndmask_b32_e32 v0, 1.0, v0, vcc\n&/";
    folder.planted_llc("llc", on_zero);
    assert_eq!(
        folder.negzero(CHECK).ends_with(1).record()["change"],
        "newly-wrong"
    );
}

#[test]
fn a_fix_is_reported_by_check_lit_and_report() {
    let folder = Folder::with(&format!(
        "; RUN: llc -mtriple=amdgcn -mcpu=gfx900 < %s\n{OLD_BUG}"
    ));
    let mend = r"s/v_mul_f32_e64 v0, -v0, v1/v_sub_f32_e32 v0, 0, v0\nv_mul_f32_e32 v0, v0, v1/";
    folder.planted_llc("llc", mend);
    let record = folder
        .negzero(&format!("{CHECK} --out run"))
        .ends_with(0)
        .record();
    assert_eq!([&record["verdict"], &record["change"]], ["proved", "fixed"]);
    folder
        .negzero("report run --out report")
        .ends_with(0)
        .says("1 gone");
    folder
        .negzero("lit a.ll --llc ./llc --baseline llc-22")
        .ends_with(0)
        .says("1 fixed");
    folder
        .negzero("lit a.ll --llc llc-22 --baseline ./llc")
        .ends_with(1)
        .says("1 newly wrong");
    folder
        .negzero("lit a.ll --baseline llc-22")
        .ends_with(2)
        .says("--llc");
}

#[test]
fn a_crash_is_old_only_with_the_same_message() {
    let folder = Folder::with(OLD_BUG);
    let crash = |name: &str, message: &str| {
        let version = r#"[ "$1" = --version ] && exec llc-22 --version"#;
        folder.script(
            name,
            &format!("{version}\necho 'LLVM ERROR: {message}' >&2; exit 1"),
        );
    };
    crash("llc", "no register for t12");
    folder.negzero(CHECK).ends_with(1);
    let against_old = CHECK.replace("llc-22", "./old");
    for (message, status) in [("no register for t7", 0), ("out of memory", 1)] {
        crash("old", message);
        folder.negzero(&against_old).ends_with(status);
    }
}

#[test]
fn a_campaign_fails_on_a_regression_and_only_then() {
    let folder = Folder::with("");
    let fuzz = "fuzz --mcpu tahiti --cases 400 --format json";
    let flags = "-- -O2 -global-isel=0 -mtriple=amdgcn-amd-amdhsa";
    let same = folder.negzero(&format!(
        "{fuzz} --llc llc-22 --baseline llc-22 --out same {flags}"
    ));
    assert_eq!(
        same.ends_with(0).says("failures as in the baseline").stdout,
        ""
    );

    // Each failure is reduced, so there are few cases, and a good share of them has a floor.
    folder.write("weights.json", r#"{"op.floor": 3000, "type.double": 0}"#);
    let fuzz = "fuzz --mcpu tahiti --cases 14 --weights weights.json --format json";
    folder.planted_llc("llc", "s/v_floor_f32/v_ceil_f32/");
    let new = folder.negzero(&format!(
        "{fuzz} --llc ./llc --baseline llc-22 --out new {flags}"
    ));
    let new = new.ends_with(1);
    let mut findings = new.records();
    findings.retain(|it| it["change"] == "newly-wrong");
    assert!(
        findings
            .iter()
            .any(|it| it["cause"].as_str().unwrap().contains("floor"))
    );
    for finding in findings {
        let command = finding["command"].as_str().unwrap();
        folder
            .negzero(command.strip_prefix("negzero ").unwrap())
            .ends_with(1);
    }
    folder.negzero("report new --out report").ends_with(1);

    let fixed = folder.negzero(&format!(
        "{fuzz} --llc llc-22 --baseline ./llc --out fixed {flags}"
    ));
    let is_fix = |it: &serde_json::Value| {
        it["change"] == "fixed" && it["cause"].as_str().unwrap().contains("floor")
    };
    assert!(fixed.records().iter().any(is_fix), "{}", fixed.stdout);
}

#[test]
fn a_failure_is_new_where_the_search_for_a_new_one_is_cut_short() {
    let folder = Folder::with(OLD_BUG);
    let rare = r"s/v_mul_f32_e64 v0, -v0, v1/v_cmp_ne_u32_e32 vcc, 0x41234567, v0\nv_cndmask_b32_e32 v0, 1.0, v0, vcc\n&/";
    folder.planted_llc("llc", rare);
    for step in 0..12 {
        let seconds = 0.0005 * 1.5f64.powi(step);
        let record = folder
            .negzero(&format!("{CHECK} --timeout {seconds}"))
            .record();
        assert_ne!(record["change"], "still-wrong", "after {seconds} s");
    }
}
