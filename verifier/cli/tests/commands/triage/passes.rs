//! Blame through branches, memory and GlobalISel, tested without the pass, and taken below it.

use negzero_check::{Compiler, Flags, Input, Settings, Toolchain};
use negzero_triage::{Bug, Setup};
use serde_json::{Value, json};

use super::{Folder, SUBTRACT};

/// Triages a file of `reports/llc-22` with the options in its header.
pub fn reported(name: &str) -> (Folder, Value) {
    let path = format!(
        "{}/../../reports/llc-22/{name}.ll",
        env!("CARGO_MANIFEST_DIR")
    );
    let text = std::fs::read_to_string(path).unwrap();
    let options = text.lines().next().unwrap().split_once(".ll ").unwrap().1;
    let folder = Folder::with(&text);
    let bug = folder.triage(options).ends_with(1).record();
    (folder, bug)
}

/// The verdict on a bug's reduced function, with one more argument of llc.
fn verdict_with(folder: &Folder, bug: &Value, argument: &Value) -> String {
    let flags = Vec::from_iter(
        bug["flags"]
            .as_array()
            .unwrap()
            .iter()
            .chain([argument])
            .map(Value::to_string),
    );
    let check = format!(
        "check bug/reduced.ll --mcpu {} --llc llc-22 --format json -- {}",
        bug["cpu"],
        flags.join(" ")
    );
    folder.negzero(&check).field("verdict").remove(0)
}

#[test]
fn a_pass_that_sets_the_mode_wrongly_is_blamed() {
    let (_, bug) = reported("rounding-mode-not-restored");
    assert_eq!(
        (&bug["passes"], &bug["confirmed"]),
        (&json!(["si-mode-register"]), &json!(true))
    );
}

#[test]
fn a_pass_is_confirmed_by_compiling_without_it() {
    for (name, pass) in [
        ("or-drops-high-word", "si-fold-operands"),
        ("sdwa-extends-short-shift", "si-peephole-sdwa"),
    ] {
        let (folder, bug) = reported(name);
        assert_eq!(
            (&bug["passes"], &bug["without_pass"]["result"]),
            (&json!([pass]), &json!("right"))
        );
        assert_eq!(
            verdict_with(&folder, &bug, &bug["without_pass"]["arguments"][0]),
            "proved"
        );
    }
}

#[test]
fn a_pass_that_the_code_is_wrong_without_is_not_confirmed() {
    let (folder, bug) = reported("or-drops-high-word");
    // It leaves out another pass, and the code changes but stays wrong.
    folder.script("llc", r#"case "$*" in *opt-disable*) llc-22 $(echo "$*" | sed 's/-opt-disable=[a-z-]*//') | sed 's/^\ts_setpc/\ts_nop 0\n&/';; *) exec llc-22 "$@";; esac"#);
    let again = folder
        .triage(&format!(
            "--mcpu {} --llc ./llc -- -global-isel",
            bug["cpu"]
        ))
        .ends_with(1)
        .record();
    assert_eq!(
        (&again["confirmed"], &again["without_pass"]["result"]),
        (&json!(false), &json!("still-wrong"))
    );
    assert!(folder.read("bug/report.md").contains("NOT confirmed"));
}

#[test]
fn the_step_of_the_dag_combiner_and_the_rule_of_a_combiner_are_named() {
    for (name, kind) in [
        ("neg-into-median", "combine"),
        ("gisel-neg-into-median", "rule"),
    ] {
        let (folder, bug) = reported(name);
        assert_eq!(bug["step"]["kind"], kind);
        assert_ne!(
            verdict_with(&folder, &bug, &bug["step"]["argument"]),
            "miscompile"
        );
        assert!(
            bug["step"]["with"][0]
                .as_str()
                .unwrap()
                .starts_with("v_med3_f32")
        );
    }
    let selected = Folder::with(SUBTRACT)
        .triage("--mcpu gfx900 --llc llc-22")
        .record();
    assert_eq!(
        (&selected["step"], &selected["confirmed"]),
        (&Value::Null, &json!(true))
    );
}

#[test]
fn a_fault_between_lanes_is_not_blamed_on_the_pass_that_bares_it_to_one() {
    let (_, bug) = reported("divergent-phi-in-scalar-register");
    assert!(
        bug["passes"]
            .as_array()
            .unwrap()
            .contains(&json!("regbankselect")),
        "{}",
        bug["passes"]
    );
}

/// A kernel with a load, a divergent branch and a store. `work` gives `%r` from `%x`.
fn kernel(work: &str) -> String {
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %p, i16 %n, float %y) {{
        entry:
          %id = call i32 @llvm.amdgcn.workitem.id.x()
          %at = getelementptr float, ptr addrspace(1) %p, i32 %id
          %x = load float, ptr addrspace(1) %at
          %n32 = zext i16 %n to i32
          %in = icmp ult i32 %id, %n32
          br i1 %in, label %then, label %done
        then:
          {work}
          store float %r, ptr addrspace(1) %at
          br label %done
        done:
          ret void
        }}"
    )
}

