//! The first line of the page, and what a run could not do.

use serde_json::{Value, json};

use super::{Folder, negation};

#[test]
#[ignore = "needs Chromium"]
fn the_first_line_says_whether_the_run_failed_and_when_and_with_what() {
    let folder = Folder::holding("a.ll", &negation("f"));
    let check = "negzero check a.ll --mcpu gfx900 --out run";
    let mut colours = Vec::new();
    for (options, status, outcome, compiler) in [
        ("--inject drop-neg", 1, "Failed", "built-in with drop-neg"),
        ("--llc llc-22", 0, "Passed", "llc 22."),
        (
            "--inject drop-neg --known bugs.json --accept",
            0,
            "Passed",
            "built-in",
        ),
    ] {
        folder.enter(&format!("{check} {options}"), status);
        let run: Value = serde_json::from_str(&folder.read("run/run.json")).unwrap();
        let mut page = folder.report(status);
        let line = page.texts("h1").remove(0);
        let day = &run["started"].as_str().unwrap()[..10];
        assert!(
            line.starts_with(&format!("{outcome} {day} ")) && line.contains(compiler),
            "{line}"
        );
        assert_eq!(page.texts("#findings .fails").len(), status as usize);
        colours
            .push(page.run("getComputedStyle(document.getElementById('outcome')).backgroundColor"));
        page.assert_quiet();
    }
    assert!(colours[0] != colours[1] && colours[1] == colours[2]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_finding_that_the_last_run_had_too_is_marked_as_failing() {
    let folder = Folder::holding("a.ll", &negation("f"));
    folder.enter(
        "negzero check a.ll --mcpu gfx900 --inject drop-neg --out run",
        1,
    );
    folder.enter("negzero report run --since run --out report", 1);
    let mut page = folder.page().unwrap();
    assert_eq!(
        page.texts("#findings summary .badge"),
        ["known", "fails the run"]
    );
    assert_eq!(page.texts("#outcome"), ["Failed"]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_run_that_checked_nothing_does_not_pass() {
    let folder = Folder::with(
        "define void @f() {\n call void asm sideeffect \"s_sleep 1\", \"\"()\n ret void\n}",
    );
    folder.enter("negzero check a.ll --mcpu gfx900 --llc llc-22 --out run", 3);
    let mut page = folder.report(3);
    assert_eq!(page.texts("#outcome"), ["Nothing checked"]);
    assert_eq!(
        page.texts("#notices .notice"),
        ["check in run checked nothing"]
    );
}

#[test]
#[ignore = "needs Chromium"]
fn failures_that_were_not_reduced_and_bugs_that_were_not_run_are_shown() {
    let folder = Folder::with("");
    folder.enter(
        "negzero fuzz --inject drop-neg --mcpu gfx900 --cases 70 --out run",
        1,
    );
    let mut run: Value = serde_json::from_str(&folder.read("run/run.json")).unwrap();
    run["campaign"]["statistics"]["not_reduced"] = json!(7);
    run["known"] =
        json!([{"name": "old", "cause": null, "gone": false, "unchecked": "no such processor"}]);
    run["started"].take();
    folder.write("run/run.json", run.to_string());
    let mut page = folder.report(1);
    let notices = page.texts("#notices .notice");
    assert_eq!(
        notices[0],
        "The listed bug \"old\" could not be run: no such processor"
    );
    assert!(
        notices[1].starts_with("7 failures not reduced"),
        "{notices:?}"
    );
    assert!(page.texts("h1")[0].starts_with("Failed date not recorded"));
    assert!(
        folder
            .read("report/summary.md")
            .contains("7 failures not reduced")
    );

    page.unfold("findings");
    std::fs::remove_dir_all(folder.path("run")).unwrap();
    folder.enter_in_report(&page.texts("#findings .command")[0], 1);
}

#[test]
fn a_folder_brings_no_outside_file_into_a_report() {
    let folder = Folder::holding("a.ll", &negation("f"));
    folder.enter(
        "negzero check a.ll --mcpu gfx900 --inject drop-neg --out run",
        1,
    );
    let mut record: Value = serde_json::from_str(&folder.read("run/records.jsonl")).unwrap();
    std::os::unix::fs::symlink(folder.path("a.ll"), folder.path("run/link.ll")).unwrap();
    for outside in ["../a.ll", "link.ll", folder.path("a.ll").to_str().unwrap()] {
        record["evidence"]["files"]["a.ll"] = json!(outside);
        folder.write("run/records.jsonl", format!("{record}\n"));
        folder.enter("negzero report run --out report", 1);
        assert!(!folder.path("report/files").exists(), "{outside}");
    }
}
