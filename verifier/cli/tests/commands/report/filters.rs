//! The filters, and the address that holds them.

use super::page::checked;
use super::{FUNCTIONS, Folder};

#[test]
#[ignore = "needs Chromium"]
fn a_link_and_reload_and_back_keep_the_filters_and_the_finding() {
    let folder = checked();
    let mut page = folder.report(1);
    page.filter("target", "gfx1100");
    for typed in ["f", "from", "from_zero"] {
        page.filter("search", typed);
    }
    page.unfold("findings");
    assert_eq!(
        page.run("document.querySelector('#findings a').href"),
        page.run("location.href")
    );
    let link = page.run("location.href");

    page.reload();
    page.wait_for("!!document.querySelector('#findings details[open] .command')");
    assert_eq!(
        page.run("search.value + ' ' + target.value"),
        "from_zero gfx1100"
    );
    page.run("history.back()");
    page.wait_for(
        "!document.querySelector('#findings details[open]') && search.value == 'from_zero'",
    );
    page.run("history.back()");
    page.wait_for("search.value == '' && target.value == 'gfx1100'");
    assert_eq!(page.texts("#checks .badge").len(), 3);

    page.run(&format!("location.href = {link}"));
    page.wait_for("!!document.querySelector('#findings details[open] .command')");
    page.run("location.hash = 'finding=other&verdict=none'");
    page.wait_for("!!document.querySelector('#findings .notice')");
    assert_eq!(page.texts("#findings strong").len(), 1);
    page.assert_quiet();
}

#[test]
#[ignore = "needs Chromium"]
fn counts_and_examples_follow_the_filters() {
    let folder = Folder::with(FUNCTIONS);
    folder.script(
        "llc",
        "case \"$*\" in *fiji*) echo 'LLVM ERROR: broken' >&2; exit 1;; esac\nexec llc-22 \"$@\"",
    );
    folder.enter("negzero check a.ll --function from_zero --mcpu fiji,gfx900,gfx1100 --llc ./llc --out run -- -O3", 1);
    let mut page = folder.report(1);
    assert_eq!(page.texts("#totals .badge"), ["2 miscompile", "1 error"]);
    for (id, value, totals, extent, example) in [
        (
            "verdict",
            "miscompile",
            "2 miscompile",
            "2 cases on gfx1100, gfx900",
            "gfx900",
        ),
        ("verdict", "error", "1 error", "1 case on fiji", "fiji"),
        (
            "target",
            "gfx1100",
            "1 miscompile",
            "1 case on gfx1100",
            "gfx1100",
        ),
        (
            "search",
            "gfx1100 -O3",
            "1 miscompile",
            "1 case on gfx1100",
            "gfx1100",
        ),
    ] {
        page.filter(id, value);
        assert_eq!(page.texts("#totals .badge"), [totals]);
        assert_eq!(page.texts("#findings summary .muted"), [extent]);
        page.unfold("findings");
        assert!(
            page.texts("#findings .command")[0].contains(example),
            "{value}"
        );
        page.filter(id, "");
    }
    page.filter("search", "-O0");
    assert_eq!(page.texts("#findings p"), ["None matches the filters."]);
    page.assert_quiet();
}

#[test]
#[ignore = "needs Chromium"]
fn the_findings_of_a_campaign_are_found_by_their_targets() {
    let folder = Folder::with("");
    folder.enter(
        "negzero fuzz --inject drop-neg --mcpu gfx900,gfx1030 --cases 140 --out run",
        1,
    );
    let mut page = folder.report(1);
    page.filter("verdict", "miscompile");
    assert_eq!(page.texts("#totals .badge").len(), 1);
    page.filter("search", "gfx1030");
    let extents = page.texts("#findings summary .muted");
    assert!(
        !extents.is_empty()
            && extents
                .iter()
                .all(|it| it.contains("gfx1030") && !it.contains("gfx900")),
        "{extents:?}"
    );
    page.assert_quiet();
}
