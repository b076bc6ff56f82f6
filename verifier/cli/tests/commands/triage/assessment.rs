//! The witness, the title, the mark, the rule and the severity of a report.

use serde_json::json;

use super::passes::reported;
use super::{Folder, SUBTRACT};

#[test]
fn a_wrong_value_is_shown_before_a_slip_in_the_last_place() {
    let (folder, bug) = reported("arcp-approximates-sqrt");
    assert!(
        bug["title"].as_str().unwrap().contains("inf instead of "),
        "{}",
        bug["title"]
    );
    assert!(
        folder
            .read("bug/report.md")
            .lines()
            .next()
            .unwrap()
            .contains("inf instead of ")
    );
    assert_eq!(bug["counterexample"]["kind"], "value");
}

#[test]
fn ordinary_numbers_are_shown_before_odd_ones() {
    let folder = Folder::with(
        "define float @f(float %x, float %y) {\n%r = fmul float %x, %y\nret float %r\n}",
    );
    folder.planted_llc("llc", "s/v_mul_f32/v_add_f32/");
    let bug = folder
        .triage("--mcpu gfx900 --llc ./llc")
        .ends_with(1)
        .record();
    let severity = &bug["severity"];
    assert_eq!(
        (&severity["level"], &severity["reasons"][0]),
        (&json!("high"), &json!("a wrong value on ordinary numbers"))
    );
    assert_eq!(bug["rules"][0]["section"], "Floating-Point Semantics");
}

#[test]
fn the_instruction_that_gives_the_wrong_result_is_marked() {
    let (_, bug) = reported("select-to-minimum");
    assert!(
        bug["parts_at"].as_str().unwrap().contains("_minimum_f32"),
        "{}",
        bug["parts_at"]
    );
    assert!(bug["rules"].to_string().contains("#select-instruction"));
}

#[test]
fn a_long_trace_shows_only_what_leads_to_the_wrong_value() {
    let noise = (0..40).map(|at| format!("%n{} = fadd float %n{at}, {at}.5\n", at + 1));
    let folder = Folder::with(&format!(
        "define void @f(ptr addrspace(1) %p, ptr addrspace(1) %q, float %n0, float %x, float %y) {{
          %s = fsub float 0.0, %x
          %r = fmul float %s, %y
          {}store float %n40, ptr addrspace(1) %p
          store float %r, ptr addrspace(1) %q
          ret void
        }}",
        String::from_iter(noise)
    ));
    folder
        .negzero("check a.ll --mcpu gfx900 --llc llc-22 --out run")
        .ends_with(1);
    let record: serde_json::Value =
        serde_json::from_str(&folder.read("run/records.jsonl")).unwrap();
    let trace = &record["evidence"]["trace"];
    let rows = trace["rows"].to_string();
    assert!(
        rows.contains("fsub") && rows.contains("v_mul_f32") && !rows.contains("add"),
        "{rows}"
    );
    assert!(
        trace["verdict"]
            .as_str()
            .unwrap()
            .contains("others are left out")
    );
}

#[test]
fn severity_follows_the_evidence() {
    let severity = |name| reported(name).1["severity"].clone();
    let (old, odd) = (
        severity("gisel-ceil-loses-minus-zero"),
        severity("dag-sqrt-residual-flushed"),
    );
    assert_eq!(
        (&old["level"], &old["targets"]),
        (&json!("low"), &json!(["tahiti"]))
    );
    assert_eq!(odd["reasons"][1], "in an unusual denormal mode");

    let folder = Folder::with(SUBTRACT);
    folder.script("llc", "[ \"$1\" = --version ] && exec echo LLVM version 22.9.0 amdgcn\nexec llc-22 -global-isel \"$@\"");
    let alone = folder.triage("--mcpu gfx900 --llc llc-22").record();
    assert_eq!(
        (&alone["severity"]["level"], &alone["severity"]["status"]),
        (&json!("medium"), &json!("live"))
    );
    assert!(
        alone["rules"][0]["says"]
            .as_str()
            .unwrap()
            .contains("`nsz`")
    );
    let fixed = folder
        .triage("--mcpu gfx900 --llc llc-22 --llc ./llc")
        .record();
    assert_eq!(
        (&fixed["severity"]["level"], &fixed["severity"]["status"]),
        (&json!("low"), &json!("fixed"))
    );
}
