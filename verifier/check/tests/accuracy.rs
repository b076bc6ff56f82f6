//! The sweep for the worst error, held against the `half` crate and the host's own functions.

use half::f16;
use negzero_check::{Compiler, Flags, Input};
use negzero_prove::{Unmeasurable, WorstError, worst_error};

fn measure(ir: &str, code: &str, from: f64, to: f64) -> Result<WorstError, Unmeasurable> {
    let listing = format!("f:\n{code}\ns_setpc_b64 s[30:31]\n");
    let compiler = Compiler::assembly(&Input::new("f.s", listing), Some(22));
    let checks = compiler.checks(&Input::new("f.ll", ir), Some("gfx900"), &Flags::default());
    worst_error(&checks.unwrap()[0].sides().unwrap().subject(), from..=to)
}

#[test]
fn a_product_for_a_quotient_is_as_far_off_as_a_plain_loop_finds() {
    let ir = "define half @f(half %x) {\n%r = fdiv half %x, 7.0\nret half %r\n}";
    let error = |x: f16| {
        let product = f16::from_f64(x.to_f64() * f16::from_bits(0x3090).to_f64());
        let quotient = f16::from_f64(x.to_f64() / 7.0);
        u64::from(product.to_bits().abs_diff(quotient.to_bits())) * u64::from(quotient.is_normal())
    };
    for (from, to) in [(0.0, f64::INFINITY), (1.0, 1.5), (1.75, 1.8)] {
        let inputs = (0..0x7c00).map(f16::from_bits);
        let inputs = inputs.filter(|x| (from..=to).contains(&x.to_f64()));
        let worst = measure(ir, "v_mul_f16 v0, 0x3090, v0", from, to).unwrap();
        assert_eq!(Some(worst.ulps), inputs.map(error).max());
        assert_eq!(
            worst.ulps,
            error(f16::from_bits(worst.argument.bits as u16))
        );
        assert_eq!(worst.ulps, worst.expected.bits.abs_diff(worst.actual.bits));
    }
}

#[test]
fn an_approximate_instruction_is_taken_at_its_worst() {
    let ir = "define float @f(float %x) {\n%r = fdiv float 1.0, %x\nret float %r\n}";
    assert_eq!(measure(ir, "v_rcp_f32 v0, v0", 1.0, 1.5).unwrap().ulps, 1);
    assert_eq!(
        measure(ir, "v_rcp_f32 v0, v0", 2.0, 1.0),
        Err(Unmeasurable::NoInput)
    );
    let two = "define float @f(float %x, float %y) {\nret float %x\n}";
    assert_eq!(measure(two, "", 1.0, 2.0), Err(Unmeasurable::Signature));
}
