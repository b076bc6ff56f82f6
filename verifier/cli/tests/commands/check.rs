//! `check`, `lit`, `refine` and `run`.

use std::path::Path;

use serde_json::Value;

use crate::{FROM_ZERO, RIGHT, WRONG, example, lit_test};

#[test]
fn a_counterexample_is_explained_stored_and_replayed() {
    let folder = example();
    let text = folder.negzero("check a.ll --mcpu gfx900 --asm wrong.s --out results");
    assert_eq!(text.status, 1);
    assert!(
        text.stdout.contains("a zero of the wrong sign")
            && text.stdout.contains("0x80000000 (-0.0)"),
        "{}",
        text.stdout
    );

    let replayed =
        folder.negzero("run a.ll --asm wrong.s --witness results/records.jsonl --format json");
    assert_eq!(
        (replayed.status, &replayed.records()[0]["allowed"]),
        (1, &Value::Bool(false))
    );
    let other = folder.negzero("run a.ll --mcpu gfx900 --asm wrong.s --args 0x3f800000 --trace");
    assert!(
        other.status == 0 && other.stdout.contains("; v0 = 0xbf800000"),
        "{}",
        other.stdout
    );
}

#[test]
fn undecided_runs_have_status_3() {
    let folder = example();
    let call = "define void @g() {\n  call void @h()\n  ret void\n}\ndeclare void @h()\n";
    folder.write("both.ll", format!("{FROM_ZERO}{call}"));
    let status = |options: &str| {
        folder
            .negzero(&format!("check both.ll --mcpu gfx900{options}"))
            .status
    };
    assert_eq!(
        [status(""), status(" --strict"), status(" --function g")],
        [0, 3, 3]
    );
}

#[test]
fn refine_compares_src_with_tgt() {
    let folder = example();
    let target = "define float @tgt(float %x) {\n  %y = fneg float %x\n  ret float %y\n}\n";
    for (flag, status) in [("fsub", 1), ("fsub nsz", 0)] {
        folder.write(
            "fold.ll",
            &(FROM_ZERO.replace("@f", "@src").replace("fsub", flag) + target),
        );
        assert_eq!(folder.negzero("refine fold.ll --strict").status, status);
    }
}

#[test]
fn mir_goes_through_llc() {
    let folder = example();
    let body = "  bb.0:\n    liveins: $vgpr0\n    %0:vgpr(s32) = COPY $vgpr0\n    %1:vgpr(s32) = G_FNEG %0\n    \
                %2:vgpr(s32) = G_FPTOSI %1\n    $vgpr0 = COPY %2\n";
    folder.write(
        "a.mir",
        format!("---\nname: f\nlegalized: true\nregBankSelected: true\nbody: |\n{body}...\n"),
    );
    assert_eq!(
        folder
            .negzero("check a.mir --mcpu fiji --llc llc-22 --strict")
            .status,
        0
    );

    let selected = |modifiers: u32| {
        let code = format!(
            "%1:vgpr_32 = V_CVT_I32_F32_e64 {modifiers}, $vgpr0, 0, 0, implicit $mode, implicit $exec"
        );
        folder.write(
            "b.mir",
            format!("---\nname: f\nbody: |\n  bb.0:\n    {code}\n    $vgpr0 = COPY %1\n...\n"),
        );
        folder
            .negzero("refine a.mir b.mir --mcpu fiji --strict")
            .status
    };
    assert_eq!([0, 1, 2, 3].map(selected), [1, 0, 1, 1]);
}

