//! What is new, known, gone or missing.

use std::fs;

use serde_json::Value;

use super::{Folder, negation};

#[test]
fn findings_are_held_against_the_last_run() {
    let folder = Folder::holding("a.ll", &negation("old"));
    let check = "negzero check a.ll --mcpu gfx900 --out";
    folder.enter(&format!("{check} monday --inject drop-neg"), 1);
    fs::write(folder.path("a.ll"), negation("young") + &negation("old")).unwrap();
    folder.enter(&format!("{check} tuesday --inject drop-neg"), 1);
    folder.enter(&format!("{check} wednesday"), 0);

    let text = folder.enter("negzero report tuesday --since monday --out report", 1);
    assert!(text.starts_with("new         @young in a.ll\n"), "{text}");
    assert!(text.contains("known       @old in a.ll\n"), "{text}");
    let text = folder.enter("negzero report wednesday --since monday --out report", 0);
    assert!(
        text.starts_with("gone        @old in a.ll\n0 new findings, 1 gone, 0 known"),
        "{text}"
    );
}

#[test]
fn a_listed_bug_is_known_until_its_reproducer_passes() {
    let folder = Folder::holding("a.ll", &negation("f"));
    let check = "negzero check a.ll --mcpu gfx900 --known bugs.json --out run";
    folder.enter(&format!("{check} --accept --inject drop-neg"), 0);
    let text = folder.enter("negzero report run --out report", 0);
    assert!(text.contains("0 new findings, 0 gone, 1 known"), "{text}");
    assert!(folder.junit().suites[1].cases[0].status.is_skipped());
    folder.enter(check, 0);
    folder.enter("negzero report run --out report", 0);
    assert!(
        folder
            .read("report/summary.md")
            .starts_with("# negzero: 0 new findings, 1 gone, 0 known\n")
    );
}

#[test]
fn shards_are_merged_and_a_missing_one_is_named() {
    let folder = Folder::holding("notes.txt", "");
    let fuzz = "negzero fuzz --inject drop-neg --mcpu gfx900 --cases 140";
    folder.enter(&format!("{fuzz} --out whole"), 1);
    folder.enter(&format!("{fuzz} --shard 0/2 --out first"), 1);
    folder.enter(&format!("{fuzz} --shard 1/2 --out 'the second'"), 1);
    let findings = |folders: &str| -> Vec<Value> {
        let lines = folder.enter(
            &format!("negzero report {folders} --out report --format json"),
            1,
        );
        lines
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    };
    let (whole, merged) = (findings("whole"), findings("'the second' first"));
    let essence = |findings: &[Value]| {
        Vec::from_iter(
            findings
                .iter()
                .map(|it| (it["cause"].clone(), it["case"].clone())),
        )
    };
    assert_eq!(essence(&merged), essence(&whole));
    assert_eq!(folder.junit().suites[1].cases.len(), whole.len());
    for finding in &merged {
        folder.enter(finding["command"].as_str().unwrap(), 1);
    }

    let text = folder.enter("negzero report first lost --out report", 2);
    assert!(text.contains("lost is not a result folder"), "{text}");
    assert_eq!(folder.junit().suites[0].errors, 2);
    for said in [
        text,
        folder.read("report/summary.md"),
        folder.read("report/index.html"),
    ] {
        assert!(said.contains("shard 1/2 is missing"));
    }
    // Fuzzing that does not meet a cause again shows nothing about it.
    let text = folder.enter("negzero report first --since whole --out report", 2);
    assert!(text.contains("0 new findings, 0 gone"), "{text}");
}

#[test]
fn nothing_to_read_gives_no_report() {
    let folder = Folder::holding("a.ll", "");
    folder.enter("negzero report nowhere --out report", 2);
    assert!(!folder.path("report").exists());
}
