//! Strays, races and missed barriers, on either side.

use serde_json::{Value, json};

use super::Build;

/// The verdict, and the side and kind of each fault.
fn summary(record: &Value) -> String {
    let faults = record["launch"]["faults"].as_array().into_iter().flatten();
    let words = faults.flat_map(|it| [&it["side"], &it["kind"]]);
    let words = [&record["verdict"]].into_iter().chain(words);
    Vec::from_iter(words.map(|it| it.as_str().unwrap())).join(" ")
}

#[test]
fn a_fault_of_the_ir_is_reported_on_both_sides_and_blames_nobody() {
    let build = Build::usual();
    for (kernel, kind) in [("racy", "race"), ("stuck", "barrier")] {
        let record = build.launch(kernel, |_| ()).check("a.s");
        assert_eq!(summary(&record), format!("tested ir {kind} code {kind}"));
    }
    let record = build
        .launch("scale", |it| it["args"][1]["count"] = json!(199))
        .check("a.s");
    assert_eq!(
        summary(&record),
        "tested ir store-outside code store-outside"
    );
    for (fault, instruction) in [(0, "store float"), (1, "global_store_dword")] {
        let at = &record["launch"]["faults"][fault]["at"];
        assert_eq!(
            (&at["workitem"][0], &at["workgroup"][0]),
            (&json!(71), &json!(1))
        );
        assert!(at["instruction"].as_str().unwrap().starts_with(instruction));
    }
}

#[test]
fn a_fault_of_the_code_alone_is_never_proved() {
    let build = Build::usual();
    let record = build
        .launch("reverse", |_| ())
        .break_code("reverse", ["s_barrier", "s_nop 0"])
        .check("wrong.s");
    assert_eq!(summary(&record), "tested code race");
    let fault = &record["launch"]["faults"][0];
    assert!(
        fault["at"]["instruction"]
            .as_str()
            .unwrap()
            .starts_with("ds_read")
    );
    assert!(
        fault["other"]["instruction"]
            .as_str()
            .unwrap()
            .starts_with("ds_write")
    );

    let store = "global_store_dword v[0:1], v2, off";
    let stray = format!("{store}\n{store} offset:2048");
    let record = build
        .launch("scale", |_| ())
        .break_code("scale", [store, &stray])
        .check("wrong.s");
    assert_eq!(summary(&record), "miscompile code store-outside");
}
