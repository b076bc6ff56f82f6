//! `negzero fuzz` as its users run it.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use negzero_campaign::store::{self, Entry, MergedCampaign};
use serde_json::Value;
use tempfile::tempdir;

/// A campaign with several causes.
const FAULTY: &str = "--inject drop-neg --mcpu fiji,gfx900 --cases 140 --format json";

fn command(out: &Path, options: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_negzero"));
    command
        .arg("fuzz")
        .arg("--out")
        .arg(out)
        .args(options.split(' '));
    command
}

fn fuzz(out: &Path, options: &str, status: i32) -> Output {
    let output = command(out, options).output().unwrap();
    assert_eq!(
        output.status.code(),
        Some(status),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    output
}

fn records(output: &Output) -> Vec<Value> {
    output
        .stdout
        .lines()
        .map(|line| serde_json::from_str(&line.unwrap()).unwrap())
        .collect()
}

fn merged(folders: &[&Path]) -> MergedCampaign {
    let mut merged = store::merge(folders.iter().map(|folder| store::read(folder).unwrap()));
    assert_eq!(merged.campaigns.len(), 1);
    merged.campaigns.remove(0)
}

/// All that must not depend on how the campaign was run.
fn essence(campaign: &MergedCampaign) -> impl PartialEq + std::fmt::Debug + use<> {
    let finding = |entry: &Entry| {
        let finding = entry.finding.clone().unwrap();
        (finding.cause, finding.case, finding.reproducer)
    };
    let findings: Vec<_> = campaign.findings.iter().map(finding).collect();
    let statistics = campaign.statistics.clone();
    (
        findings,
        statistics.causes,
        statistics.verdicts,
        statistics.modifiers,
        statistics.generated.operations,
    )
}

#[test]
fn jobs_shards_and_kills_do_not_change_the_findings() {
    let root = tempdir().unwrap();
    let [whole, first, second] = ["whole", "first", "second"].map(|name| root.path().join(name));
    let printed = records(&fuzz(&whole, &format!("{FAULTY} --jobs 1"), 1));
    let expected = merged(&[&whole]);
    assert!(printed.len() > 1 && printed.len() == expected.findings.len());
    assert_eq!(expected.statistics.cases(), 140);

    fuzz(&first, &format!("{FAULTY} --jobs 3 --shard 0/2"), 1);
    assert_eq!(merged(&[&first, &first]).missing, ["1/2".parse().unwrap()]);

    let options = format!("{FAULTY} --jobs 1 --shard 1/2");
    let mut child = command(&second, &options)
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let reported: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
    child.kill().unwrap();
    child.wait().unwrap();
    let stored = store::read(&second)
        .unwrap()
        .entries
        .remove(0)
        .finding
        .unwrap();
    assert_eq!(reported["cause"], stored.cause);

    // What a full disk leaves behind.
    let path = second.join("records.jsonl");
    std::fs::write(
        &path,
        std::fs::read_to_string(&path).unwrap() + "{\"schema\":1,\"fi",
    )
    .unwrap();
    assert_eq!(
        records(&fuzz(&second, &options, 1))[0]["cause"],
        stored.cause
    );
    let joined = merged(&[&second, &first]);
    assert!(joined.missing.is_empty() && joined.unfinished.is_empty());
    assert_eq!(essence(&joined), essence(&expected));
}

#[test]
fn a_finding_reproduces_and_a_list_of_findings_keeps_the_run_green() {
    let root = tempdir().unwrap();
    let out = root.path().join("a folder");
    let options = "--mcpu gfx900 --cases 40 --format json";
    let finding = records(&fuzz(&out, &format!("{options} --inject drop-neg"), 1)).remove(0);
    let words = shlex::split(finding["command"].as_str().unwrap()).unwrap();
    let again = Command::new(env!("CARGO_BIN_EXE_negzero"))
        .args(&words[1..])
        .output()
        .unwrap();
    assert_eq!(again.status.code(), Some(1));

    let list = root.path().join("known.json");
    std::fs::copy(out.join("known.json"), &list).unwrap();
    let options = format!("{options} --known {}", list.display());
    let listed = records(&fuzz(
        &root.path().join("listed"),
        &format!("{options} --inject drop-neg"),
        0,
    ));
    assert!(listed[0]["known"].is_string());

    let mended = root.path().join("mended");
    assert!(records(&fuzz(&mended, &options, 0)).is_empty());
    let known = store::read(mended).unwrap().run.known;
    assert!(known.len() == listed.len() && known.iter().all(|bug| bug.gone));
}

#[test]
fn a_crash_of_llc_is_narrowed_to_its_function() {
    use std::os::unix::fs::PermissionsExt;
    let root = tempdir().unwrap();
    let llc = root.path().join("llc");
    let script = r#"#!/bin/sh
module=$(cat)
case "$module" in *" = fsub "*) echo "LLVM ERROR: no subtraction" >&2; kill -ABRT $$;; esac
printf '%s\n' "$module" | llc-22 "$@"
"#;
    std::fs::write(&llc, script).unwrap();
    std::fs::set_permissions(&llc, std::fs::Permissions::from_mode(0o755)).unwrap();
    let options = format!(
        "--llc {} --mcpu gfx900 --cases 14 --format json",
        llc.display()
    );
    let mut crashes = records(&fuzz(&root.path().join("out"), &options, 1));
    crashes.retain(|record| {
        record["reason"]
            .as_str()
            .is_some_and(|it| it.contains("no subtraction"))
    });
    assert_eq!(
        crashes[0]["reproducer"]
            .as_str()
            .unwrap()
            .matches("  %")
            .count(),
        1
    );
    assert!(merged(&[&root.path().join("out")]).statistics.verdicts["tested"] > 0);
}

#[test]
fn weights_and_originals_decide_what_is_generated() {
    let root = tempdir().unwrap();
    let [weights, original, out] =
        ["weights.json", "f.ll", "out"].map(|name| root.path().join(name));
    std::fs::write(&weights, r#"{"start.fresh": 0}"#).unwrap();
    std::fs::write(
        &original,
        "define i32 @f(i32 %x) {\n  %y = mul i32 %x, 3\n  ret i32 %y\n}\n",
    )
    .unwrap();
    fuzz(
        &out,
        &format!(
            "--mcpu fiji --cases 20 --weights {} --mutate {}",
            weights.display(),
            original.display()
        ),
        0,
    );
    assert_eq!(merged(&[&out]).statistics.generated.operations["mul"], 20);
    fuzz(
        &root.path().join("next"),
        &format!("--cases 5 --weights {}", out.join("weights.json").display()),
        0,
    );
}

#[test]
fn misuse_is_refused_with_its_cause() {
    let root = tempdir().unwrap();
    let (out, weights) = (root.path().join("out"), root.path().join("weights.json"));
    std::fs::write(&weights, r#"{"op.fad": 1}"#).unwrap();
    fuzz(&out, "--mcpu fiji --cases 3", 0);
    for (options, cause) in [
        ("--mcpu fiji --cases 3 --seed 1", "another --seed"),
        ("--shard 4/4", "I from 0"),
        ("--mcpu gfx9000", "gfx9000"),
        ("--llc llc-22 -- -no-such-flag", "refuses its arguments"),
        (
            &format!("--weights {}", weights.display()),
            "no row `op.fad`",
        ),
    ] {
        let message = String::from_utf8(fuzz(&out, options, 2).stderr).unwrap();
        assert!(message.contains(cause), "{message}");
    }
    fuzz(&root.path().join("nothing"), "--cases 0", 3);
}
