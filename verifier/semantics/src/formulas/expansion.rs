//! The standard sequences into which LLVM expands a division, a root, an exponential or a logarithm.
//!
//! Each is built on an approximate instruction, and no solver can show what it comes to. So a proof
//! may take code that is such a sequence for the operation, and then ends as `bounded`. The tests
//! hold each sequence to its bound. They are no choices of the IR, so they excuse no wrong result.

use negzero_term::{Elementary, FloatOp, Format, Graph, Op, Rounding, Term};

use super::context::{DOUBLE, bound};
use crate::freedom::Bound;
use crate::hardware::{
    self,
    approximate::{Function, always_flushes},
};

const SINGLE: Format = Format::F32;
const NEAREST: Rounding = Rounding::NearestEven;

/// Newton's step cannot mend every error of `v_rcp` for a divisor just below a power of two.
const QUOTIENT: &str =
    "correctly rounded, or within 1 ulp if the divisor's significand is all ones";

/// Arithmetic in one format.
#[derive(Clone, Copy)]
struct Steps<'g> {
    g: &'g Graph,
    format: Format,
    /// Where operands and where results are flushed.
    flushes: [Term; 2],
}

impl<'g> Steps<'g> {
    fn keeping_denormals(g: &'g Graph, format: Format) -> Self {
        Steps {
            g,
            format,
            flushes: [g.bool(false); 2],
        }
    }

    fn operand(&self, x: Term) -> Term {
        self.g.flushed(self.format, x, self.flushes[0])
    }

    fn result(&self, x: Term) -> Term {
        self.g.flushed(self.format, x, self.flushes[1])
    }

    fn rounded(&self, op: FloatOp, operands: &[Term]) -> Term {
        let operands = Vec::from_iter(operands.iter().map(|&it| self.operand(it)));
        self.result(self.g.nearest(op, self.format, &operands))
    }

    fn number(&self, value: f64) -> Term {
        self.g.number(self.format, value)
    }

    fn bits(&self, bits: u64) -> Term {
        self.g.constant(self.format.width(), bits)
    }

    fn add(&self, a: Term, b: Term) -> Term {
        self.rounded(FloatOp::Add, &[a, b])
    }

    fn mul(&self, a: Term, b: Term) -> Term {
        self.rounded(FloatOp::Mul, &[a, b])
    }

    fn fma(&self, a: Term, b: Term, c: Term) -> Term {
        self.rounded(FloatOp::Fma, &[a, b, c])
    }

    /// `c - a * b`, rounded once.
    fn residue(&self, a: Term, b: Term, c: Term) -> Term {
        self.fma(self.g.fneg(a), b, c)
    }

    fn less(&self, a: Term, b: Term) -> Term {
        self.g.fless(self.format, self.operand(a), self.operand(b))
    }

    /// `x`, times two to this power where `applies` holds.
    fn scaled(&self, x: Term, applies: Term, power: i32) -> Term {
        let [power, none] = [power, 0].map(|it| self.g.constant(32, it as u64));
        self.result(self.g.nearest(
            FloatOp::Scale,
            self.format,
            &[self.operand(x), self.g.ite(applies, power, none)],
        ))
    }

    /// The same by a multiplication, as older versions have it.
    fn multiplied(&self, x: Term, applies: Term, power: i32) -> Term {
        self.mul(
            x,
            self.g
                .ite(applies, self.number(2f64.powi(power)), self.number(1.0)),
        )
    }

    fn instruction(&self, function: Function, x: Term) -> Term {
        let apply = |x| hardware::approximation(self.g, function, self.format, false, x);
        match always_flushes(function, self.format) {
            true => apply(x),
            false => self.result(apply(self.operand(x))),
        }
    }

