//! The standard sequences into which LLVM expands a division, a root, an exponential or a logarithm.
//!
//! Each is built on an approximate instruction, and no solver can show what it comes to. So a proof
//! may take code that is such a sequence for the operation, and then ends as `bounded`. The tests
//! hold each sequence to its bound. They are no choices of the IR, so they excuse no wrong result.

use negzero_term::{Elementary, FloatOp, Format, Graph, Op, Rounding, Term};

use super::context::{DOUBLE, bound};
use crate::freedom::Bound;
use crate::hardware::{self, approximate::Function};

const SINGLE: Format = Format::F32;
const NEAREST: Rounding = Rounding::NearestEven;

/// Arithmetic in one format, with denormals kept.
struct Steps<'g> {
    g: &'g Graph,
    format: Format,
}

impl Steps<'_> {
    fn number(&self, value: f64) -> Term {
        self.g.number(self.format, value)
    }

    fn bits(&self, bits: u64) -> Term {
        self.g.constant(self.format.width(), bits)
    }

    fn add(&self, a: Term, b: Term) -> Term {
        self.g.nearest(FloatOp::Add, self.format, &[a, b])
    }

    fn mul(&self, a: Term, b: Term) -> Term {
        self.g.nearest(FloatOp::Mul, self.format, &[a, b])
    }

    fn fma(&self, a: Term, b: Term, c: Term) -> Term {
        self.g.nearest(FloatOp::Fma, self.format, &[a, b, c])
    }

    /// `c - a * b`, rounded once.
    fn residue(&self, a: Term, b: Term, c: Term) -> Term {
        self.fma(self.g.fneg(a), b, c)
    }

    fn less(&self, a: Term, b: Term) -> Term {
        self.g.fless(self.format, a, b)
    }

    /// `x`, times two to this power where `applies` holds.
    fn scaled(&self, x: Term, applies: Term, power: i32) -> Term {
        let [power, none] = [power, 0].map(|it| self.g.constant(32, it as u64));
        (self.g).nearest(
            FloatOp::Scale,
            self.format,
            &[x, self.g.ite(applies, power, none)],
        )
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
        hardware::approximation(self.g, function, self.format, false, x)
    }

    fn quotient(&self, top: Term, bottom: Term) -> Term {
        let (g, format) = (self.g, self.format);
        let (below, _) = hardware::div_scale(g, format, bottom, bottom, top);
        let (above, is_scaled) = hardware::div_scale(g, format, top, bottom, top);
        let refined = |inverse| {
            self.fma(
                self.residue(below, inverse, self.number(1.0)),
                inverse,
                inverse,
            )
        };
        let mut inverse = refined(self.instruction(Function::Rcp, below));
        if format == DOUBLE {
            inverse = refined(inverse);
        }
        let mut quotient = self.mul(above, inverse);
        if format == SINGLE {
            quotient = self.fma(self.residue(below, quotient, above), inverse, quotient);
        }
        let last = [self.residue(below, quotient, above), inverse, quotient];
        let quotient = hardware::div_fmas(g, format, NEAREST, last, is_scaled);
        hardware::div_fixup(g, format, NEAREST, [quotient, bottom, top])
    }

    /// `root`, unless `x` is a zero or plus infinity, which are their own roots.
    fn unless_fixed(&self, x: Term, root: Term) -> Term {
        let g = self.g;
        g.ite(g.in_classes(self.format, x, g.constant(10, 0x260)), x, root)
    }

    /// The instruction's result, or a neighbour whose square is nearer.
    fn single_root(&self, x: Term) -> Term {
        let (g, is_tiny) = (self.g, self.less(x, self.number(2f64.powi(-96))));
        let x = g.ite(is_tiny, self.mul(x, self.number(2f64.powi(32))), x);
        let first = self.instruction(Function::Sqrt, x);
        let [down, up] = [-1, 1].map(|step| g.offset(first, step));
        let [over, under] = [down, up].map(|it| self.residue(it, first, x));
        let zero = self.number(0.0);
        let root = g.ite(
            g.or(self.less(over, zero), g.fequal(SINGLE, over, zero)),
            down,
            first,
        );
        let root = g.ite(self.less(zero, under), up, root);
        self.unless_fixed(
            x,
            g.ite(is_tiny, self.mul(root, self.number(2f64.powi(-16))), root),
        )
    }

    /// Goldschmidt's iteration, and two steps of Newton's.
    fn double_root(&self, x: Term) -> Term {
        let (is_tiny, half) = (self.less(x, self.number(2f64.powi(-767))), self.number(0.5));
        let x = self.scaled(x, is_tiny, 256);
        let inverse = self.instruction(Function::Rsq, x);
        let (root, slope) = (self.mul(x, inverse), self.mul(inverse, half));
        let error = self.residue(slope, root, half);
        let [root, slope] = [root, slope].map(|it| self.fma(it, error, it));
        let refined = |root| self.fma(self.residue(root, root, x), slope, root);
        self.unless_fixed(x, self.scaled(refined(refined(root)), is_tiny, -128))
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

/// The sequences that are accepted for `plain`, which is the plain reading of one of the IR's
/// operations, and their bound.
pub fn expansions(g: &Graph, plain: Term) -> Option<(Vec<Term>, Bound)> {
    let node = g.node(plain);
    let Op::Float(op, format @ (SINGLE | DOUBLE), NEAREST) = node.op else {
        return None;
    };
    let steps = Steps { g, format };
    let (sequences, name, error) = match (op, format) {
        (FloatOp::Div, _) => (
            vec![steps.quotient(node[0], node[1])],
            "division",
            "correctly rounded",
        ),
        (FloatOp::Sqrt, SINGLE) => (
            vec![steps.single_root(node[0])],
            "square root",
            "correctly rounded",
        ),
        (FloatOp::Sqrt, _) => (
            vec![steps.double_root(node[0])],
            "square root",
            "correctly rounded",
        ),
        (FloatOp::Convert { from: DOUBLE }, SINGLE) => {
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
    Some((
        sequences,
        bound(format!(
            "LLVM's sequence for {name} in {}: {error}",
            format.name()
        )),
    ))
}

#[cfg(test)]
mod tests {
    use negzero_term::{Kind, scalar};
    use rand::rngs::SmallRng;
    use rand::{Rng, SeedableRng};

    use super::*;

    /// The most steps by which a sequence misses `plain`, whatever the instruction's error is.
    fn worst(g: &Graph, format: Format, plain: Term) -> u64 {
        let (sequences, mut rng) = (expansions(g, plain).unwrap().0, SmallRng::seed_from_u64(1));
        let special = [
            0,
            1,
            format.smallest_normal(),
            format.one(),
            format.infinity() - 1,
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
    fn divisions_and_roots_round_correctly() {
        for format in [SINGLE, DOUBLE] {
            let g = &Graph::new();
            let [a, b] = ["a", "b"].map(|it| g.variable(it, Kind::Input, format.width()));
            assert_eq!(
                worst(g, format, g.nearest(FloatOp::Div, format, &[a, b])),
                0,
                "{format:?}"
            );
            assert_eq!(
                worst(g, format, g.nearest(FloatOp::Sqrt, format, &[a])),
                0,
                "{format:?}"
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
            );
            assert!(
                (1..=3).contains(&steps),
                "{function:?} is {steps} steps off"
            );
        }
    }
}
