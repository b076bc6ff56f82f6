//! `accuracy` against the true function.

use serde_json::Value;

use crate::Folder;

fn measured(ir: &str, options: &str, status: i32) -> Value {
    let command = format!("accuracy a.ll --mcpu gfx900 --llc llc-22 --format json {options}");
    Folder::with(ir)
        .negzero(&command)
        .ends_with(status)
        .record()
}

/// Near zero, erf is 2 / sqrt(pi) times its argument.
fn erf(ty: &str, slope: &str) -> String {
    format!("define {ty} @erf({ty} %x) {{\n  %y = fmul {ty} %x, {slope}\n  ret {ty} %y\n}}\n")
}

#[test]
fn a_corrupt_constant_shows_though_the_code_matches_its_ir() {
    for (ty, right, corrupt) in [
        ("float", "0x3FF20DD760000000", "0x3FF20DD960000000"),
        ("double", "0x3FF20DD750429B6D", "0x3FF20DD750429B7D"),
    ] {
        let ulps = |slope, reference| {
            let options = format!("--from 1e-20 --to 1.01e-20 --samples 2000 {reference}");
            measured(&erf(ty, slope), &options, 0)["worst"]["ulps"]
                .as_u64()
                .unwrap()
        };
        assert!(ulps(right, "") <= 1);
        assert!((10..=32).contains(&ulps(corrupt, "")));
        assert_eq!(ulps(corrupt, "--reference ir"), 0);
    }
}

#[test]
fn two_arguments_are_sampled() {
    let ulps = |combine| {
        let ir = format!(
            "define float @f(float %x, float %y) {{\n  %a = fmul float %x, %x\n  %b = fmul float %y, %y\n  \
             %s = {combine} float %a, %b\n  %r = call float @llvm.sqrt.f32(float %s)\n  ret float %r\n}}\n"
        );
        let record = measured(&ir, "--reference hypot --from 1 --to 9 --samples 2000", 0);
        assert_eq!(record["exhaustive"], false);
        record["worst"]["ulps"].as_u64().unwrap()
    };
    assert!(ulps("fadd") <= 1);
    assert!(ulps("fmul") > 1000);
}

#[test]
fn a_sweep_that_the_timeout_ends_is_no_bound() {
    let record = measured(&erf("float", "1.0"), "--timeout 0.2", 3);
    assert_eq!(record["exhaustive"], false);
}
