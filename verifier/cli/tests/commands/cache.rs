//! `--cache`: a stored verdict serves only the very question that it answered.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::{FROM_ZERO, Folder, RIGHT, WRONG, example, lit_test};

const CHECK: &str = "check a.ll --mcpu gfx900 --asm wrong.s --cache cache";

fn entries(folder: &Folder) -> Vec<PathBuf> {
    let files = walkdir::WalkDir::new(folder.path("cache")).sort_by_file_name();
    let files = files.into_iter().map(|it| it.unwrap().into_path());
    files.filter(|it| it.is_file()).collect()
}

fn timeless(mut record: Value) -> Value {
    record["millis"].take();
    record
}

#[test]
fn a_second_run_prints_the_same_and_writes_nothing() {
    let folder = example();
    let first = folder.negzero(CHECK).ends_with(1);
    let written = |it: &PathBuf| it.metadata().unwrap().modified().unwrap();
    let times = Vec::from_iter(entries(&folder).iter().map(written));
    assert_eq!(times.len(), 1);
    assert_eq!(folder.negzero(CHECK).ends_with(1).stdout, first.stdout);
    let [cached, fresh] = [CHECK, CHECK.trim_end_matches(" --cache cache")]
        .map(|it| timeless(folder.negzero(&format!("{it} --format json")).record()));
    assert_eq!(cached, fresh);
    assert_eq!(Vec::from_iter(entries(&folder).iter().map(written)), times);
}

#[test]
fn a_proof_outlasts_a_move_but_no_change_of_code_ir_or_rules() {
    let folder = Folder::with(&lit_test(RIGHT));
    let lit = |options: &str, status, count| {
        let outcome = folder.negzero(&format!("lit a.ll --cache cache --format json{options}"));
        let record = outcome.ends_with(status).record();
        assert_eq!(entries(&folder).len(), count);
        record
    };
    let line = lit("", 0, 1)["line"].as_u64().unwrap();
    folder.write("a.ll", format!("\n{}", lit_test(RIGHT)));
    assert_eq!(lit("", 0, 1)["line"], line + 1);
    lit(" --nan-payloads", 0, 2);
    lit(" --timeout 20", 0, 3);
    folder.write("a.ll", lit_test(WRONG));
    lit("", 1, 4);
    folder.write("a.ll", lit_test(RIGHT).replace("float 0.0", "float -0.0"));
    lit("", 1, 5);
}

#[test]
fn damaged_and_misplaced_entries_are_passed_over() {
    let folder = example();
    folder.negzero(CHECK).ends_with(1);
    let wrong = entries(&folder).remove(0);
    let stored = fs::read_to_string(&wrong).unwrap();
    folder
        .negzero("check a.ll --mcpu gfx900 --cache cache")
        .ends_with(0);
    let right = entries(&folder)
        .into_iter()
        .find(|it| *it != wrong)
        .unwrap();
    let forged = stored.replace("miscompile", "proved");
    for damaged in [
        "",
        &stored[..stored.len() / 2],
        &forged,
        &fs::read_to_string(right).unwrap(),
    ] {
        fs::write(&wrong, damaged).unwrap();
        folder.negzero(CHECK).ends_with(1).says("miscompile");
    }
}

#[test]
fn another_build_shares_nothing() {
    let folder = Folder::with(FROM_ZERO);
    let program = fs::read(env!("CARGO_BIN_EXE_negzero")).unwrap();
    folder.write("longer", [&program[..], b"\n"].concat());
    // A file that this process has written may still be open in another test's child.
    folder.tool("install", "longer rebuilt");
    let check = "check a.ll --mcpu gfx900 --cache cache";
    folder.negzero(check).ends_with(0);
    folder.run(folder.path("rebuilt"), check).ends_with(0);
    assert_eq!(entries(&folder).len(), 2);
}

#[test]
fn a_timeout_is_not_kept_and_a_file_is_no_cache() {
    let folder = example();
    folder
        .negzero(&format!("{CHECK} --timeout 0.000000001"))
        .says("timeout");
    assert!(entries(&folder).is_empty());
    folder
        .negzero("check a.ll --mcpu gfx900 --cache a.ll")
        .ends_with(2)
        .says("--cache");
}
