//! Bugs are reduced, explained, and blamed on the right pass.

use std::path::Path;

use negzero_check::Fault;
use serde_json::{Value, json};

use super::bury::{NOISE_ARGS, bury};
use super::{Folder, SUBTRACT};

#[test]
fn each_injected_fault_is_blamed_on_its_pass() {
    for fault in Fault::ALL {
        let options = format!("--mcpu {} --inject {fault}", fault.cpu());
        let bug = Folder::with(fault.reproducer())
            .triage(&options)
            .ends_with(1)
            .record();
        assert_eq!(bug["passes"], json!([fault.pass().name()]), "{fault}");
    }
}

#[test]
#[ignore = "needs ../shared beside the checkout"]
fn buried_miscompiles_of_llc_22_are_reduced_explained_and_blamed() {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/miscompiles");
    let index = std::fs::read_to_string(cases.join("cases.json")).expect("../shared/miscompiles");
    let index: Vec<Value> = serde_json::from_str(&index).unwrap();
    let words = |list: &Value, joint| {
        let words = list
            .as_array()
            .unwrap()
            .iter()
            .map(|word| word.as_str().unwrap());
        words.collect::<Vec<_>>().join(joint)
    };
    let mut causes = std::collections::BTreeSet::new();
    let live: Vec<_> = index
        .iter()
        .filter(|case| case["bad"]["llvm"] == 22)
        .collect();
    for case in &live {
        let name = case["name"].as_str().unwrap();
        let ir = std::fs::read_to_string(cases.join(format!("{name}.ll"))).unwrap();
        let (cpu, flags) = (
            case["bad"]["cpu"].as_str().unwrap(),
            words(&case["bad"]["flags"], " "),
        );
        let options = format!(
            "--llc llc-22 --mcpu {cpu} --args {},{NOISE_ARGS} -- {flags}",
            words(&case["args"], ",")
        );
        let bug = Folder::with(&bury(&ir, 500))
            .triage(&options)
            .ends_with(1)
            .record();
        println!(
            "{name}: {} instructions, parts at {}: {}",
            bug["instructions"], bug["parts_at"], bug["cause"]
        );
        assert_eq!(bug["answer"], "reproduced", "{name}");
        assert!(bug["instructions"].as_u64().unwrap() <= 8, "{name}");
        assert!(bug["parts_at"].is_string(), "{name}");
        assert_eq!(bug["passes"].as_array().unwrap().len(), 1, "{name}");
        let opcode = bug["parts_at"].as_str().unwrap().split(' ').next();
        assert!(
            causes.insert((bug["cause"].to_string(), opcode.map(str::to_owned))),
            "{name} has another bug's cause and opcode"
        );
    }
    assert_eq!(live.len(), 14);
}

#[test]
fn an_ir_pass_of_llc_is_blamed() {
    let fract = "define double @f(double %x) {
        %whole = call double @llvm.floor.f64(double %x)
        %part = fsub double %x, %whole
        %below = call double @llvm.minnum.f64(double %part, double 0x3FEFFFFFFFFFFFFF)
        %is_nan = fcmp uno double %x, 0.0
        %r = select i1 %is_nan, double %x, double %below
        ret double %r
    }
    declare double @llvm.floor.f64(double)
    declare double @llvm.minnum.f64(double, double)";
    let bug = Folder::with(fract)
        .triage("--mcpu gfx1030 --llc llc-22")
        .ends_with(1)
        .record();
    assert_eq!(bug["passes"], json!(["amdgpu-codegenprepare"]));
    assert!(bug["parts_at"].as_str().unwrap().starts_with("v_fract_f32"));
}

#[test]
fn one_bug_has_one_cause_in_any_dress() {
    let dressed =
        "define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i1 %c) #0 {
      entry:
        %x = load <3 x float>, ptr addrspace(1) %in
        br i1 %c, label %work, label %done
      work:
        %s = fsub ninf contract <3 x float> zeroinitializer, %x
        %t = call arcp <3 x float> @llvm.trunc.v3f32(<3 x float> %s)
        br label %done
      done:
        %r = phi <3 x float> [ %t, %work ], [ %x, %entry ]
        store <3 x float> %r, ptr addrspace(1) %out
        ret void
    }
    declare <3 x float> @llvm.trunc.v3f32(<3 x float>)
    attributes #0 = { nounwind \"denormal-fp-math-f32\"=\"preserve-sign\" }";
    let plain = Folder::with(SUBTRACT)
        .triage("--mcpu gfx900 --llc llc-22")
        .record();
    let dressed = Folder::with(dressed)
        .triage("--mcpu gfx1100 --llc llc-22")
        .record();
    assert_eq!(
        plain["cause"], dressed["cause"],
        "{}",
        dressed["reproducer"]
    );
    assert_eq!(dressed["instructions"], 2);
}

