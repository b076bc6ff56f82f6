//! RUN lines and CHECK lines.

use negzero_ir::parse_module;
use negzero_llvm::recorded::{Checks, IrContext};
use negzero_llvm::{Flags, Pipeline, RunKind, Tool, run_lines};

fn pipeline(test: &str) -> Pipeline {
    match run_lines(test).remove(0).kind {
        RunKind::Compiles(pipeline) => pipeline,
        RunKind::Skipped(reason) => panic!("{reason}"),
    }
}

#[test]
fn a_pipeline_spans_lines() {
    let pipeline = pipeline(
        "; XUN: llc %s\n; RUN: sed 's/TY/half/g' %s|opt -S -passes='a|b' \\\r\n\
         ; RUN: | llc -mcpu fiji -o - 2>%t | FileCheck --check-prefix A -check-prefixes=B,C %s",
    );
    assert_eq!(
        pipeline
            .stages
            .iter()
            .map(|stage| stage.tool)
            .collect::<Vec<_>>(),
        [Tool::Opt, Tool::Llc]
    );
    assert_eq!(pipeline.stages[0].flags.value("passes"), Some("a|b"));
    assert_eq!(pipeline.last().flags.arguments(), ["-mcpu=fiji"]);
    assert_eq!(pipeline.prefixes, ["A", "B", "C"]);
    assert_eq!(pipeline.input("TY TY\n").unwrap(), "half half\n");
}

#[test]
fn other_commands_are_skipped() {
    for command in [
        "not llc < %s",
        "llc -filetype=obj %s",
        "llc %t.ll",
        "touch x && llc %s",
        "llc %s | llvm-mc",
        "llc '%s",
        "sed 's/a.*/b/' %s | llc",
    ] {
        assert!(
            matches!(
                run_lines(&format!("; RUN: {command}"))[0].kind,
                RunKind::Skipped(_)
            ),
            "{command}"
        );
    }
}

#[test]
fn flags_that_reach_outside_are_refused() {
    let is_harmless = |flag: &str| Flags::new(&[flag]).unwrap().check_harmless().is_ok();
    for flag in [
        "-load=x.so",
        "--load-pass-plugin=x.so",
        "@more",
        "-pass-remarks-output=x",
        "-split-dwarf-file=x",
        "-passes=dot-cfg",
    ] {
        assert!(!is_harmless(flag), "{flag}");
    }
    for flag in [
        "-amdgpu-scalarize-global-loads=false",
        "-amdgpu-load-store-vectorizer=0",
        "-O0",
        "-mattr=+real-true16",
    ] {
        assert!(is_harmless(flag), "{flag}");
    }
}

#[test]
fn only_a_whole_body_is_recovered() {
    let whole = "; A-LABEL: f:\n; A: ; %bb.0:\n; A-NEXT: v_mov_b32_e32 v0, v1\n; B-NEXT: s_nop 0\n; A-NEXT: s_setpc_b64 s[30:31]\n";
    let read = |text: &str| Checks::read(text).under(&["A".to_owned()]).assembly("f", 1);
    assert_eq!(
        read(whole)
            .unwrap()
            .items
            .iter()
            .map(|item| item.line)
            .collect::<Vec<_>>(),
        [3, 5]
    );
    for (old, new) in [
        ("A-NEXT: v_", "A: v_"),
        ("A-NEXT: v_", "A-DAG: v_"),
        ("v1", "v{{[0-9]+}}"),
        ("v1", "[[R]]"),
        ("A-NEXT: s_setpc", "B-NEXT: s_setpc"),
        ("f:", "g:"),
    ] {
        assert!(
            read(&whole.replace(old, new))
                .unwrap_err()
                .reason
                .starts_with("no complete recorded body"),
            "{new}"
        );
    }
}

#[test]
fn each_style_of_recorded_ir_gives_the_function_back() {
    let body = "entry:\n  br i1 %c, label %a.b, label %end\na.b:\n  %q = fdiv float 1.0, %x.y, !fpmath !0\n  br label %end\n\
                end:\n  %r = phi float [ %q, %a.b ], [ %x.y, %entry ]\n  ret float %r\n}\n!0 = !{float 2.5}\n";
    let old = "; CHECK-LABEL: @f(
; CHECK-NEXT:  entry:
; CHECK-NEXT:    br i1 [[C:%.*]], label [[A_B:%.*]], label [[END:%.*]]
; CHECK:       a.b:
; CHECK-NEXT:    [[Q:%.*]] = fdiv float 1.000000e+00, [[X_Y:%.*]], !fpmath !7
; CHECK-NEXT:    br label [[END]]
; CHECK:       end:
; CHECK-NEXT:    [[R:%.*]] = phi float [ [[Q]], [[A_B]] ], [ [[X_Y]], [[ENTRY:%.*]] ]
; CHECK-NEXT:    ret float [[R]]
";
    let new = "; CHECK-LABEL: define float @f(
; CHECK-SAME: float [[X_Y:%.*]], i1 [[C:%.*]]) #[[ATTR0:[0-9]+]] {
; CHECK-NEXT:  [[ENTRY:.*]]:
; CHECK-NEXT:    br i1 [[C]], label %[[A_B:.*]], label %[[END:.*]]
; CHECK:       [[A_B]]:
; CHECK-NEXT:    [[Q:%.*]] = fdiv float 1.000000e+00, [[X_Y]], !fpmath [[META0:![0-9]+]]
; CHECK-NEXT:    br label %[[END]]
; CHECK:       [[END]]:
; CHECK-NEXT:    [[R:%.*]] = phi float [ [[Q]], %[[A_B]] ], [ [[X_Y]], %[[ENTRY]] ]
; CHECK-NEXT:    ret float [[R]]
; CHECK: [[META0]] = !{float 2.500000e+00}
";
    for checks in [old, new] {
        let test = format!("define float @f(float %x.y, i1 %c) {{\n{checks}{body}");
        let source = parse_module(&test)
            .unwrap()
            .functions
            .remove(0)
            .function
            .unwrap();
        let recorded = Checks::read(&test)
            .under(&["CHECK".to_owned()])
            .ir(&source, &IrContext::new(&test))
            .unwrap();
        let plain = |text: String| text.to_lowercase().replace("a_b", "a.b");
        assert_eq!(plain(recorded.to_string()), plain(source.to_string()));
    }
}
