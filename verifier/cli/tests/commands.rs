//! The commands, as a user runs them.

use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

const SUBTRACT: &str =
    "define float @f(float %x) {\n  %y = fsub float 0.0, %x\n  ret float %y\n}\n";
const RIGHT: &str = "v_sub_f32_e32 v0, 0, v0";
const WRONG: &str = "v_xor_b32_e32 v0, 0x80000000, v0";

struct Folder(TempDir);

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Outcome {
    fn records(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    fn field(&self, name: &str) -> Vec<String> {
        self.records()
            .iter()
            .map(|record| record[name].as_str().unwrap().to_owned())
            .collect()
    }
}

impl Folder {
    fn new() -> Self {
        let folder = Folder(tempfile::tempdir().unwrap());
        folder.write("a.ll", SUBTRACT);
        folder.write("wrong.s", &format!("f:\n{WRONG}\ns_setpc_b64 s[30:31]\n"));
        folder
    }

    fn write(&self, name: &str, text: &str) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    fn command(&self, program: &str, arguments: &str) -> Command {
        let mut command = Command::new(program);
        command
            .args(arguments.split(' '))
            .current_dir(self.0.path());
        command
    }

    fn tool(&self, program: &str, arguments: &str) {
        assert!(
            self.command(program, arguments)
                .output()
                .unwrap()
                .status
                .success(),
            "{program} {arguments}"
        );
    }

    fn negzero(&self, arguments: &str) -> Outcome {
        let output = self
            .command(env!("CARGO_BIN_EXE_negzero"), arguments)
            .output()
            .unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome {
            status: output.status.code().unwrap(),
            stdout,
            stderr,
        }
    }
}

fn lit_test(instruction: &str) -> String {
    let checks = format!(
        "; CHECK-LABEL: f:\n; CHECK: ; %bb.0:\n; CHECK-NEXT: {instruction}\n; CHECK-NEXT: s_setpc_b64 s[30:31]\n"
    );
    format!(
        "; RUN: llc -mtriple=amdgcn -mcpu=fiji < %s | FileCheck %s\n; RUN: llc -mtriple=r600 < %s | FileCheck %s\n{checks}{SUBTRACT}"
    )
}

#[test]
fn a_counterexample_is_explained_stored_and_replayed() {
    let folder = Folder::new();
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
fn every_form_of_input_and_code_is_read() {
    let folder = Folder::new();
    folder.write(
        "crlf.ll",
        &format!("\u{feff}; é\n{SUBTRACT}").replace('\n', "\r\n"),
    );
    folder.tool("llvm-as-22", "a.ll -o a.bc");
    folder.write(
        "own.s",
        &folder.negzero("compile a.ll --mcpu gfx900").stdout,
    );
    folder.tool(
        "llvm-mc-22",
        "-triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj own.s -o own.o",
    );
    let dump = folder
        .command("llvm-objdump-22", "-d own.o")
        .output()
        .unwrap()
        .stdout;
    folder.write("own.dump", &String::from_utf8(dump).unwrap());
    for code in [
        "",
        " --llc llc-22",
        " --asm own.s",
        " --asm own.dump --llvm 22",
    ] {
        let outcome = folder.negzero(&format!(
            "check a.ll crlf.ll a.bc --mcpu gfx900 --format json{code}"
        ));
        assert_eq!(
            (outcome.status, outcome.field("verdict")),
            (0, vec!["proved".to_owned(); 3]),
            "{code}"
        );
    }
}

#[test]
fn bad_input_names_its_cause() {
    let folder = Folder::new();
    folder.write("bad.ll", &SUBTRACT.replace("0.0,", "0.0"));
    folder.write("other.s", ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1100\"");
    for (arguments, cause) in [
        ("check bad.ll a.ll --mcpu gfx900", "bad.ll:2:23: "),
        ("check absent.ll --mcpu gfx900", "absent.ll: No such file"),
        ("check a.ll", "--mcpu"),
        ("check a.ll --mcpu gfx9000", "gfx900"),
        ("check a.ll --mcpu gfx900 --llc ./absent", "install LLVM"),
        ("check a.ll --mcpu gfx900 --asm other.s", "is for gfx1100"),
        ("check a.ll --mcpu gfx900 --function g", "no function @g"),
        ("check a.ll --mcpu gfx900 --out a.ll/x", "cannot write"),
        ("run a.ll --mcpu gfx900 --args 0x1,0x2", "arguments"),
        ("refine a.ll", "@src and @tgt"),
    ] {
        let outcome = folder.negzero(arguments);
        assert!(
            outcome.status == 2 && outcome.stderr.contains(cause),
            "{arguments}: {}",
            outcome.stderr
        );
    }
}

#[test]
fn undecided_runs_have_status_3() {
    let folder = Folder::new();
    let call = "define void @g() {\n  call void @h()\n  ret void\n}\ndeclare void @h()\n";
    folder.write("both.ll", &format!("{SUBTRACT}{call}"));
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
    let folder = Folder::new();
    let target = "define float @tgt(float %x) {\n  %y = fneg float %x\n  ret float %y\n}\n";
    for (flag, status) in [("fsub", 1), ("fsub nsz", 0)] {
        folder.write(
            "fold.ll",
            &(SUBTRACT.replace("@f", "@src").replace("fsub", flag) + target),
        );
        assert_eq!(folder.negzero("refine fold.ll --strict").status, status);
    }
}

#[test]
fn mir_goes_through_llc() {
    let folder = Folder::new();
    let body = "  bb.0:\n    liveins: $vgpr0\n    %0:vgpr(s32) = COPY $vgpr0\n    %1:vgpr(s32) = G_FNEG %0\n    \
                %2:vgpr(s32) = G_FPTOSI %1\n    $vgpr0 = COPY %2\n";
    folder.write(
        "a.mir",
        &format!("---\nname: f\nlegalized: true\nregBankSelected: true\nbody: |\n{body}...\n"),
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
            &format!("---\nname: f\nbody: |\n  bb.0:\n    {code}\n    $vgpr0 = COPY %1\n...\n"),
        );
        folder
            .negzero("refine a.mir b.mir --mcpu fiji --strict")
            .status
    };
    assert_eq!([0, 1, 2, 3].map(selected), [1, 0, 1, 1]);
}

#[test]
fn a_review_fails_only_on_what_the_patch_broke() {
    let folder = Folder::new();
    folder.tool("git", "init");
    let review = |before: &str, after: &str| {
        folder.write("t.ll", &lit_test(before));
        folder.tool("git", "add t.ll");
        folder.tool(
            "git",
            "-c user.name=test -c user.email=test@example.com commit --allow-empty -m test",
        );
        folder.write("t.ll", &format!("; a new comment\n{}", lit_test(after)));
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
        (0, "still-wrong".into())
    );
    assert_eq!(review(WRONG, WRONG), (0, String::new()));
    assert_eq!(folder.negzero("lit t.ll --base nowhere").status, 2);
}

#[test]
fn lit_validates_the_record_or_the_compiler() {
    let folder = Folder::new();
    folder.write("t.ll", &lit_test(WRONG));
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
        &lit_test(WRONG).replace("-mcpu=fiji", "-mcpu=fiji -load=plugin.so"),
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
    let folder = Folder::new();
    let names: Vec<_> = (0..40).map(|n| format!("f{n}")).collect();
    let functions = names.iter().zip(0..).map(|(name, n)| {
        SUBTRACT
            .replace("@f", &format!("@{name}"))
            .replace("0.0", &format!("{}.0", n % 7))
    });
    folder.write("many.ll", &functions.collect::<String>());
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
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let folder = Folder::new();
    let mut command = folder.command(env!("CARGO_BIN_EXE_negzero"), "check - --mcpu gfx900");
    let input = std::fs::File::open(folder.0.path().join("a.ll")).unwrap();
    let output = command
        .stdin(input)
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!(
        (output.status.code(), output.stderr),
        (Some(141), Vec::new())
    );
}

#[test]
fn llvm_records_three_cut_bfloat_results() {
    let test =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/llvm-tests/core/fneg.bf16.ll");
    if !test.exists() {
        return eprintln!("skipped: {} is absent", test.display());
    }
    let folder = Folder::new();
    std::os::unix::fs::symlink(test, folder.0.path().join("t.ll")).unwrap();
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