#[test]
fn each_pass_of_a_kernel_with_branches_and_memory_is_checked() {
    let median =
        "%m = call float @llvm.amdgcn.fmed3.f32(float %x, float %y, float 2.0)\n%r = fneg float %m";
    let right = "%r = fmul float %x, %y";
    for cpu in ["fiji", "gfx90a", "gfx1100"] {
        let folder = Folder::with("");
        // Only the printer is wrong here, so each pass before it has to be shown right.
        folder.planted_llc("llc", "s/v_mul_f32/v_add_f32/");
        for (work, llc, flags, pass) in [
            (median, "llc-22", "", "amdgpu-isel"),
            (
                median,
                "llc-22",
                "-global-isel",
                "amdgpu-prelegalizer-combiner",
            ),
            (right, "./llc", "", "asm-printer"),
            (right, "./llc", "-global-isel", "asm-printer"),
        ] {
            let compiler = Compiler::Llc(
                Toolchain::open(if llc == "./llc" {
                    folder.path("llc")
                } else {
                    llc.into()
                })
                .unwrap(),
            );
            let flags = Flags::new(&Vec::from_iter(flags.split_whitespace())).unwrap();
            let check = compiler
                .checks(&Input::new("a.ll", kernel(work)), Some(cpu), &flags)
                .unwrap()
                .remove(0);
            let bug = Bug::unreduced(
                &Setup::of(&compiler, &check),
                &check,
                &check.decide(&Settings::default()),
            );
            assert_eq!(
                bug.unwrap().diagnosis.blame.passes(),
                [pass],
                "{cpu} {flags:?}"
            );
        }
    }
}

#[test]
#[ignore = "needs ../shared beside the checkout"]
fn a_late_pass_is_blamed_across_a_branch() {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../../shared/public-reports/scc_lost_before_cselect.ll"
    );
    let folder = Folder::with(&std::fs::read_to_string(path).unwrap());
    let bug = folder
        .triage("--mcpu gfx90a --llc llc-22")
        .ends_with(1)
        .record();
    assert_eq!(bug["passes"], json!(["si-pre-emit-peephole"]));
}

#[test]
fn each_pass_of_a_function_with_a_loop_is_checked() {
    let folder = Folder::with(
        "define float @f(float %x, float %y, i1 %twice) {
        entry:
          br label %loop
        loop:
          %v = phi float [ %x, %entry ], [ %r, %loop ]
          %again = phi i1 [ %twice, %entry ], [ false, %loop ]
          %r = fmul float %v, %y
          br i1 %again, label %loop, label %done
        done:
          ret float %r
        }",
    );
    folder.planted_llc("llc", "s/v_mul_f32/v_add_f32/");
    std::fs::create_dir(folder.path("bugs")).unwrap();
    folder.write(
        "bugs/a.ll",
        format!(
            "; negzero check a.ll --mcpu gfx900\n{}",
            folder.read("a.ll")
        ),
    );
    let bug = folder
        .negzero("index bugs --llc ./llc --out . --format json")
        .ends_with(0)
        .record();
    assert_eq!(bug["passes"], json!(["asm-printer"]));
}
