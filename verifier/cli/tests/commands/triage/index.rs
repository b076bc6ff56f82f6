//! `negzero index`, and the index that is in `reports`.

use std::fs;
use std::path::{Path, PathBuf};

use super::Folder;

fn reports() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../reports")
}

fn with_reproducers(names: &[&str]) -> Folder {
    let folder = Folder::with("");
    fs::create_dir(folder.path("bugs")).unwrap();
    for name in names {
        fs::copy(
            reports().join(format!("llc-22/{name}.ll")),
            folder.path(&format!("bugs/{name}.ll")),
        )
        .unwrap();
    }
    folder
}

#[test]
fn the_worst_live_bug_leads_and_twins_share_a_row_and_fixed_bugs_are_marked() {
    let folder = with_reproducers(&[
        "neg-into-median",
        "gisel-neg-into-median",
        "ceil-loses-minus-zero",
        "field-of-31-bits",
        "or-drops-high-word",
        "kernel-range-crash",
    ]);
    folder.script("next", "[ \"$1\" = --version ] && exec echo LLVM version 22.9.0 amdgcn\nexec llc-22 -opt-disable=si-fold-operands \"$@\"");
    let outcome = folder
        .negzero("index bugs --llc llc-22 --llc ./next --out .")
        .ends_with(0);
    outcome.says("5 bugs in 6 reproducers: 4 live in llc 22.9.0, and 1 fixed.");
    let index = folder.read("INDEX.md");
    let (live, fixed) = index.split_once("## Fixed in llc 22.9.0").unwrap();
    assert!(fixed.contains("(bugs/or-drops-high-word.ll)") && !live.contains("or-drops"));
    let twins = live
        .lines()
        .find(|it| it.starts_with("| [neg-into-median]"))
        .unwrap();
    assert!(
        twins.contains("[gisel-neg-into-median]") && twins.contains(", rule "),
        "{twins}"
    );
    let place = |name| live.find(name).unwrap();
    assert!(place("neg-into-median") < place("ceil-loses-minus-zero"));
    // One that is in doubt is not ready to file.
    assert!(
        folder.read("worst/03.md").starts_with("# [AMDGPU] ")
            && !folder.path("worst/04.md").exists()
    );
}

#[test]
fn a_header_with_no_break_spaces_keeps_its_notes_and_its_arguments() {
    let folder = with_reproducers(&["gisel-neg-into-median"]);
    let index = "index bugs --llc llc-22 --out .";
    folder.negzero(index).ends_with(0);
    let (clean, file) = (folder.read("INDEX.md"), "bugs/gisel-neg-into-median.ll");
    let text = folder.read(file);
    let (header, function) = text.split_at(text.find("\ndefine").unwrap());
    folder.write(file, header.replace(' ', "\u{a0}") + function);
    folder.negzero(index).ends_with(0);
    assert_eq!(folder.read("INDEX.md"), clean);
}

#[test]
fn the_findings_of_a_campaign_need_no_notes() {
    let folder = with_reproducers(&[]);
    for name in ["neg-into-median", "gisel-neg-into-median"] {
        let text = fs::read_to_string(reports().join(format!("llc-22/{name}.ll"))).unwrap();
        let bare = text
            .lines()
            .filter(|it| !it.contains("NOTE:") && !it.contains("TWIN:"));
        folder.write(
            &format!("bugs/<{name}> |(1).ll"),
            format!("\u{feff}{}", Vec::from_iter(bare).join("\r\n")),
        );
    }
    folder
        .negzero("index bugs --llc llc-22 --out out")
        .ends_with(0)
        .says("1 bug in 2 reproducers");
    assert!(
        folder.read("out/INDEX.md").contains(
            r"[\<neg-into-median\> \|(1)](../bugs/%3Cneg-into-median%3E%20%7C%281%29.ll)"
        )
    );
}

#[test]
fn a_file_that_cannot_be_read_or_trusted_leaves_the_index_as_it_was() {
    let folder = with_reproducers(&["ceil-loses-minus-zero"]);
    folder.write("INDEX.md", "old");
    for (header, cause) in [
        ("", "no comment at its top"),
        ("; negzero check a.ll --mcpu gfx900 -- -load=a.so", "-load"),
    ] {
        folder.write(
            "bugs/bad.ll",
            format!("{header}\ndefine void @f() {{ ret void }}"),
        );
        folder
            .negzero("index bugs --llc llc-22 --out .")
            .ends_with(2)
            .says("bad.ll")
            .says(cause);
        assert_eq!(folder.read("INDEX.md"), "old");
    }
}

#[test]
fn the_committed_index_has_each_reproducer_and_the_readme_has_its_count() {
    let index = fs::read_to_string(reports().join("INDEX.md")).unwrap();
    for folder in ["llc-22", "llvm-main", "llvm-tests"] {
        for entry in fs::read_dir(reports().join(folder)).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            assert!(
                !name.ends_with(".ll") || index.contains(&format!("({folder}/{name})")),
                "{name}"
            );
        }
    }
    let words = Vec::from_iter(index.lines().nth(2).unwrap().split(' '));
    let readme = include_str!("../../../../../README.md");
    assert!(readme.contains(&format!(
        "{} bugs in LLVM, of which {} are live",
        words[0], words[5]
    )));
}

#[test]
#[ignore = "it compiles each reproducer dozens of times"]
fn nine_in_ten_reproducers_are_blamed_on_one_confirmed_pass() {
    let folders = ["llc-22", "llvm-tests"].map(|it| reports().join(it).display().to_string());
    let outcome = Folder::with("").negzero(&format!(
        "index {} --llc llc-22 --out out --format json",
        folders.join(" ")
    ));
    let mut wrong = outcome.ends_with(0).records();
    wrong.retain(|it| it["rules"][0].is_object());
    let confirmed = wrong.iter().filter(|it| it["confirmed"] == true).count();
    let stepped = wrong.iter().filter(|it| it["step"].is_object()).count();
    assert!(
        wrong.len() >= 100 && 10 * confirmed >= 9 * wrong.len() && stepped >= 20,
        "{confirmed} and {stepped} of {}",
        wrong.len()
    );
}

#[test]
fn a_report_for_the_newest_compiler_is_in_its_dialect() {
    let folder = with_reproducers(&["canonicalize-through-bitcast-dropped"]);
    // It stands for an LLVM that reads the denormal mode only as `denormal_fpenv`.
    let translate = r#"s/"denormal-fp-math[^"]*"="[^"]*"//g; s/denormal_fpenv\([^)]*\)/"denormal-fp-math"="preserve-sign"/"#;
    folder.script("next", &format!("[ \"$1\" = --version ] && exec echo LLVM version 23.0.0 amdgcn\nsed -E '{translate}' | llc-22 \"$@\""));
    folder
        .negzero("index bugs --llc llc-22 --llc ./next --out .")
        .ends_with(0)
        .says("1 live in llc 23.0.0");
    assert!(folder.read("worst/01.md").contains("denormal_fpenv"));
}
