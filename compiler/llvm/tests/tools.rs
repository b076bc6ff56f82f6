//! LLVM's own tools.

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
    assert_eq!(outcomes, [(vec![1], false), (vec![0, 2], true)]);
    assert!(
        parts[0]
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
