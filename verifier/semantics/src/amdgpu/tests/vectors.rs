//! The register values that tinygrad's hardware tests assert.

use serde_json::Value;

use super::harness::run;

#[test]
#[ignore = "needs ../shared beside the checkout"]
fn shared_vectors_give_their_results() {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../../shared/isa-vectors.jsonl"
    );
    let vectors = std::fs::read_to_string(path).expect(path);
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let number = |value: &Value| u64::from_str_radix(&text(value)[2..], 16).unwrap();
    let mut wrong = Vec::new();
    for line in vectors.lines() {
        let vector: Value = serde_json::from_str(line).unwrap();
        let code: Vec<_> = vector["asm"].as_array().unwrap().iter().map(text).collect();
        let run = run(
            &text(&vector["cpu"]),
            number(&vector["mode"]),
            &code.join("\n"),
        );
        for (register, expected) in vector["expect"].as_object().unwrap() {
            let actual = run.value(run.register(register), &[]);
            if actual != number(expected) {
                wrong.push(format!("{register} is {actual:#x} in {line}"));
            }
        }
    }
    assert!(vectors.lines().count() >= 157);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
