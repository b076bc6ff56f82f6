//! The standard sequences into which LLVM expands a division, a root, an exponential or a logarithm.
//!
//! Each is built on an approximate instruction, and no solver can show what it comes to. So a proof
//! may take code that is such a sequence for the operation, and then ends as `bounded`. The tests
//! hold each sequence to its bound. They are no choices of the IR, so they excuse no wrong result.

use negzero_term::{Elementary, FloatOp, Format, Graph, Op, Term};

use super::context::{DOUBLE, bound};
use super::sequences::{Factor, NEAREST, SINGLE, Steps};
use crate::freedom::Bound;

/// Newton's step cannot mend every error of `v_rcp` for a divisor just below a power of two.
const QUOTIENT: &str =
    "correctly rounded, or within 1 ulp if the divisor's significand is all ones";

/// What turns a power of e, or of ten, into one of two.
const LOG2_E: Factor = Factor {
    for_fma: [0x3fb8_aa3b, 0x32a5_705f],
    for_halves: [0x3fb8_a000, 0x39a3_b295],
};
const LOG2_10: Factor = Factor {
    for_fma: [0x4054_9a78, 0x3397_9a37],
    for_halves: [0x4054_9000, 0x3a27_84bc],
};

/// The function and the operand of the IR's plain reading of an elementary function of an f32.
fn elementary_of(g: &Graph, double: Term) -> Option<(Elementary, Term)> {
    let Op::Elementary(function) = g.node(double).op else {
        return None;
    };
    let widened = g.node(g.node(double)[0]);
    matches!(widened.op, Op::Float(FloatOp::Convert { from: SINGLE }, ..))
        .then(|| (function, widened[0]))
}

/// What `float` is before it is flushed, and where it is flushed.
fn unflushed(g: &Graph, format: Format, float: Term) -> (Term, Term) {
    let node = g.node(float);
    if node.op == Op::Ite && g.width(float) == format.width() {
        let mut conditions = g.node(node[0]).operands().to_vec();
        conditions.retain(|&it| g.width(it) == 1);
        let mut conditions = conditions.into_iter().chain([g.bool(true)]);
        if let Some(flush) = conditions.find(|&it| g.flushed(format, node[2], it) == float) {
            return (node[2], flush);
        }
    }
    (float, g.bool(false))
}

/// LLVM divides 16-bit floats in f32.
fn short_quotients(g: &Graph, format: Format, [top, bottom]: [Term; 2]) -> Vec<Term> {
    let keeping = Steps::keeping_denormals(g, SINGLE);
    let in_singles = |steps: Steps| {
        let widened = |it| match format {
            Format::BF16 => g.concat(it, g.constant(16, 0)),
            _ => g.convert(format, SINGLE, it),
        };
        let [top, bottom] = [top, bottom].map(|it| steps.operand(widened(it)));
        g.convert(SINGLE, format, steps.quotient(top, bottom, false))
    };
    if format == Format::BF16 {
        return vec![in_singles(keeping)];
    }
    let flushing = Steps {
        flushes: [g.bool(true); 2],
        ..keeping
    };
    let forms =
        |steps: Steps| [true, false].map(|is_fused| steps.half_quotient([top, bottom], is_fused));
    let both = [keeping, flushing].into_iter();
    both.clone()
        .flat_map(forms)
        .chain(both.map(in_singles))
        .collect()
}

/// The sequences that are accepted for `plain`, which is the plain reading of one of the IR's
/// operations with its flushing, and their bound.
pub fn expansions(g: &Graph, plain: Term) -> Option<(Vec<Term>, Bound)> {
    if let Op::Float(FloatOp::Div, format @ (Format::F16 | Format::BF16), NEAREST) =
        g.node(plain).op
    {
        let sequences = short_quotients(g, format, [0, 1].map(|at| g.node(plain)[at]));
        return Some((
            sequences,
            described("division", format, "correctly rounded"),
        ));
    }
    let format = [SINGLE, DOUBLE]
        .into_iter()
        .find(|it| it.width() == g.width(plain))?;
    let (exact, flush) = unflushed(g, format, plain);
    let node = g.node(exact);
    let Op::Float(op, SINGLE | DOUBLE, NEAREST) = node.op else {
        return None;
    };
    let steps = Steps {
        g,
        format,
        flushes: [flush; 2],
    };
    let (keeps, always_flushes) = (flush == g.bool(false), flush == g.bool(true));
    // A flushed residue can leave the last bit wrong.
    let rounding = |is_kept| {
        if is_kept {
            "correctly rounded"
        } else {
            "within 1 ulp"
        }
    };
    // The sequence flushes the radicand itself.
    let radicands = || {
        let (raw, by) = unflushed(g, format, node[0]);
        let mut both = vec![if by == flush { raw } else { node[0] }, node[0]];
        both.dedup();
        both.into_iter()
    };
    let (sequences, name, error) = match (op, format) {
        (FloatOp::Div, SINGLE) => (
            vec![steps.quotient(node[0], node[1], false)],
            "division",
            QUOTIENT,
        ),
        (FloatOp::Div, _) if keeps || always_flushes => (
            [false, true]
                .map(|it| steps.quotient(node[0], node[1], it))
                .to_vec(),
            "division",
            if keeps { QUOTIENT } else { rounding(false) },
        ),
        (FloatOp::Sqrt, SINGLE) if keeps => (
            vec![steps.single_root(node[0], Steps::nearest_root)],
            "square root",
            rounding(true),
        ),
        (FloatOp::Sqrt, SINGLE) if always_flushes => (
            radicands()
                .map(|it| steps.single_root(it, Steps::iterated_root))
                .collect(),
            "square root",
            rounding(false),
        ),
        (FloatOp::Sqrt, DOUBLE) if keeps || always_flushes => (
            radicands().map(|it| steps.double_root(it)).collect(),
            "square root",
            rounding(true),
        ),
        (FloatOp::Convert { from: DOUBLE }, SINGLE) if keeps || always_flushes => {
            let (function, x) = elementary_of(g, node[0])?;
            // The sequence flushes the operand itself.
            let (x, by) = Some(unflushed(g, format, x))
                .filter(|it| it.1 == g.bool(true))
                .unwrap_or((x, g.bool(false)));
            let steps = Steps {
                flushes: [by, flush],
                ..steps
            };
            let (sequences, name) = match function {
                Elementary::Exp2 => (steps.exp2(x), "exp2"),
                Elementary::Exp => (
                    steps.exponential(x, LOG2_E, [0xc2ce_8ed0, 0x42b1_7218]),
                    "exp",
                ),
                Elementary::Exp10 => (
                    steps.exponential(x, LOG2_10, [0xc233_69f4, 0x421a_209b]),
                    "exp10",
                ),
                Elementary::Log2 => (steps.logarithm(x, None, 0x4200_0000), "log2"),
                Elementary::Log => (
                    steps.logarithm(x, Some([0x3f31_7217, 0x3377_d1cf]), 0x41b1_7218),
                    "log",
                ),
                Elementary::Log10 => (
                    steps.logarithm(x, Some([0x3e9a_209a, 0x3284_fbcf]), 0x411a_209b),
                    "log10",
                ),
                _ => return None,
            };
            (sequences, name, "within 3 ulp")
        }
        _ => return None,
    };
    Some((sequences, described(name, format, error)))
}

