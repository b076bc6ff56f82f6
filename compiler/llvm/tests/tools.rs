//! Real tools, and stand-ins that misbehave.

use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use negzero_llvm::{Flags, Stage, Tool, ToolError, Toolchain};

fn llc(flags: &[&str]) -> [Stage; 1] {
    [Stage {
        tool: Tool::Llc,
        flags: Flags::new(flags).unwrap(),
    }]
}

#[test]
fn a_failing_function_does_not_cost_the_others() {
    let module = "define float @a(float %x) { ret float %x }
define double @b(double %x) {
  %y = call double @llvm.sin.f64(double %x)
  ret double %y
}
define float @c(float %x) { ret float %x }
declare double @llvm.sin.f64(double)";
    let toolchain = Toolchain::open("llc-22").unwrap();
    let parts = toolchain.compile(
        &llc(&["-mtriple=amdgcn", "-mcpu=gfx900"]),
        module,
        false,
        &["a", "b", "c"],
    );
    let outcomes: Vec<_> = parts
        .iter()
        .map(|part| (part.functions.clone(), part.output.is_ok()))
        .collect();
    assert_eq!(outcomes, [(0..1, true), (1..2, false), (2..3, true)]);
    assert!(
        parts[1]
            .output
            .clone()
            .unwrap_err()
            .to_string()
            .contains("Cannot select")
    );
}

#[test]
fn an_unknown_processor_is_an_error() {
    let toolchain = Toolchain::open("llc-22").unwrap();
    let outcome = toolchain.run_stages(&llc(&["-mtriple=amdgcn", "-mcpu=gfx1"]), "", false);
    assert!(
        matches!(outcome, Err(ToolError::UnknownProcessor { .. })),
        "{outcome:?}"
    );
    assert_eq!(toolchain.path(Tool::Opt).to_str(), Some("opt-22"));
}

#[test]
fn misbehaving_tools_end_cleanly() {
    let folder = tempfile::tempdir().unwrap();
    let stand_in = |name: &str, targets: &str, body: &str| {
        let path = folder.path().join(name);
        let version =
            format!("[ \"$1\" = --version ] && echo LLVM version 22.0.0 {targets} && exit");
        std::fs::write(&path, format!("#!/bin/sh\n{version}\n{body}\n")).unwrap();
        std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
        // Another test's child may still hold the new file open for writing.
        (0..100)
            .map(|_| Toolchain::open(&path))
            .find(|opened| !matches!(opened, Err(ToolError::CannotRun { .. })))
            .unwrap()
    };
    assert!(matches!(
        Toolchain::open(folder.path().join("absent")),
        Err(ToolError::CannotRun { .. })
    ));
    assert!(matches!(
        stand_in("other", "x86", ""),
        Err(ToolError::NoAmdgpu(_))
    ));

    let run = |toolchain: Toolchain| toolchain.run(Tool::Llc, &["-"], b"").unwrap_err();
    assert_eq!(
        run(stand_in("flood", "amdgcn", "cat /dev/zero").unwrap()),
        ToolError::Flooded(Tool::Llc)
    );
    assert!(
        run(stand_in("crash", "amdgcn", "kill -SEGV $$").unwrap())
            .to_string()
            .contains("SIGSEGV")
    );
    // The grandchild holds the pipes, so this returns only because it is killed too.
    let hang = stand_in("hang", "amdgcn", "sleep 100000 & wait").unwrap();
    assert!(matches!(
        run(hang.with_timeout(Duration::from_millis(200))),
        ToolError::TimedOut { .. }
    ));
}
