//! The register values that tinygrad's hardware tests assert.

use negzero_term::{Format, mask};
use serde_json::Value;

use super::harness::{run, try_run_in};
use crate::Lanes;

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

fn number(value: &Value) -> u64 {
    u64::from_str_radix(&text(value)[2..], 16).unwrap()
}

#[test]
#[ignore = "needs ../shared beside the checkout"]
fn shared_vectors_give_their_results() {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../../shared/isa-vectors.jsonl"
    );
    let vectors = std::fs::read_to_string(path).expect(path);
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

/// A register's value is given once for all lanes, or for each, with null where it is open.
fn in_lane(value: &Value, lane: u32) -> Option<u64> {
    let value = value.get(lane as usize).unwrap_or(value);
    value.is_string().then(|| number(value))
}

/// Whether the vector gives a tolerance, and the floats in two registers keep it.
fn is_within(tolerance: &Value, expected: u64, actual: u64) -> bool {
    let formats = [Format::F16, Format::BF16, Format::F32];
    let Some(format) = formats
        .into_iter()
        .find(|it| tolerance["type"] == it.name())
    else {
        return false;
    };
    let [expected, actual] = [expected, actual].map(|it| format.to_f64(it & mask(format.width())));
    (expected - actual).abs() <= tolerance["abs"].as_f64().unwrap()
}

#[test]
#[ignore = "needs ../shared beside the checkout"]
fn shared_wave_vectors_give_their_results_in_every_lane() {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../../../shared/wave-vectors.jsonl"
    );
    let vectors = std::fs::read_to_string(path).expect(path);
    let vectors = vectors
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let vectors = Vec::from_iter(vectors);
    let mut wrong = Vec::new();
    for vector in &vectors {
        let code = Vec::from_iter(vector["asm"].as_array().unwrap().iter().map(text));
        let code = code.join("\n") + "\ns_mov_b32 s100, exec_lo";
        let cpu = format!("{} +wavefrontsize{}", text(&vector["cpu"]), vector["wave"]);
        let count = vector["lanes"].as_u64().unwrap() as u32;
        for lane in 0..count {
            let mut inputs = Vec::new();
            for other in 0..count {
                let given = vector["init"].as_object().into_iter().flatten();
                let given =
                    given.filter_map(|(name, it)| Some((name.as_str(), in_lane(it, other)?)));
                let suffix = if other == lane {
                    String::new()
                } else {
                    format!(" in lane {other}")
                };
                let all = given.chain([("v0", other.into()), ("s0", 8), ("s1", 0)]);
                inputs.extend(all.map(|(name, value)| (format!("{name}{suffix}"), value)));
            }
            let inputs = Vec::from_iter(inputs.iter().map(|(name, it)| (name.as_str(), *it)));
            let lanes = Lanes::Group {
                item: lane,
                items: count,
            };
            let mut run = match try_run_in(lanes, &cpu, number(&vector["mode"]), &code) {
                Ok(run) => run,
                Err(refusal) => {
                    wrong.push(format!("{refusal} in {}", vector["source"]));
                    break;
                }
            };
            // All memory is zero, but for a pointer to the buffer at the address in s[0:1].
            run.initial_byte = |address| u64::from(address == 12);
            for (register, expected) in vector["expect"].as_object().unwrap() {
                let actual = run.value(run.register(&register.replace("exec_lo", "s100")), &inputs);
                let mask = vector["mask"].get(register).map_or(u64::MAX, number);
                let tolerance = &vector["tolerance"][register];
                let differs =
                    |it: u64| (it ^ actual) & mask != 0 && !is_within(tolerance, it, actual);
                if in_lane(expected, lane).is_some_and(differs) {
                    wrong.push(format!(
                        "{register} is {actual:#x} in lane {lane} of {}",
                        vector["source"]
                    ));
                }
            }
        }
    }
    assert!(vectors.len() >= 165);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
