//! Work that was left undone never reads as a pass.

use crate::{FROM_ZERO, Folder, example};

#[test]
fn a_function_without_code_is_an_error() {
    let internal = FROM_ZERO.replace("define float @f", "define internal float @unused");
    let folder = Folder::with(&format!(
        "{FROM_ZERO}{}{internal}",
        FROM_ZERO.replace("@f", "@g")
    ));
    let check = "check a.ll --mcpu gfx900 --llc ./llc --format json";
    for edits in [
        "/^(g|unused):/,/^.Lfunc_end/d",
        r"/^(g|unused):/,/^.Lfunc_end/{/^\s+[sv]_/d}",
    ] {
        folder.planted_llc("llc", edits);
        let verdicts = folder.negzero(check).ends_with(1).field("verdict");
        assert_eq!(verdicts[..2], ["proved", "error"]);
        assert_ne!(verdicts[2], "error");
    }
}

#[test]
fn a_campaign_fails_where_code_is_missing_only_in_a_batch() {
    let folder = Folder::with("");
    folder.planted_llc("llc", "/^.Lfunc_end0/q");
    let fuzz =
        "fuzz --llc ./llc --baseline llc-22 --mcpu gfx900 --cases 14 --out run --format json";
    let outcome = folder.negzero(fuzz).ends_with(1).says("printed no code");
    let command = outcome.field("command").remove(0);
    folder
        .negzero(command.strip_prefix("negzero ").unwrap())
        .ends_with(1);
}

#[test]
fn a_hang_that_outlasts_the_time_limit_is_a_finding_and_is_not_run_again() {
    let folder = Folder::with("");
    folder.script(
        "llc",
        r#"module=$(cat)
case $module in *" = "*) echo >> "$(dirname "$0")/hangs"; sleep 600 ;; esac
printf '%s\n' "$module" | llc-22 "$@""#,
    );
    let fuzz = "fuzz --llc ./llc --mcpu gfx900 --time 2 --timeout 0.1 --jobs 1 --out run";
    folder.negzero(fuzz).ends_with(1).says("timed out");
    assert_eq!(folder.read("hangs"), "\n");
}

#[test]
fn records_that_are_cut_short_are_refused() {
    let folder = example();
    folder
        .negzero("check a.ll --mcpu gfx900,fiji --asm wrong.s --out check")
        .ends_with(1);
    folder
        .negzero("fuzz --inject drop-neg --mcpu gfx900 --cases 100 --out fuzz")
        .ends_with(1);
    for run in ["check", "fuzz"] {
        let name = format!("{run}/records.jsonl");
        let records = folder.read(&name);
        let last_line = records.trim_end().rfind('\n').unwrap() + 1;
        for length in [0, last_line, records.len() - 9] {
            folder.write(&name, &records[..length]);
            folder
                .negzero(&format!("report {run} --out report"))
                .ends_with(2)
                .says("is cut short");
        }
    }
}