#[test]
fn a_review_fails_only_on_what_the_patch_broke() {
    let folder = example();
    folder.tool("git", "init");
    let review = |before: &str, after: &str| {
        folder.write("t.ll", lit_test(before));
        folder.tool("git", "add t.ll");
        folder.tool(
            "git",
            "-c user.name=test -c user.email=test@example.com commit --allow-empty -m test",
        );
        folder.write("t.ll", format!("; a new comment\n{}", lit_test(after)));
        let outcome = folder.negzero("lit t.ll --base HEAD --format json");
        (outcome.status, outcome.field("change").concat())
    };
    assert_eq!(review(RIGHT, WRONG), (1, "newly-wrong".into()));
    assert_eq!(
        review(RIGHT, "v_unheard_of v0"),
        (1, "no-longer-decided".into())
    );
    assert_eq!(review(WRONG, RIGHT), (0, "fixed".into()));
    assert_eq!(
        review(WRONG, "v_mov_b32_e32 v0, v0"),
        (1, "newly-wrong".into())
    );
    assert_eq!(review(WRONG, WRONG), (0, String::new()));
    assert_eq!(folder.negzero("lit t.ll --base nowhere").status, 2);
}

#[test]
fn lit_validates_the_record_or_the_compiler() {
    let folder = example();
    folder.write("t.ll", lit_test(WRONG));
    let recorded = folder.negzero("lit .");
    assert!(
        recorded.status == 1
            && recorded
                .stdout
                .ends_with("1 check: 1 miscompile; 1 RUN line skipped\n"),
        "{}",
        recorded.stdout
    );
    assert_eq!(folder.negzero("lit t.ll --llc llc-22 --strict").status, 0);

    folder.write(
        "t.ll",
        lit_test(WRONG).replace("-mcpu=fiji", "-mcpu=fiji -load=plugin.so"),
    );
    assert!(
        folder
            .negzero("lit t.ll --llc llc-22 --format json")
            .field("reason")[0]
            .contains("not passed on")
    );
}

#[test]
fn the_order_of_records_does_not_depend_on_jobs() {
    let folder = example();
    let names: Vec<_> = (0..40).map(|n| format!("f{n}")).collect();
    let functions = names.iter().zip(0..).map(|(name, n)| {
        FROM_ZERO
            .replace("@f", &format!("@{name}"))
            .replace("0.0", &format!("{}.0", n % 7))
    });
    folder.write("many.ll", functions.collect::<String>());
    for jobs in [1, 5] {
        assert_eq!(
            folder
                .negzero(&format!(
                    "check many.ll --mcpu gfx900 --format json --jobs {jobs}"
                ))
                .field("function"),
            names
        );
    }
}

#[test]
#[ignore = "needs ../shared beside the checkout"]
fn llvm_records_three_cut_bfloat_results() {
    let test =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/llvm-tests/core/fneg.bf16.ll");
    assert!(test.exists(), "there is no {}", test.display());
    let folder = example();
    std::os::unix::fs::symlink(test, folder.path("t.ll")).unwrap();
    let records = folder.negzero("lit t.ll --format json").records();
    let unproved = records
        .iter()
        .filter(|record| record["verdict"] != "proved");
    let unproved: Vec<_> = unproved
        .map(|record| ["verdict", "cpu", "function"].map(|key| record[key].as_str().unwrap()))
        .collect();
    let names = [
        "v_fneg_fold_bf16",
        "v_fneg_fold_v2bf16",
        "v_extract_fneg_fold_v2bf16",
    ];
    assert_eq!(
        (records.len(), unproved),
        (
            55,
            names.map(|name| ["miscompile", "kaveri", name]).to_vec()
        )
    );
}

#[test]
fn each_command_has_examples_and_completions() {
    let folder = example();
    let help = folder.negzero("--help").ends_with(0).stdout;
    let lines = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let commands = lines.map_while(|line| line.split_whitespace().next());
    let commands: Vec<_> = commands.filter(|&name| name != "help").collect();
    assert!(commands.contains(&"triage"), "{help}");
    folder.write("script", folder.negzero("completions bash").stdout);
    let complete = "source ./script; COMP_WORDS=(negzero ''); COMP_CWORD=1; \
                    _negzero negzero '' negzero; echo ${COMPREPLY[@]}";
    let offered = folder.tool("bash", &format!("-c \"{complete}\""));
    for name in commands {
        folder.negzero(&format!("{name} --help")).says("\nExample");
        assert!(
            offered.split_whitespace().any(|word| word == name),
            "{offered}"
        );
    }
}
