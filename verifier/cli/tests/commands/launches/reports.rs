//! `run` and `triage` on a launch, with the buffers of a report.

use std::fs;

use serde_json::json;

use super::{Build, NEGATED, floats};

/// `scale` on 0, 1, 2 and so on, and what it leaves in `y`.
fn report() -> (Build, Vec<f32>) {
    let build = Build::usual();
    build.0.write("x.bin", floats((0..256).map(|at| at as f32)));
    build.0.write("y.bin", floats([7.0; 256]));
    build.launch("scale", |launch| {
        launch["args"][0]["file"] = json!("x.bin");
        launch["args"][1]["file"] = json!("y.bin");
    });
    let outputs = (0..256).map(|at| if at < 200 { 3.0 * at as f32 } else { 7.0 });
    (build, outputs.collect())
}

#[test]
fn the_outputs_are_written_and_can_be_read_again() {
    let (build, outputs) = report();
    let run = "run a.ll --asm a.s --launch launch.json";
    build.negzero(&format!("{run} --outputs out")).ends_with(0);
    assert!(
        fs::read(build.0.path("out/y.npy"))
            .unwrap()
            .ends_with(&floats(outputs))
    );
    assert!(!build.0.path("out/x.npy").exists());
    let launch = build
        .0
        .read("launch.json")
        .replace(r#""y.bin""#, r#""y.bin", "observed": "out/y.npy""#);
    build.0.write("launch.json", launch);
    build
        .negzero(run)
        .ends_with(0)
        .says("the emulator's, bit for bit");
}

#[test]
fn lanes_that_loop_for_different_times_give_what_the_host_computes() {
    let build = Build::usual();
    let inputs = Vec::from_iter((0..256).map(|at| (at % 11) as f32 / 2.0));
    build.0.write("x.bin", floats(inputs.clone()));
    build.launch("shrink", |launch| {
        launch["args"][0]["file"] = json!("x.bin")
    });
    build
        .negzero("run a.ll --asm a.s --launch launch.json --outputs out")
        .ends_with(0);
    let shrunk = |mut v: f32| {
        while v > 1.0 {
            v *= 0.75;
        }
        v
    };
    assert!(
        fs::read(build.0.path("out/y.npy"))
            .unwrap()
            .ends_with(&floats(inputs.into_iter().map(shrunk)))
    );
}

#[test]
fn a_wrong_number_from_a_gpu_is_named() {
    let (build, mut outputs) = report();
    outputs[130] = outputs[130].next_up();
    build.0.write("seen.bin", floats(outputs));
    let launch = build
        .0
        .read("launch.json")
        .replace(r#""y.bin""#, r#""y.bin", "observed": "seen.bin""#);
    build.0.write("launch.json", launch);
    let ran = build
        .negzero("run a.ll --asm a.s --launch launch.json --format json")
        .ends_with(1)
        .record();
    assert_eq!(
        (&ran["allowed"], &ran["observed"]["wrong"]["index"]),
        (&json!(true), &json!(130))
    );
}

#[test]
fn the_first_wrong_element_comes_with_its_work_item_and_instruction() {
    let (build, _) = report();
    build.break_code("scale", NEGATED);
    for command in ["check", "run", "triage --out bug"] {
        let outcome = build.negzero(&format!(
            "{command} a.ll --asm wrong.s --launch launch.json"
        ));
        (outcome.ends_with(1).says("y[0] is the first wrong element"))
            .says("work-item 0 of group 0")
            .says("0xc0400000");
    }
}

#[test]
fn a_launch_that_does_not_fit_names_the_cause() {
    let build = Build::usual();
    build.0.write("odd.bin", [0; 7]);
    build
        .0
        .write("bad.npy", b"\x93NUMPY\x01\x00\x40\x00{'descr'");
    for (pointer, value, message) in [
        (
            "/args/2/scalar",
            json!("f32"),
            "argument 3 (`n`): the launch gives f32",
        ),
        (
            "/args/2/value",
            json!(1u64 << 40),
            "argument 3 (`n`): 1099511627776 is no value",
        ),
        (
            "/args/2",
            json!({"buffer": "f32", "count": 1}),
            "argument 3 (`arg2`): the launch gives a buffer",
        ),
        (
            "/args/0",
            json!({"name": "x", "buffer": "f32", "file": "odd.bin"}),
            "argument 1 (`x`): odd.bin",
        ),
        (
            "/args/0",
            json!({"name": "x", "buffer": "f32", "file": "bad.npy"}),
            "argument 1 (`x`): bad.npy",
        ),
        (
            "/args/1/count",
            json!(u64::MAX),
            "argument 2 (`y`): a launch may have",
        ),
        ("/args", json!([]), "argument 1 of @scale"),
        (
            "/grid",
            json!([1 << 30]),
            "a launch may have 16777216 work-items",
        ),
        ("/workgroup", json!([2048]), "the kernel allows 1 to 1024"),
        ("/function", json!("tripled"), "@tripled is no kernel"),
    ] {
        build.launch("scale", |it| *it.pointer_mut(pointer).unwrap() = value);
        build
            .negzero("check a.ll --asm a.s --launch launch.json")
            .ends_with(2)
            .says(message);
    }
}
