//! What is new, known, gone or missing.

use std::fs;

use serde_json::Value;

use crate::{Desk, negation};

#[test]
fn findings_are_held_against_the_last_run() {
    let desk = Desk::with("a.ll", &negation("old"));
    let check = "negzero check a.ll --mcpu gfx900 --out";
    desk.run(&format!("{check} monday --inject drop-neg"), 1);
    fs::write(desk.path("a.ll"), negation("young") + &negation("old")).unwrap();
    desk.run(&format!("{check} tuesday --inject drop-neg"), 1);
    desk.run(&format!("{check} wednesday"), 0);

    let text = desk.run("negzero report tuesday --since monday --out report", 1);
    assert!(text.starts_with("new         @young in a.ll\n"), "{text}");
    assert!(text.contains("known       @old in a.ll\n"), "{text}");
    let text = desk.run("negzero report wednesday --since monday --out report", 0);
    assert!(
        text.starts_with("gone        @old in a.ll\n0 new findings, 1 gone, 0 known"),
        "{text}"
    );
}

#[test]
fn a_listed_bug_is_known_until_its_reproducer_passes() {
    let desk = Desk::with("a.ll", &negation("f"));
    let check = "negzero check a.ll --mcpu gfx900 --known bugs.json --out run";
    desk.run(&format!("{check} --accept --inject drop-neg"), 0);
    let text = desk.run("negzero report run --out report", 0);
    assert!(text.contains("0 new findings, 0 gone, 1 known"), "{text}");
    assert!(desk.junit().suites[1].cases[0].status.is_skipped());
    desk.run(check, 0);
    desk.run("negzero report run --out report", 0);
    assert!(
        desk.read("report/summary.md")
            .starts_with("# negzero: 0 new findings, 1 gone, 0 known\n")
    );
}

#[test]
fn shards_are_merged_and_a_missing_one_is_named() {
    let desk = Desk::with("notes.txt", "");
    let fuzz = "negzero fuzz --inject drop-neg --mcpu gfx900 --cases 140";
    desk.run(&format!("{fuzz} --out whole"), 1);
    desk.run(&format!("{fuzz} --shard 0/2 --out first"), 1);
    desk.run(&format!("{fuzz} --shard 1/2 --out 'the second'"), 1);
    let findings = |folders: &str| -> Vec<Value> {
        let lines = desk.run(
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
    assert_eq!(desk.junit().suites[1].cases.len(), whole.len());
    for finding in &merged {
        desk.run(finding["command"].as_str().unwrap(), 1);
    }

    let text = desk.run("negzero report first lost --out report", 2);
    assert!(text.contains("lost is not a result folder"), "{text}");
    assert_eq!(desk.junit().suites[0].errors, 2);
    for said in [
        text,
        desk.read("report/summary.md"),
        desk.read("report/index.html"),
    ] {
        assert!(said.contains("shard 1/2 is missing"));
    }
    // Fuzzing that does not meet a cause again shows nothing about it.
    let text = desk.run("negzero report first --since whole --out report", 2);
    assert!(text.contains("0 new findings, 0 gone"), "{text}");
}

#[test]
fn nothing_to_read_gives_no_report() {
    let desk = Desk::with("a.ll", "");
    desk.run("negzero report nowhere --out report", 2);
    assert!(!desk.path("report").exists());
}
