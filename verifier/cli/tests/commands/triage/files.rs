//! The files that `triage` writes, run by the tools that they are for.

use serde_json::json;

use super::{Folder, SUBTRACT};

const TOOLS: &str = "/usr/lib/llvm-22/bin";

fn triaged(ir: &str) -> Folder {
    let folder = Folder::with(ir);
    folder.triage("--mcpu gfx900 --llc llc-22").ends_with(1);
    folder
}

/// Makes `name` an llc that lacks the bug: GlobalISel compiles this function rightly.
fn fixed_llc(folder: &Folder, name: &str) {
    folder.script(name, "exec llc-22 -global-isel \"$@\"");
}

#[test]
fn the_lit_test_fails_with_the_bug_and_passes_without() {
    let folder = triaged(SUBTRACT);
    let failed = folder
        .run(format!("{TOOLS}/lit"), "-v bug/lit")
        .ends_with(1);
    assert!(
        failed.stdout.contains("FAIL: negzero :: regression.ll"),
        "{}",
        failed.stdout
    );

    fixed_llc(&folder, "llc");
    for tool in ["FileCheck", "not"] {
        std::os::unix::fs::symlink(format!("{TOOLS}/{tool}"), folder.path(tool)).unwrap();
    }
    let passed = folder
        .run(format!("{TOOLS}/lit"), "-a bug/lit -D compiler=./llc")
        .ends_with(0);
    assert!(
        passed.stdout.contains("PASS: negzero :: regression.ll"),
        "{}",
        passed.stdout
    );
}

#[test]
fn llvm_reduce_keeps_the_bug_with_the_script() {
    let padded = SUBTRACT.replace(
        "  ret float %r",
        "  %w = fadd float %x, 4.0\n  ret float %r",
    );
    let folder = triaged(&padded);
    let arguments = "--test bug/interesting.sh --delta-passes=instructions --max-pass-iterations=1 a.ll -o small.ll";
    folder
        .run(format!("{TOOLS}/llvm-reduce"), arguments)
        .ends_with(0);
    let small = folder.read("small.ll");
    assert!(small.contains("fsub") && !small.contains("fadd"), "{small}");

    // Another miscompile is not interesting.
    folder.write(
        "other.ll",
        "define half @f(half %x) {
            %c = fcmp ult half %x, 0.0
            %r = select i1 %c, half 0.0, half %x
            ret half %r
        }",
    );
    folder
        .negzero("interesting other.ll --mcpu gfx900 --llc llc-22")
        .ends_with(0);
    folder
        .run(folder.path("bug/interesting.sh"), "other.ll")
        .ends_with(1);
}

#[test]
fn the_bisection_script_of_the_manual_gives_the_right_statuses() {
    let manual = include_str!("../../../../../docs/triage.md");
    let script = manual
        .split("```")
        .find(|block| block.contains("exit 125"))
        .unwrap();
    let script = script
        .trim_start_matches("sh")
        .replace("ninja -C build llc", "true");
    let script = script
        .replace("build/bin/llc", "./llc")
        .replace("negzero ", concat!(env!("CARGO_BIN_EXE_negzero"), " "));
    let folder = triaged(SUBTRACT);
    folder.write("bisect.sh", script.replace("$HOME/", ""));

    folder.run("sh", "bisect.sh").ends_with(125);
    fixed_llc(&folder, "llc");
    folder.run("sh", "bisect.sh").ends_with(0);
    folder.write("llc", "#!/bin/sh\nexec llc-22 \"$@\"\n");
    folder.run("sh", "bisect.sh").ends_with(1);
    folder.write(
        "llc",
        "#!/bin/sh\n[ \"$1\" = --version ] && exec llc-22 --version\nexit 70\n",
    );
    folder.run("sh", "bisect.sh").ends_with(125);
}

#[test]
fn the_table_has_each_compiler_target_and_selector() {
    let folder = Folder::with(SUBTRACT);
    fixed_llc(&folder, "llc");
    let bug = folder
        .triage("--mcpu fiji,gfx900 --llc ./llc --llc llc-22")
        .ends_with(1)
        .record();
    let cells = bug["table"].as_array().unwrap().iter();
    let verdicts: Vec<_> = cells.map(|cell| cell["verdict"] == "miscompile").collect();
    assert_eq!(
        json!(verdicts),
        json!([false, false, false, false, true, false, true, false])
    );
    assert!(
        folder
            .read("bug/report.md")
            .contains("| gfx900 | miscompile   | proved     |")
    );
}

#[test]
fn an_odd_name_stays_text() {
    let folder = triaged(&SUBTRACT.replace("@f", "@\"1 `$(x)` {{\\0A\""));
    assert!(
        folder
            .read("bug/lit/regression.ll")
            .contains("CHECK-LABEL: f1_")
    );
    assert!(
        folder
            .read("bug/report.md")
            .contains("`` @1 `$(x)` {{\\n ``")
    );
    folder
        .negzero("check bug/reduced.ll --mcpu gfx900 --llc llc-22")
        .ends_with(1);
}

#[test]
fn a_run_that_finds_nothing_leaves_no_earlier_bug_behind() {
    let folder = triaged(SUBTRACT);
    folder.triage("--mcpu gfx900").ends_with(0);
    assert!(!folder.path("bug/reduced.ll").exists());
    assert!(folder.read("bug/report.md").contains("proved"));
}

#[test]
fn no_name_becomes_a_directive_of_the_lit_test() {
    let named = SUBTRACT
        .replace("%x", "%\"RUN: touch made\"")
        .replace("%y", "%\"XFAIL: * CHECK: no\"")
        .replace("{\n", "{\nREQUIRES:\n");
    let folder = triaged(&named);
    let test = folder.read("bug/lit/regression.ll");
    let directives = ["RUN:", "XFAIL:", "CHECK:", "REQUIRES:", "not FileCheck"]
        .map(|it| test.matches(it).count());
    assert_eq!(directives, [1, 0, 0, 0, 0], "{test}");
    folder
        .run(format!("{TOOLS}/lit"), "-v bug/lit")
        .ends_with(1)
        .says("excluded string found");
}

#[test]
fn the_lit_test_excludes_one_instruction_where_right_code_is_known() {
    let (folder, _) = super::passes::reported("neg-into-median");
    let test = folder.read("bug/lit/regression.ll");
    assert!(
        test.contains("; CHECK-NOT: v_med3_f32 ") && !test.contains("{{"),
        "{test}"
    );
    folder
        .run(format!("{TOOLS}/lit"), "-v bug/lit")
        .ends_with(1)
        .says("excluded string found");
}
