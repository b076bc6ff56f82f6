//! `negzero fuzz` as its users run it.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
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

/// An llc that aborts where the shell's `condition` holds of `$module`.
fn crashing_llc(folder: &Path, condition: &str) -> PathBuf {
    let llc = folder.join("llc");
    let script = format!(
        r#"#!/bin/sh
module=$(cat)
if {condition}; then echo "LLVM ERROR: a planted crash" >&2; kill -ABRT $$; fi
printf '%s\n' "$module" | llc-22 "$@"
"#
    );
    std::fs::write(&llc, script).unwrap();
    std::fs::set_permissions(&llc, std::fs::Permissions::from_mode(0o755)).unwrap();
    llc
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap()
}

#[test]
fn a_crash_of_only_a_whole_batch_is_told_and_another_build_does_not_resume() {
    let root = tempdir().unwrap();
    let llc = crashing_llc(
        root.path(),
        r#"[ "$(echo "$module" | grep -c ^define)" -gt 2 ]"#,
    );
    let (out, flags) = (
        root.path().join("out"),
        "-O2 -global-isel=0 -mtriple=amdgcn-amd-amdhsa",
    );
    let options = format!(
        "--llc {} --mcpu gfx900 --cases 21 -- {flags}",
        llc.display()
    );
    let summary = text(command(&out, &options).output().unwrap().stdout);
    assert!(
        summary.contains("7 failures did not show again"),
        "{summary}"
    );
    assert_eq!(
        std::fs::read_dir(out.join("unconfirmed")).unwrap().count(),
        7
    );

    let again = text(command(&out, &options).output().unwrap().stderr);
    assert!(again.contains("resuming after the 21 cases"), "{again}");
    crashing_llc(root.path(), "false");
    assert!(text(fuzz(&out, &options, 2).stderr).contains("another build of llc"));
}

#[test]
fn a_runs_own_list_has_the_cause_of_every_finding() {
    let root = tempdir().unwrap();
    let (first, options) = (
        root.path().join("first"),
        "--inject drop-neg --mcpu gfx900,gfx1100 --cases 400",
    );
    fuzz(&first, options, 1);
    let list = first.join("known.json");
    let mut bugs: Value = serde_json::from_slice(&std::fs::read(&list).unwrap()).unwrap();
    let mut stray = bugs["bugs"][0].clone();
    (stray["cpu"], stray["note"]) = ("gfx9000".into(), "stray".into());
    bugs["bugs"].as_array_mut().unwrap().push(stray);
    std::fs::write(&list, bugs.to_string()).unwrap();

    let options = format!("{options} --known {}", list.display());
    let summary = text(fuzz(&root.path().join("second"), &options, 0).stdout);
    assert!(summary.contains("not run     stray: "), "{summary}");
    assert!(text(fuzz(&first, &options, 2).stderr).contains("this run would replace it"));
}

#[test]
fn only_functions_that_can_be_checked_are_mutated_and_on_the_targets_asked_for() {
    let root = tempdir().unwrap();
    let (weights, file) = (root.path().join("weights.json"), root.path().join("f.ll"));
    std::fs::write(&weights, r#"{"start.fresh": 0, "start.wave": 0}"#).unwrap();
    let module = r#"
        define double @round(double %x) "target-cpu"="tahiti" {
          %y = call double @llvm.ceil.f64(double %x)
          ret double %y
        }
        define void @empty() {
          ret void
        }
        define float @caller(float %x) {
          %y = call float asm "v_mov_b32 $0, $1", "=v,v"(float %x)
          ret float %y
        }
        declare double @llvm.ceil.f64(double)"#;
    std::fs::write(&file, module).unwrap();
    let options = format!(
        "--llc llc-22 --mcpu gfx900 --cases 7 --weights {} --mutate {}",
        weights.display(),
        file.display()
    );
    let out = root.path().join("out");
    let messages = text(command(&out, &options).output().unwrap().stderr);
    assert!(messages.contains("mutating 1 of "), "{messages}");
    // tahiti has no such instruction.
    assert!(
        merged(&[&out])
            .statistics
            .opcodes
            .contains_key("v_ceil_f64")
    );

    for (names, cause) in [
        ("empty", "none of the functions"),
        ("round --function typo", "no supported function typo"),
    ] {
        let output = fuzz(
            &root.path().join("none"),
            &format!("{options} --function {names}"),
            2,
        );
        assert!(text(output.stderr).contains(cause));
    }
}

#[test]
fn a_short_run_meets_both_selectors_and_levels_and_says_what_it_missed() {
    let root = tempdir().unwrap();
    let out = root.path().join("out");
    let summary = text(
        command(&out, "--llc llc-22 --cases 7")
            .output()
            .unwrap()
            .stdout,
    );
    assert!(
        summary.contains("only 7 of the 98 configurations"),
        "{summary}"
    );
    let all = merged(&[&out]).plan.configurations;
    for flags in [
        &[][..],
        &["-O0"],
        &["-global-isel"],
        &["-global-isel", "-O0"],
    ] {
        assert!(
            all[..7].iter().any(|it| it
                .flags
                .iter()
                .filter(|it| !it.contains("true16"))
                .eq(flags)),
            "{flags:?}"
        );
    }
    let on_fiji = all.iter().filter(|it| it.cpu == "fiji");
    assert_eq!(BTreeSet::from_iter(on_fiji).len(), 6);
}

#[test]
fn a_crash_of_llc_is_narrowed_to_its_function() {
    let root = tempdir().unwrap();
    let llc = crashing_llc(root.path(), r#"echo "$module" | grep -q " = fsub ""#);
    let options = format!(
        "--llc {} --mcpu gfx900 --cases 14 --format json",
        llc.display()
    );
    let mut crashes = records(&fuzz(&root.path().join("out"), &options, 1));
    crashes.retain(|record| {
        record["reason"]
            .as_str()
            .is_some_and(|it| it.contains("a planted crash"))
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
    std::fs::write(&weights, r#"{"start.fresh": 0, "start.wave": 0}"#).unwrap();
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
    let nothing = fuzz(&root.path().join("nothing"), "--cases 0", 3);
    assert!(text(nothing.stdout).contains("no case was run"));
    assert!(text(fuzz(&weights, "--cases 1", 2).stderr).contains("is not a folder"));

    let checked = root.path().join("checked");
    store::Writer::open(&checked, store::Run::new("check")).unwrap();
    assert!(text(fuzz(&checked, "--cases 1", 2).stderr).contains("holds the results of check"));
}
