//! Right code is cleared, and the same code with one small fault is not.

use serde_json::json;

use super::{Build, NEGATED, floats};

#[test]
fn each_kind_of_kernel_is_cleared_and_fails_once_broken() {
    let build = Build::usual();
    for (kernel, verdict, broken, edit) in [
        ("scale", "proved", "scale", NEGATED),
        ("tree", "proved", "tree", ["v_add_f32", "v_sub_f32"]),
        ("reverse", "proved", "reverse", ["offset:508", "offset:504"]),
        ("gather", "proved", "gather", [", 63,", ", 62,"]),
        ("shrink", "tested", "shrink", ["0x3f400000", "0x3f400001"]),
        ("total", "tested", "total", NEGATED),
        (
            "divide",
            "bounded",
            "divide",
            ["v_div_fmas_f32 ", "v_fma_f32 "],
        ),
        ("root", "bounded", "root", ["0x37800000", "0x37000000"]),
        ("helped", "proved", "tripled", NEGATED),
    ] {
        let record = build.launch(kernel, |_| ()).check("a.s");
        assert_eq!(record["verdict"], verdict, "{record}");
        let record = build.break_code(broken, edit).check("wrong.s");
        assert_eq!(record["verdict"], "miscompile", "{record}");
    }
}

#[test]
fn every_level_and_generation_is_proved() {
    // At -O1 the latch of `tree` lies before its header. At -O0 all pointers are flat.
    for (cpu, level) in [
        ("gfx1030", "-O1"),
        ("gfx90a", "-O0"),
        ("gfx1201", "-O3"),
        ("gfx803", "-O2"),
    ] {
        let build = Build::new(cpu, level);
        for kernel in ["scale", "tree", "helped"] {
            let record = build.launch(kernel, |_| ()).check("a.s");
            assert_eq!(record["verdict"], "proved", "{record}");
        }
        let record = build
            .launch("scale", |_| ())
            .break_code("scale", NEGATED)
            .check("wrong.s");
        assert_eq!(record["verdict"], "miscompile", "{record}");
        let general = build.negzero("check a.ll --asm a.s --function scale --format json");
        assert_ne!(general.record()["verdict"], "miscompile");
    }
}

#[test]
fn preloaded_arguments_are_read_on_both_entries() {
    let build = Build::new("gfx942", "-O2 -mllvm -amdgpu-kernarg-preload-count=3");
    assert!(build.0.read("a.s").contains("kernarg_preload_length 10"));
    assert_eq!(
        build.launch("scale", |_| ()).check("a.s")["verdict"],
        "proved"
    );
    // Firmware that preloads runs nothing before the prologue's end, and all that comes after it.
    for edit in [
        ["s_branch .LBB0_0", "s_mov_b32 s7, 0\ns_branch .LBB0_0"],
        [".LBB0_0:", "s_mov_b32 s6, 0\n.LBB0_0:"],
    ] {
        let record = build.break_code("scale", edit).check("wrong.s");
        assert_eq!(record["verdict"], "tested", "{record}");
        assert!(record["reason"].as_str().unwrap().contains("prologue"));
    }
    // The first load is on the entry that only old firmware takes.
    let record = build
        .break_code("scale", ["s[0:1], 0x0", "s[0:1], 0x8"])
        .check("wrong.s");
    assert_ne!(record["verdict"], "proved", "{record}");
}

#[test]
fn a_fault_on_one_rare_number_is_found() {
    let build = Build::usual();
    let store = "global_store_dword v[0:1], v2, off";
    let trap = format!(
        "v_cmp_ne_u32_e32 vcc, 0x4640e400, v2\ns_nop 1\nv_cndmask_b32_e32 v2, 0, v2, vcc\n{store}"
    );
    let record = build
        .launch("scale", |_| ())
        .break_code("scale", [store, &trap])
        .check("wrong.s");
    assert_eq!(
        record["launch"]["wrong"]["expected"], "0x4640e400",
        "{record}"
    );
}

#[test]
fn a_damaged_division_is_wrong_under_every_error_of_the_reciprocal() {
    let build = Build::usual();
    build
        .0
        .write("x.bin", floats((0..256).map(|at| 1.0 + at as f32 / 257.0)));
    build.0.write("y.bin", floats([1e-22; 256]));
    build.launch("divide", |launch| {
        launch["args"][0]["file"] = json!("x.bin");
        launch["args"][1]["file"] = json!("y.bin");
    });
    assert_eq!(build.check("a.s")["verdict"], "bounded");
    let record = build
        .break_code("divide", ["v_mul_f32", "v_add_f32"])
        .check("wrong.s");
    assert_eq!(record["verdict"], "miscompile", "{record}");
}

#[test]
fn a_failure_without_a_launch_writes_one_that_shows_it() {
    let build = Build::usual();
    let alone = |code| {
        build.negzero(&format!(
            "check a.ll --asm {code} --function tree --timeout 60 --format json"
        ))
    };
    alone("a.s").ends_with(0);
    build.break_code("tree", ["v_add_f32", "v_sub_f32"]);
    let record = alone("wrong.s").ends_with(1).record();
    assert_eq!(record["launch"]["inferred"], true);
    let launch = record["launch"]["file"].as_str().unwrap();
    for (code, status) in [("wrong.s", 1), ("a.s", 0)] {
        build
            .negzero(&format!("run a.ll --asm {code} --launch {launch}"))
            .ends_with(status);
    }
}