    /// The operands are flushed already. gfx6 cannot use the flag of `v_div_scale_f64`, and
    /// `compares_exponents` to learn whether just one of them was scaled.
    fn quotient(&self, top: Term, bottom: Term, compares_exponents: bool) -> Term {
        let (g, format) = (self.g, self.format);
        let below = self.result(hardware::div_scale(g, format, bottom, bottom, top).0);
        let (above, mut is_scaled) = hardware::div_scale(g, format, top, bottom, top);
        let above = self.result(above);
        if compares_exponents {
            let is_kept = |a, b| g.eq(g.extract(a, 32, 32), g.extract(b, 32, 32));
            is_scaled = g.xor(is_kept(top, above), is_kept(bottom, below));
        }
        // For f32, MODE keeps denormals during the refinement.
        let inner = if format == SINGLE {
            Steps::keeping_denormals(g, format)
        } else {
            *self
        };
        let refined = |inverse| {
            inner.fma(
                inner.residue(below, inverse, self.number(1.0)),
                inverse,
                inverse,
            )
        };
        let mut inverse = refined(self.instruction(Function::Rcp, below));
        if format == DOUBLE {
            inverse = refined(inverse);
        }
        let mut quotient = inner.mul(above, inverse);
        if format == SINGLE {
            quotient = inner.fma(inner.residue(below, quotient, above), inverse, quotient);
        }
        let last = [inner.residue(below, quotient, above), inverse, quotient];
        let quotient = self.result(hardware::div_fmas(g, format, NEAREST, last, is_scaled));
        self.result(hardware::div_fixup(
            g,
            format,
            NEAREST,
            [quotient, bottom, top],
        ))
    }

    /// The quotient of two halves, in f32. One form has `v_mad_f32`, which rounds twice and flushes.
    fn half_quotient(&self, halves: [Term; 2], is_fused: bool) -> Term {
        let g = self.g;
        let flushing = Steps {
            flushes: [g.bool(true); 2],
            ..*self
        };
        let multiply_add = |a, b, c| match is_fused {
            true => self.fma(a, b, c),
            false => flushing.add(flushing.mul(a, b), c),
        };
        let [top, bottom] = halves.map(|it| g.convert(Format::F16, SINGLE, it));
        let residue = |quotient| multiply_add(g.fneg(bottom), quotient, top);
        let inverse = self.instruction(Function::Rcp, bottom);
        let first = self.mul(top, inverse);
        let second = multiply_add(residue(first), inverse, first);
        // Only the sign and the size of the last correction matter to the rounding.
        let correction = g.and(self.mul(residue(second), inverse), self.bits(0xff80_0000));
        let rounded = g.convert(SINGLE, Format::F16, self.add(correction, second));
        hardware::div_fixup(g, Format::F16, NEAREST, [rounded, halves[1], halves[0]])
    }

    /// `root`, unless `x` is a zero or plus infinity, which are their own roots.
    fn unless_fixed(&self, x: Term, root: Term) -> Term {
        let g = self.g;
        g.ite(g.in_classes(self.format, x, g.constant(10, 0x260)), x, root)
    }

    /// The root of an f32, by `root_of` a radicand that is scaled away from the denormals.
    fn single_root(&self, x: Term, root_of: fn(&Self, Term) -> Term) -> Term {
        let (g, is_tiny) = (self.g, self.less(x, self.number(2f64.powi(-96))));
        let x = g.ite(is_tiny, self.mul(x, self.number(2f64.powi(32))), x);
        let root = root_of(self, x);
        self.unless_fixed(
            x,
            g.ite(is_tiny, self.mul(root, self.number(2f64.powi(-16))), root),
        )
    }

    /// The instruction's result, or a neighbour whose square is nearer.
    fn nearest_root(&self, x: Term) -> Term {
        let (g, first) = (self.g, self.instruction(Function::Sqrt, x));
        let [down, up] = [-1, 1].map(|step| g.offset(first, step));
        let [over, under] = [down, up].map(|it| self.residue(it, first, x));
        let zero = self.number(0.0);
        let root = g.ite(
            g.or(self.less(over, zero), g.fequal(SINGLE, over, zero)),
            down,
            first,
        );
        g.ite(self.less(zero, under), up, root)
    }

    /// Goldschmidt's iteration, and one step of Newton's, or two for f64.
    fn iterated_root(&self, x: Term) -> Term {
        let (inverse, half) = (self.instruction(Function::Rsq, x), self.number(0.5));
        let (root, slope) = (self.mul(x, inverse), self.mul(inverse, half));
        let error = self.residue(slope, root, half);
        let [root, slope] = [root, slope].map(|it| self.fma(it, error, it));
        let refined = |root| self.fma(self.residue(root, root, x), slope, root);
        match self.format {
            DOUBLE => refined(refined(root)),
            _ => refined(root),
        }
    }

