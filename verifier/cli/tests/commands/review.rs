//! What `lit --base` says of edits that it cannot check, and how it points at those that it can.

use crate::{Folder, RIGHT, WRONG, lit_test};

const REVIEW: &str = "lit a.ll --base HEAD";

/// A repository in which `a.ll` was committed as `before`, and is now `after`.
fn patched(before: &str, after: &str) -> Folder {
    let folder = Folder::with(before);
    folder.tool("git", "init -q");
    folder.tool("git", "add a.ll");
    folder.tool(
        "git",
        "-c user.name=test -c user.email=test@example.invalid commit -qm base",
    );
    folder.write("a.ll", after);
    folder
}

#[test]
fn a_wrong_edit_is_shown_and_annotated_at_its_check_line() {
    let folder = patched(&lit_test(RIGHT), &lit_test(WRONG));
    let outcome = folder.negzero(&format!("{REVIEW} --github")).ends_with(1);
    let outcome = outcome
        .says("edited at a.ll:5")
        .says(&format!("| -{RIGHT}\n    | +{WRONG}\n"));
    let annotations = Vec::from_iter(outcome.stdout.lines().filter(|it| it.starts_with("::")));
    assert_eq!(annotations.len(), 1);
    assert!(
        annotations[0]
            .starts_with("::error file=a.ll,line=5,title=miscompile a.ll%3A7 @f on fiji%2C RUN")
    );
    assert!(annotations[0].contains("%0A") && annotations[0].contains("wrong sign"));
    let json = folder.negzero(&format!("{REVIEW} --github --format json"));
    assert_eq!(json.says("::error").record()["edit"]["line"], 5);
}

#[test]
fn an_edit_for_a_target_that_is_not_modelled_is_named() {
    for target in ["amdgcn -mcpu=gfx9999", "r600 -mcpu=cypress"] {
        let test = |code| lit_test(code).replace("amdgcn -mcpu=fiji", target);
        let folder = patched(&test(RIGHT), &test(WRONG));
        folder
            .negzero(REVIEW)
            .ends_with(3)
            .says("@f")
            .says("1 changed check: 1 unsupported; 1 not checked");
        let record = folder
            .negzero(&format!("{REVIEW} --format json --out run"))
            .record();
        assert_eq!(record["change"], "not-checked");
        let stored = negzero_campaign::store::read(folder.path("run")).unwrap();
        assert!(stored.entries[0].record.is_unchecked());

        folder.write(
            "a.ll",
            format!("; A comment moves every line.\n{}", test(RIGHT)),
        );
        folder.negzero(REVIEW).ends_with(0).says("0 changed checks");
    }
}

#[test]
fn an_edit_that_is_only_tested_is_not_harmless() {
    let clobbering = |register| {
        lit_test(&format!(
            "{RIGHT}\n; CHECK-NEXT: v_mov_b32_e32 {register}, 0"
        ))
    };
    let folder = patched(&clobbering("v40"), &clobbering("v41"));
    folder
        .negzero(REVIEW)
        .ends_with(0)
        .says("1 tested; 1 not checked");
    folder
        .negzero(&format!("{REVIEW} --strict --github"))
        .ends_with(3)
        .says("::warning file=a.ll,line=6,");
}

#[test]
fn wrong_code_that_a_patch_makes_wrong_in_another_way_is_newly_wrong() {
    let folder = patched(
        &lit_test(WRONG),
        &lit_test("v_xor_b32_e64 v0, v0, s4").replace(
            "v_xor_b32_e64",
            "s_brev_b32 s4, 1\n; CHECK-NEXT: v_xor_b32_e64",
        ),
    );
    folder.negzero(REVIEW).ends_with(0).says("1 still wrong");
    folder.write("a.ll", lit_test("v_or_b32_e32 v0, 0x80000000, v0"));
    folder.negzero(REVIEW).ends_with(1).says("1 newly wrong");
}
