//! The page in a browser.

use std::fs;

use super::{FUNCTIONS, Folder};

fn checked() -> Folder {
    let folder = Folder::holding("a.ll", FUNCTIONS);
    folder.enter(
        "negzero check a.ll --mcpu gfx900,gfx1100 --llc llc-22 --out run",
        1,
    );
    folder
}

#[test]
#[ignore = "needs Chromium"]
fn a_run_against_llc_is_filtered_and_its_finding_opened() {
    let folder = checked();
    folder.enter("negzero report run --out report", 1);
    let mut page = folder.page().expect("chromium is installed");
    assert_eq!(
        page.texts("h1"),
        ["negzero: 1 new finding, 0 gone, 0 known"]
    );
    assert_eq!(
        page.texts("#totals span"),
        ["2 miscompile", "2 bounded", "2 proved"]
    );
    assert_eq!(page.texts("#files td"), ["a.ll", "2", "2", "2"]);

    page.filter("target", "gfx1100");
    assert_eq!(page.texts("#targets td"), ["gfx1100", "1", "1", "1"]);
    page.filter("search", "SUM");
    assert_eq!(page.texts("#checks .badge"), ["proved"]);
    assert_eq!(page.texts("#findings p"), ["None matches the filters."]);
    page.filter("search", "");
    page.filter("mark", "new");
    assert_eq!(page.texts("#checks .badge"), ["miscompile"]);

    page.unfold("findings");
    assert_eq!(page.texts(".bits span").len(), 2 * 32);
    assert_eq!(page.texts(".bits .differs").len(), 2);
    assert_eq!(page.texts(".bits .field-0 .differs").len(), 2);
    assert!(page.texts(".trace .parts")[0].starts_with("v_mul_f32"));
    let again = folder.enter(&page.texts("#findings .command")[0], 1);
    assert!(again.ends_with("1 check: 1 miscompile\n"), "{again}");

    page.filter("mark", "");
    page.unfold("approximations");
    assert_eq!(page.texts("#approximations circle").len(), 2 * 48);
    page.unfold("opcodes");
    assert!(
        page.texts(".opcodes div")
            .contains(&"v_sin_f322".to_owned())
    );
    page.assert_quiet();
}

#[test]
fn the_plotted_error_of_a_sine_is_that_of_its_scaling() {
    let records = checked().read("run/records.jsonl");
    let line = records
        .lines()
        .find(|line| line.contains("\"sine\""))
        .unwrap();
    let entry: negzero_campaign::store::Entry = serde_json::from_str(line).unwrap();
    let errors = entry.evidence.unwrap().errors;
    assert_eq!(errors.len(), 48);
    for [input, _, absolute] in errors {
        let turns = f64::from(input as f32 * (1.0 / std::f64::consts::TAU) as f32);
        let [ideal, scaled] =
            [input, turns.fract() * std::f64::consts::TAU].map(|x| x.sin() as f32);
        let expected = f64::from((ideal - scaled).abs());
        assert!(
            (absolute - expected).abs() < 1e-7,
            "{absolute} and {expected} at {input}"
        );
    }
}

#[test]
fn fifty_thousand_checks_make_a_small_document() {
    let folder = checked();
    let records = folder.read("run/records.jsonl");
    let [wrong, right] = [0, 1].map(|at| records.lines().nth(at).unwrap());
    let renamed = |number: usize| {
        let record = if number.is_multiple_of(100) {
            wrong
        } else {
            right
        };
        record.replace("a.ll", &format!("file{}.ll", number / 50)) + "\n"
    };
    fs::write(
        folder.path("run/records.jsonl"),
        String::from_iter((0..50_000).map(renamed)),
    )
    .unwrap();
    folder.enter("negzero report run --out report", 1);
    assert!(folder.read("report/summary.md").contains("And 470 more"));
    let Some(mut page) = folder.page() else {
        return;
    };
    assert!(
        page.run("document.querySelectorAll('*').length")
            .as_u64()
            .unwrap()
            < 2000
    );
    page.filter("search", "file998.ll");
    assert_eq!(page.texts("#checks p"), ["50 of 50,000 checks"]);
    assert_eq!(page.texts("#findings strong"), ["@from_zero in file998.ll"]);
    page.run("document.querySelector('#checks button').click()");
    assert_eq!(page.texts("#checks .badge").len(), 50);
    page.assert_quiet();
}