#[test]
fn a_cause_depends_on_neither_the_spelling_nor_the_witness() {
    let cause = |options: &str, params: &str, body: &str| {
        let ir = format!(
            "define float @f({params}) {{\n{}\nret float %r\n}}",
            body.replace("; ", "\n")
        );
        let outcome = Folder::with(&ir).triage(&format!("--llc llc-22 --mcpu gfx900 {options}"));
        outcome.ends_with(1).record()["cause"].to_string()
    };
    let three = "float %x, float %y, float %z";
    let negated = [
        "%r = fneg float %m",
        "%r = fsub float -0.0, %m",
        "%r = fmul float %m, -1.0",
        "%i = bitcast float %m to i32; %j = xor i32 %i, -2147483648; %r = bitcast i32 %j to float",
    ]
    .map(|negation| {
        cause(
            "",
            three,
            &format!(
                "%m = call float @llvm.amdgcn.fmed3.f32(float %x, float %y, float %z); {negation}"
            ),
        )
    });
    assert!(negated.iter().all(|it| *it == negated[0]), "{negated:#?}");

    // With the signalling NaN in one place the code gives another number, and in the other a NaN.
    let minima = [
        "%x, float %y); %r = MIN %m, float %z)",
        "%x, float %z); %r = MIN %m, float %y)",
    ]
    .map(|rest| {
        cause(
            "",
            three,
            &format!("%m = MIN {rest}").replace("MIN", "call float @llvm.minimumnum.f32(float"),
        )
    });
    assert_eq!(minima[0], minima[1]);
    assert_ne!(minima[0], negated[0]);

    let from_zero = ["%z = fadd float 0.0, 0.0", "%z = fsub nnan float %y, %y"].map(|zero| {
        cause(
            "",
            "float %x, float %y",
            &format!("{zero}; %n = fsub float %z, %x; %r = fmul float %n, %y"),
        )
    });
    assert_eq!(from_zero[0], from_zero[1]);
}

#[test]
fn reduction_keeps_to_the_reported_bug() {
    let both = "define float @f(float %x, float %y, float %a, float %b, float %c) {
        %s = fsub float 0.0, %x
        %p = fmul float %s, %y
        %m = call float @llvm.amdgcn.fmed3.f32(float %a, float %b, float %c)
        %n = fneg float %m
        %r = fmul float %n, %p
        ret float %r
    }
    declare float @llvm.amdgcn.fmed3.f32(float, float, float)";
    let folder = Folder::with(both);
    for (args, kept, dropped) in [
        ("0,1,1,2,3", "fsub", "fmed3"),
        ("1,1,nan,2,3", "fmed3", "fsub"),
    ] {
        let bug = folder
            .triage(&format!("--mcpu gfx900 --llc llc-22 --args {args}"))
            .ends_with(1)
            .record();
        let reduced = bug["reproducer"].as_str().unwrap();
        assert!(
            reduced.contains(kept) && !reduced.contains(dropped),
            "{reduced}"
        );
    }
}

#[test]
fn a_kernel_with_a_barrier_and_lds_is_triaged_whole() {
    let bug = Folder::with(TILE)
        .triage("--mcpu gfx1100 --llc llc-22")
        .ends_with(1)
        .record();
    assert_eq!(
        (&bug["slice"], &bug["passes"]),
        (&json!(false), &json!(["amdgpu-isel"]))
    );
}

const TILE: &str = include_str!("../../../../../corpus/triage/tile.ll");

#[test]
fn a_kernel_that_is_unsupported_is_triaged_through_its_slices() {
    let unmodelled = "call void asm sideeffect \"s_sleep 1\", \"\"()\n  ret void";
    let kernel = &TILE.replace("ret void", unmodelled);
    let folder = Folder::with(kernel);
    let bug = folder
        .triage("--mcpu gfx1100 --llc llc-22")
        .ends_with(1)
        .record();
    assert_eq!(
        (&bug["slice"], &bug["passes"]),
        (&json!(true), &json!(["amdgpu-isel"]))
    );
    assert_eq!(bug["counterexample"]["kind"], "zero-sign");
    assert!(folder.read("bug/report.md").contains("This is a slice"));

    // Slices that are right must not pass for a verdict on the kernel.
    let fixed = Folder::with(&kernel.replace("fsub float 0.0", "fsub float 1.0"));
    assert!(
        fixed
            .triage("--mcpu gfx1100 --llc llc-22")
            .ends_with(3)
            .stdout
            .is_empty()
    );
}

#[test]
fn a_failure_of_llc_is_reduced_too() {
    let ir = "define float @f(float %x, float %y) {
        %a = fadd float %x, %y
        %b = call float @llvm.amdgcn.fma.legacy(float %a, float %x, float %y)
        %c = fmul float %b, %a
        ret float %c
    }
    declare float @llvm.amdgcn.fma.legacy(float, float, float)";
    let bug = Folder::with(ir)
        .triage("--mcpu fiji --llc llc-22")
        .ends_with(1)
        .record();
    assert_eq!(
        (&bug["verdict"], &bug["instructions"]),
        (&json!("error"), &json!(1))
    );
}
