//! The page in a browser.

use std::fs;

use super::{FUNCTIONS, Folder};

pub fn checked() -> Folder {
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
        page.texts("#headline"),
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
    let again = folder.enter_in_report(&page.texts("#findings .command")[0], 1);
    assert!(again.ends_with("1 check: 1 miscompile\n"), "{again}");

    page.filter("mark", "");
    page.unfold("approximations");
    assert_eq!(page.texts("#approximations circle").len(), 2 * 52);
    let line = page.texts("#approximations summary").remove(0);
    assert!(
        line.contains("the worst of 52 samples is ") && !line.contains("at most"),
        "{line}"
    );
    let [ulps, input] = [" is ", " at "].map(|word| {
        line.split(word)
            .nth(1)
            .unwrap()
            .split(' ')
            .next()
            .unwrap()
            .replace(',', "")
            .parse::<f64>()
            .unwrap()
    });
    assert!(ulps > 5000.0 && input.sin().abs() < 1e-3, "{line}");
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
    assert_eq!(errors.len(), 52);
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

#[test]
#[ignore = "needs Chromium"]
fn a_finding_is_shown_by_a_record_that_has_a_trace() {
    let folder = checked();
    let records = folder.read("run/records.jsonl");
    let mut bare: serde_json::Value =
        serde_json::from_str(records.lines().next().unwrap()).unwrap();
    bare["evidence"].take();
    bare["cpu"] = "fiji".into();
    folder.write("run/records.jsonl", format!("{bare}\n{records}"));
    let mut page = folder.report(1);
    page.unfold("findings");
    assert_eq!(page.texts(".trace .parts").len(), 1);
    assert!(
        page.texts("#findings pre")
            .iter()
            .any(|it| it.contains("fsub float 0.0, %x"))
    );
}

#[test]
#[ignore = "needs Chromium"]
fn the_lanes_of_a_counterexample_are_shown() {
    let folder = Folder::with(
        "define i32 @f(i32 %x) {
            %r = call i32 @llvm.amdgcn.update.dpp.i32(i32 0, i32 %x, i32 177, i32 15, i32 15, i1 true)
            ret i32 %r
        }",
    );
    folder.planted_llc("llc", r"s/quad_perm:\[1,0,3,2\]/quad_perm:[1,0,3,3]/");
    folder.enter("negzero check a.ll --mcpu gfx900 --llc ./llc --out run", 1);
    let mut page = folder.report(1);
    page.unfold("findings");
    assert_eq!(
        page.texts(".lanes .differs")[0].parse::<u32>().unwrap() % 4,
        3
    );
    assert!(page.texts(".lanes .off").len() >= 28);
    page.assert_quiet();
}

#[test]
#[ignore = "needs Chromium"]
fn the_wrong_element_of_a_launch_is_shown_and_its_command_has_the_buffers() {
    let folder = Folder::with(
        "define amdgpu_kernel void @k(ptr addrspace(1) %y) {
            %i = call i32 @llvm.amdgcn.workitem.id.x()
            %p = getelementptr float, ptr addrspace(1) %y, i32 %i
            %v = load float, ptr addrspace(1) %p
            %r = fadd float %v, 1.0
            store float %r, ptr addrspace(1) %p
            ret void
        }",
    );
    folder.write("k.json", r#"{"workgroup": [64, 1, 1], "grid": [1, 1, 1], "args": [{"name": "y", "buffer": "f32", "count": 64}]}"#);
    folder.planted_llc("llc", "s/v_add_f32/v_sub_f32/");
    folder.enter(
        "negzero check a.ll --mcpu gfx900 --llc ./llc --launch k.json --out run",
        1,
    );
    let mut page = folder.report(1);
    page.unfold("findings");
    assert!(
        page.texts("#findings h3")
            .contains(&"The first wrong element is y[0]".to_owned())
    );
    assert_eq!(page.texts("#findings .field-1").len(), 2);
    assert!(
        page.texts("#findings pre")
            .iter()
            .any(|it| it.contains("The code's store: work-item"))
    );
    for name in ["a.ll", "k.json"] {
        fs::remove_file(folder.path(name)).unwrap();
    }
    assert!(
        folder
            .enter_in_report(&page.texts("#findings .command")[0], 1)
            .contains("y[0]")
    );
    page.assert_quiet();
}
