//! Files that an earlier version stored. Every later one must open them, so they never change.

use negzero_campaign::store;
use serde_json::{Value, json};

use crate::Folder;

/// A folder with a copy of the result folders `check` and `fuzz`.
fn stored() -> Folder {
    let folder = Folder::with("");
    let corpus = concat!(env!("CARGO_MANIFEST_DIR"), "/../../corpus/format-1");
    let copy = folder
        .command("cp", "-R")
        .arg(format!("{corpus}/."))
        .arg(".")
        .status();
    assert!(copy.unwrap().success());
    folder
}

/// Whether `read` has every value of `stored`. It may have further fields.
fn keeps(read: &Value, stored: &Value) -> bool {
    match (read, stored) {
        (_, Value::Object(fields)) => fields.iter().all(|(key, value)| keeps(&read[key], value)),
        (Value::Array(read), Value::Array(stored)) => {
            read.len() == stored.len() && read.iter().zip(stored).all(|(a, b)| keeps(a, b))
        }
        _ => read == stored,
    }
}

#[test]
fn every_stored_value_is_read() {
    let folder = stored();
    let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    for name in ["check", "fuzz"] {
        let results = store::read(folder.path(name)).unwrap();
        let run = parse(&folder.read(&format!("{name}/run.json")));
        let records = folder.read(&format!("{name}/records.jsonl"));
        let records = records.lines().map(parse).collect();
        assert!(keeps(&json!(results.run), &run), "{name}");
        assert!(keeps(&json!(results.entries), &records), "{name}");
    }
}

#[test]
fn a_report_has_every_finding_and_verdict() {
    let folder = stored();
    let report = folder.negzero("report check fuzz --out report --format json");
    let mut marks = report.ends_with(1).field("mark");
    assert_eq!(marks.pop().unwrap(), "known");
    assert_eq!(marks, ["new"; 5]);
    let junit = folder.read("report/junit.xml");
    let suites = junit_parser::from_reader(junit.as_bytes()).unwrap().suites;
    let counts = |name: &str| {
        let suite = suites.iter().find(|suite| suite.name == name).unwrap();
        (suite.tests, suite.failures, suite.skipped)
    };
    assert_eq!([counts("a.ll"), counts("findings")], [(7, 1, 4), (4, 4, 0)]);
}

#[test]
fn stored_witnesses_are_replayed() {
    let run = "run check/a.ll --llc llc-22 --witness check/records.jsonl --function";
    for function in ["scale_negated", "@store_negated"] {
        let outcome = stored().negzero(&format!("{run} {function}"));
        outcome.ends_with(1).says("a zero of the wrong sign");
    }
}

#[test]
fn a_stored_campaign_is_not_overwritten_and_feeds_the_next() {
    let folder = stored();
    let records = folder.read("fuzz/records.jsonl");
    let fuzz = "fuzz --mcpu gfx900 --cases 1 --weights fuzz/weights.json --known fuzz/known.json";
    let refused = folder.negzero("fuzz --mcpu gfx900 --cases 1 --out fuzz");
    refused.ends_with(2).says("holds a campaign with");
    assert_eq!(folder.read("fuzz/records.jsonl"), records);

    // The bugs are those of an injected fault, which is off now.
    folder.negzero(&format!("{fuzz} --out next")).ends_with(0);
    let known = store::read(folder.path("next")).unwrap().run.known;
    assert_eq!(Vec::from_iter(known.iter().map(|bug| bug.gone)), [true; 4]);
    let check = "check fuzz/findings/case_7.ll --mcpu gfx900 --inject drop-neg";
    let listed = folder.negzero(&format!("{check} --known fuzz/known.json"));
    assert_eq!(listed.ends_with(0).says("1 known").stderr, "");
}
