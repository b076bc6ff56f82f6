//! `negzero fuzz --opt` as its users run it.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Output};

use negzero_campaign::store;
use tempfile::tempdir;

const NEGZERO: &str = env!("CARGO_BIN_EXE_negzero");

fn fuzz(out: &Path, options: &str) -> Output {
    let mut command = Command::new(NEGZERO);
    command.args(["fuzz", "--jobs", "1", "--mcpu", "gfx900", "--out"]);
    command.arg(out).args(options.split(' ')).output().unwrap()
}

/// A script that stands in for `opt`.
fn script(folder: &Path, body: &str) -> String {
    let path = folder.join("wrapper");
    std::fs::write(&path, format!("#!/bin/bash\n{body}\n")).unwrap();
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
    path.display().to_string()
}

#[test]
fn every_default_pipeline_runs_and_a_seed_repeats_its_cases() {
    let root = tempdir().unwrap();
    let [first, second] = ["first", "second"].map(|name| {
        let out = root.path().join(name);
        let output = fuzz(&out, "--opt opt-22 --cases 32 --seed 3");
        assert!(matches!(output.status.code(), Some(0 | 1)), "{output:?}");
        store::read(&out).unwrap().run.campaign.unwrap()
    });
    assert!(first.plan.compiler.starts_with("opt 22"));
    assert_eq!(first.batches, first.plan.configurations.len() as u64);
    assert!(first.statistics.verdicts["tested"] >= 16);
    assert!(!first.statistics.verdicts.contains_key("error"));
    assert_eq!(first.statistics.generated, second.statistics.generated);
    assert_eq!(first.statistics.verdicts, second.statistics.verdicts);
}

#[test]
fn a_wrong_fold_is_found_reduced_and_shown_by_its_command() {
    let root = tempdir().unwrap();
    let opt = script(
        root.path(),
        "set -o pipefail\nopt-22 \"$@\" | sed 's/= fsub /= fadd /'",
    );
    let out = root.path().join("run");
    let output = fuzz(&out, &format!("--opt {opt} --passes verify --cases 16"));
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    let entries = store::read(&out).unwrap().entries;
    let is_reduced = |entry: &store::Entry| {
        let reproducer = &entry.finding.as_ref().unwrap().reproducer;
        reproducer.contains("= fsub ") && reproducer.matches(" = ").count() == 1
    };
    let mut entry = entries.into_iter().find(is_reduced).unwrap();
    entry.locate(&out);
    let command = entry.finding.unwrap().command;
    let arguments = command.strip_prefix("negzero ").unwrap();
    let status = |arguments: &str| {
        let line = format!("{NEGZERO} {arguments}");
        Command::new("sh")
            .args(["-c", &line])
            .output()
            .unwrap()
            .status
            .code()
    };
    assert_eq!(status(arguments), Some(1), "{command}");
    assert_eq!(status(&arguments.replace(&opt, "opt-22")), Some(0));
}

#[test]
fn a_crash_is_an_error_of_one_function() {
    let root = tempdir().unwrap();
    let body = "module=$(cat)\ncase $module in *'= fsub '*) echo 'LLVM ERROR: no fsub' >&2; exit 1;; esac\n\
                opt-22 \"$@\" <<< \"$module\"";
    let (opt, out) = (script(root.path(), body), root.path().join("run"));
    let output = fuzz(&out, &format!("--opt {opt} --passes verify --cases 16"));
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    let results = store::read(&out).unwrap();
    let verdicts = results.run.campaign.unwrap().statistics.verdicts;
    assert!(verdicts["error"] > 0 && verdicts["tested"] > 0);
    assert!(
        results.entries[0]
            .finding
            .as_ref()
            .unwrap()
            .cause
            .contains("no fsub")
    );
}

#[test]
fn a_wrong_pipeline_or_program_is_one_error_before_any_case() {
    let root = tempdir().unwrap();
    for (options, message) in [
        ("--opt opt-22 --passes gvn --passes nonesuch", "nonesuch"),
        ("--opt /nonexistent/opt", "--opt takes"),
        ("--passes gvn", "needs --opt"),
    ] {
        let output = fuzz(&root.path().join("run"), options);
        assert_eq!(output.status.code(), Some(2), "{output:?}");
        assert!(
            String::from_utf8_lossy(&output.stderr).contains(message),
            "{output:?}"
        );
    }
}