    fn double_root(&self, x: Term) -> Term {
        let is_tiny = self.less(x, self.number(2f64.powi(-767)));
        let x = self.scaled(x, is_tiny, 256);
        self.unless_fixed(x, self.scaled(self.iterated_root(x), is_tiny, -128))
    }

    fn exp2(&self, x: Term) -> Vec<Term> {
        let is_low = self.less(x, self.number(-126.0));
        let raised = self.add(x, self.g.ite(is_low, self.number(64.0), self.number(0.0)));
        let power = self.instruction(Function::Exp2, raised);
        vec![
            self.scaled(power, is_low, -64),
            self.multiplied(power, is_low, -64),
        ]
    }

    /// `x` times a factor in two parts, split into a whole number and a rest for the instruction.
    fn exponential(&self, x: Term, [high, low, least, most]: [u64; 4]) -> Vec<Term> {
        let g = self.g;
        let product = self.mul(x, self.bits(high));
        let error = self.fma(
            x,
            self.bits(low),
            self.fma(x, self.bits(high), g.fneg(product)),
        );
        let whole = g.nearest(FloatOp::Integral, SINGLE, &[product]);
        let rest = self.add(self.add(product, g.fneg(whole)), error);
        let operands = [
            self.instruction(Function::Exp2, rest),
            g.to_int(SINGLE, true, 32, whole),
        ];
        let power = g.nearest(FloatOp::Scale, SINGLE, &operands);
        let power = g.ite(self.less(x, self.bits(least)), self.number(0.0), power);
        vec![g.ite(
            self.less(self.bits(most), x),
            self.number(f64::INFINITY),
            power,
        )]
    }

    /// The instruction on an operand that is no denormal, times a factor in two parts if there is one.
    fn logarithm(&self, x: Term, factor: Option<[u64; 2]>, shift: u64) -> Vec<Term> {
        let (g, is_tiny) = (self.g, self.less(x, self.bits(SINGLE.smallest_normal())));
        let finish = |normal: Term| {
            let mut log = self.instruction(Function::Log2, normal);
            if let Some([high, low]) = factor.map(|it| it.map(|bits| self.bits(bits))) {
                let product = self.mul(log, high);
                let error = self.fma(log, low, self.fma(log, high, g.fneg(product)));
                log = g.ite(
                    self.less(g.fabs(log), self.number(f64::INFINITY)),
                    self.add(product, error),
                    log,
                );
            }
            self.add(
                log,
                g.fneg(g.ite(is_tiny, self.bits(shift), self.number(0.0))),
            )
        };
        [self.scaled(x, is_tiny, 32), self.multiplied(x, is_tiny, 32)]
            .map(finish)
            .to_vec()
    }
}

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
        (FloatOp::Convert { from: DOUBLE }, SINGLE) if keeps => {
            let (function, x) = elementary_of(g, node[0])?;
            let (sequences, name) = match function {
                Elementary::Exp2 => (steps.exp2(x), "exp2"),
                Elementary::Exp => (
                    steps.exponential(x, [0x3fb8_aa3b, 0x32a5_705f, 0xc2ce_8ed0, 0x42b1_7218]),
                    "exp",
                ),
                Elementary::Exp10 => (
                    steps.exponential(x, [0x4054_9a78, 0x3397_9a37, 0xc233_69f4, 0x421a_209b]),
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
        for function in [Exp, Exp2, Exp10, Log, Log2, Log10] {
            let g = &Graph::new();
            let x = g.convert(SINGLE, DOUBLE, g.variable("x", Kind::Input, 32));
            let steps = worst(
                g,
                SINGLE,
                g.convert(DOUBLE, SINGLE, g.elementary(function, x)),
                true,
            );
            assert!(
                (1..=3).contains(&steps),
                "{function:?} is {steps} steps off"
            );
        }
    }
}