fn described(name: &str, format: Format, error: &str) -> Bound {
    bound(format!(
        "LLVM's sequence for {name} in {}: {error}",
        format.name()
    ))
}

#[cfg(test)]
mod tests {
    use negzero_term::{Kind, scalar};
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    /// The most steps by which a sequence misses `plain`, whatever the instruction's error is.
    fn worst(g: &Graph, format: Format, plain: Term, has_all_ones: bool) -> u64 {
        let (sequences, mut rng) = (expansions(g, plain).unwrap().0, SmallRng::seed_from_u64(1));
        let special = [
            0,
            1,
            format.smallest_normal(),
            format.one(),
            format.one() - u64::from(has_all_ones),
            format.infinity() - 2 + u64::from(has_all_ones),
            format.infinity(),
            format.nan(),
        ];
        let mut worst = 0;
        for round in 0..20_000 {
            let values =
                scalar::evaluate(g, &[&sequences[..], &[plain]].concat(), |id, _| {
                    match (g.kind(id), round % 4) {
                        (Kind::Input, 0) => {
                            special[rng.random_range(0..special.len())]
                                | rng.random::<u64>() & format.sign_bit()
                        }
                        (Kind::Input, 1) => format.from_f64(rng.random_range(-120.0..120.0)),
                        _ => rng.random(),
                    }
                });
            for sequence in &sequences {
                let [ours, exact] = [sequence, &plain].map(|it| values[it]);
                worst = worst.max(match [ours, exact].map(|it| scalar::rank(format, it)) {
                    [Some(0), Some(0)] if ours != exact => u64::MAX,
                    [Some(a), Some(b)] => a.abs_diff(b),
                    [None, None] => 0,
                    _ => u64::MAX,
                });
            }
        }
        worst
    }

    #[test]
    fn divisions_and_roots_keep_their_bound() {
        for (format, flushes) in [SINGLE, DOUBLE]
            .into_iter()
            .flat_map(|it| [(it, false), (it, true)])
        {
            let g = &Graph::new();
            let flushed = |x| g.flushed(format, x, g.bool(flushes));
            let [a, b] = ["a", "b"].map(|it| flushed(g.variable(it, Kind::Input, format.width())));
            for exact in [
                g.nearest(FloatOp::Div, format, &[a, b]),
                g.nearest(FloatOp::Sqrt, format, &[a]),
            ] {
                let bound = expansions(g, flushed(exact)).unwrap().1.bound;
                for has_all_ones in [false, true] {
                    let steps = worst(g, format, flushed(exact), has_all_ones);
                    let may_miss =
                        bound.ends_with("1 ulp") || has_all_ones && bound.ends_with(QUOTIENT);
                    assert!(
                        steps <= may_miss.into(),
                        "{steps} steps off, flushing {flushes}: {bound}"
                    );
                }
            }
        }
    }

    #[test]
    fn short_divisions_round_correctly() {
        for format in [Format::F16, Format::BF16] {
            let g = &Graph::new();
            let operands = ["a", "b"].map(|it| g.variable(it, Kind::Input, 16));
            assert_eq!(
                worst(g, format, g.nearest(FloatOp::Div, format, &operands), true),
                0
            );
        }
    }

    #[test]
    fn exponentials_and_logarithms_keep_their_bound() {
        use Elementary::{Exp, Exp2, Exp10, Log, Log2, Log10};
        let modes = [[false, false], [true, false], [false, true], [true, true]];
        for (function, [input, output]) in [Exp, Exp2, Exp10, Log, Log2, Log10]
            .into_iter()
            .flat_map(|it| modes.map(|mode| (it, mode)))
        {
            let g = &Graph::new();
            let flushed = |x, flushes| g.flushed(SINGLE, x, g.bool(flushes));
            let x = g.convert(
                SINGLE,
                DOUBLE,
                flushed(g.variable("x", Kind::Input, 32), input),
            );
            let plain = flushed(g.convert(DOUBLE, SINGLE, g.elementary(function, x)), output);
            let steps = worst(g, SINGLE, plain, true);
            assert!(
                (1..=3).contains(&steps),
                "{function:?} is {steps} steps off, flushing {input} and {output}"
            );
        }
    }
}
