//! The answers to a reported input and result.

use super::{Folder, SUBTRACT};

fn function(body: &str) -> String {
    format!("define float @f(float %x, float %y) {{\n{body}\nret float %r\n}}")
}

/// The answer, and its reasons.
fn answer(ir: &str, args: &str, observed: &str, status: i32) -> (String, String) {
    let options = format!("--mcpu gfx900 --llc llc-22 --args {args} --observed {observed}");
    let record = Folder::with(ir).triage(&options).ends_with(status).record();
    (
        record["answer"].as_str().unwrap().to_owned(),
        record["reasons"].to_string(),
    )
}

#[test]
fn what_the_ir_allows_is_answered_with_its_rule() {
    let fused = "%p = fmul contract float %x, %x\n%r = fsub contract float %p, %y";
    for (body, args, observed, rule) in [
        (
            "%r = fmul float %x, %y",
            "nan,2",
            "-nan",
            "sign and payload of an arithmetic NaN",
        ),
        ("%r = fadd nsz float %x, %y", "-0,-0", "0", "`nsz`"),
        ("%r = fadd ninf float %x, %y", "inf,1", "42", "poison"),
        (fused, "0x1.001p0,0x1.002p0", "0x1p-24", "contracted"),
        (
            "%r = fadd float %x, %y",
            "0x3f800000,.5",
            "1.5",
            "the very result",
        ),
    ] {
        let (answer, reasons) = answer(&function(body), args, observed, 0);
        assert!(
            answer == "allowed" && reasons.contains(rule),
            "{body}: {answer} {reasons}"
        );
    }
}

#[test]
fn the_same_results_are_not_allowed_without_those_rules() {
    for (body, args, observed) in [
        ("%r = fneg float %x", "nan,2", "nan"),
        ("%r = fadd float %x, %y", "-0,-0", "0"),
        ("%r = fadd float %x, %y", "inf,1", "42"),
    ] {
        assert_eq!(
            answer(&function(body), args, observed, 0).0,
            "not-produced",
            "{body}"
        );
    }
}

#[test]
fn a_real_report_is_reproduced() {
    assert_eq!(answer(SUBTRACT, "0,1", "-0", 1).0, "reproduced");
}

#[test]
fn a_stored_vector_can_be_reported() {
    let kernel = "define amdgpu_kernel void @k(ptr addrspace(1) %out, <2 x half> %x) {
        %r = fadd nsz <2 x half> %x, %x
        store <2 x half> %r, ptr addrspace(1) %out
        ret void
    }";
    assert_eq!(answer(kernel, "0x1000,<-0,1.5>", "<0,3>", 0).0, "allowed");
    assert_eq!(
        answer(kernel, "0x1000,<-0,1.5>", "<0,4>", 0).0,
        "not-produced"
    );
}

#[test]
fn a_value_that_does_not_fit_is_named() {
    let folder = Folder::with(SUBTRACT);
    for (options, cause) in [
        ("--args 1", "takes 2 arguments"),
        ("--args 1,one", "`one` is not a value of `float`"),
        ("--args 1,1e", "`1e` is not a value"),
        (
            "--args 1,1 --observed 0x3ff0000000000000",
            "does not fit in `float`",
        ),
    ] {
        let outcome = folder
            .triage(&format!("--mcpu gfx900 {options}"))
            .ends_with(2);
        assert!(outcome.stderr.contains(cause), "{}", outcome.stderr);
    }
}
