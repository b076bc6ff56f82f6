//! The division helpers, through the sequences that use them, against the host's division.

use negzero_term::Format;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::harness::{DEFAULT, run};

/// Random bits, with the exponent often at the edge of its range and the fraction often zero.
fn operand(random: &mut SmallRng, format: Format) -> u64 {
    let top = format.infinity() >> format.fraction_bits();
    let exponent = match random.random_range(0..4) {
        0 => random.random_range(0..3),
        1 => top - random.random_range(0..4),
        _ => random.random_range(0..top),
    };
    let fraction =
        random.random_range(0..format.smallest_normal()) * random.random_range(0..8).min(1);
    (format.sign_bit() * random.random_range(0..2)) | exponent << format.fraction_bits() | fraction
}

/// `code` divides v[0:1] by v[2:3], or v0 by v2, into `result`.
fn divides(format: Format, code: &str, result: &str, host: fn(u64, u64) -> u64) {
    let run = run("gfx900", DEFAULT, code);
    let mut random = SmallRng::seed_from_u64(1);
    for _ in 0..10_000 {
        let [a, b] = [(); 2].map(|()| operand(&mut random, format));
        let inputs = [("v0", a), ("v1", a >> 32), ("v2", b), ("v3", b >> 32)];
        let (actual, expected) = (run.value(run.register(result), &inputs), host(a, b));
        let both_nan = format.is_nan(actual) && format.is_nan(expected);
        assert!(
            actual == expected || both_nan,
            "{a:#x} / {b:#x} gives {actual:#x}"
        );
    }
}

#[test]
fn f32_division_is_correctly_rounded() {
    let code = "v_div_scale_f32 v4, s[4:5], v2, v2, v0
                v_div_scale_f32 v5, vcc, v0, v2, v0
                v_rcp_f32 v6, v4
                v_fma_f32 v7, -v4, v6, 1.0
                v_fma_f32 v6, v7, v6, v6
                v_mul_f32 v7, v5, v6
                v_fma_f32 v8, -v4, v7, v5
                v_fma_f32 v7, v8, v6, v7
                v_fma_f32 v8, -v4, v7, v5
                v_div_fmas_f32 v8, v8, v6, v7
                v_div_fixup_f32 v8, v8, v2, v0";
    divides(Format::F32, code, "v8", |a, b| {
        (f32::from_bits(a as u32) / f32::from_bits(b as u32))
            .to_bits()
            .into()
    });
}

#[test]
fn f64_division_is_correctly_rounded() {
    let code = "v_div_scale_f64 v[4:5], s[4:5], v[2:3], v[2:3], v[0:1]
                v_div_scale_f64 v[6:7], vcc, v[0:1], v[2:3], v[0:1]
                v_rcp_f64 v[8:9], v[4:5]
                v_fma_f64 v[10:11], -v[4:5], v[8:9], 1.0
                v_fma_f64 v[8:9], v[8:9], v[10:11], v[8:9]
                v_fma_f64 v[10:11], -v[4:5], v[8:9], 1.0
                v_fma_f64 v[8:9], v[8:9], v[10:11], v[8:9]
                v_mul_f64 v[10:11], v[6:7], v[8:9]
                v_fma_f64 v[12:13], -v[4:5], v[10:11], v[6:7]
                v_div_fmas_f64 v[12:13], v[12:13], v[8:9], v[10:11]
                v_div_fixup_f64 v[12:13], v[12:13], v[2:3], v[0:1]";
    divides(Format::F64, code, "v12:v13", |a, b| {
        (f64::from_bits(a) / f64::from_bits(b)).to_bits()
    });
}
