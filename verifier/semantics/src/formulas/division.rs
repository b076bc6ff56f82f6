//! Division and square root, which are exact unless flags, metadata or an older LLVM say otherwise.

use negzero_ir::FastMath;
use negzero_term::{FloatOp, Format, Term};

use super::context::{DOUBLE, Formulas, bound};
use crate::denormal::Flow;
use crate::hardware;
use crate::hardware::approximate::{Function, instruction_bound};

/// The last LLVM whose `sqrt` is the bare instruction without `afn`.
fn last_bare_sqrt(format: Format) -> u32 {
    match format {
        Format::F64 => 16,
        _ => 17,
    }
}

impl Formulas<'_> {
    /// The accepted results of `a / b`, of which `number` is the plain one. If `b` is a square root,
    /// `root` is its radicand, and whether the root is negated.
    pub fn quotient(
        &mut self,
        format: Format,
        [a, b]: [Term; 2],
        root: Option<(Term, Term)>,
        mut number: Term,
    ) -> Term {
        let g = self.g;
        let divide = |format, a, b| g.nearest(FloatOp::Div, format, &[a, b]);
        let reciprocal = self.flags.contains(FastMath::ARCP);
        // LLVM takes the f16 instructions, at 0.51 ulp, as good enough for 1/x and for `arcp`.
        let is_unit = g.value(g.fabs(a)) == Some(format.one());
        let loose = self.fpmath.is_some_and(|ulps| ulps >= 1.0);
        let flushes = g.value(self.denormals.flushes(format, Flow::In)) == Some(1);
        let bare = self.approximates()
            || self.is_native_half(format) && (is_unit || reciprocal)
            || loose && flushes && (is_unit || reciprocal);
        let scaled = |this: &Self, working, a, inverse| match is_unit {
            true => g.with_sign(inverse, g.xor(g.sign(inverse), g.sign(a))),
            false => this.multiply(working, a, inverse),
        };
        if bare {
            let describe = |working| instruction_bound(Function::Rcp, working);
            number = self.with_formula((format, number), &[a, b], describe, |this, working, x| {
                scaled(
                    this,
                    working,
                    x[0],
                    this.instruction(Function::Rcp, working, x[1]),
                )
            });
        }
        if format == Format::F32
            && let Some(ulps) = self.fpmath
        {
            number = self.scaled_quotients(ulps, a, b, number);
        }
        if let Some((radicand, negated)) = root
            && (self.approximates() || self.flags.contains(FastMath::CONTRACT))
        {
            let describe = |working| instruction_bound(Function::Rsq, working);
            let a = g.with_sign(a, g.xor(g.sign(a), negated));
            if bare {
                number = self.with_formula(
                    (format, number),
                    &[a, radicand],
                    describe,
                    |this, working, x| {
                        scaled(
                            this,
                            working,
                            x[0],
                            this.instruction(Function::Rsq, working, x[1]),
                        )
                    },
                );
            }
            if format == Format::F32 && loose && is_unit {
                let formula = scaled(
                    self,
                    format,
                    a,
                    self.scaled_root(Function::Rsq, radicand, [24, 12]),
                );
                let described = bound("v_rsq_f32 of the scaled radicand: within 1 ulp");
                number = self.freedoms.formula(g, described, number, formula);
            }
            // Contracted, the two operations share one rounding, and their bounds add up.
            number = self.unlisted(format, number);
        }
        if reciprocal && (loose || format.width() == 16) {
            number = self.unlisted(format, number);
        }
        let ideal = || {
            let [top, bottom] = [a, b].map(|operand| g.convert(format, DOUBLE, operand));
            let is_exact = g.or(g.is_zero(format, a), g.is_infinite(format, b));
            (divide(DOUBLE, top, bottom), is_exact)
        };
        self.relaxed(format, ideal, number)
    }

    /// The accepted results of `1 / x` as a factor of a quotient, of which `exact` is the plain one.
    pub fn inverse(&mut self, format: Format, x: Term, exact: Term) -> Term {
        if !self.approximates() || format == Format::BF16 && !self.is_native_half(format) {
            return exact;
        }
        let quick = self.instruction(Function::Rcp, format, x);
        let described = instruction_bound(Function::Rcp, format);
        self.freedoms.formula(self.g, described, exact, quick)
    }

    /// The accepted results of a square root, of which `number` is the plain one.
    pub fn square_root(&mut self, format: Format, radicand: Term, mut number: Term) -> Term {
        let g = self.g;
        let loose = self.fpmath.is_some_and(|ulps| ulps >= 1.0)
            && g.value(self.denormals.flushes(format, Flow::In)) == Some(1);
        if self.approximates()
            || loose
            || self.is_native_half(format)
            || self.up_to_llvm(last_bare_sqrt(format))
        {
            let describe = |working| instruction_bound(Function::Sqrt, working);
            number = self.with_formula(
                (format, number),
                &[radicand],
                describe,
                |this, working, x| this.instruction(Function::Sqrt, working, x[0]),
            );
        }
        if format == Format::F32 && self.fpmath.is_some_and(|ulps| ulps >= 1.0) {
            let formula = self.scaled_root(Function::Sqrt, radicand, [32, -16]);
            let described = bound("v_sqrt_f32 of the scaled radicand: within 1 ulp");
            number = self.freedoms.formula(g, described, number, formula);
        }
        let ideal = || {
            let root = Function::Sqrt.ideal(g, g.convert(format, DOUBLE, radicand));
            (root, g.is_zero(format, radicand))
        };
        self.relaxed(format, ideal, number)
    }

    /// `v_sqrt_f32` or `v_rsq_f32`. A radicand that it would flush is scaled by two to the power
    /// `before`, and its result by two to the power `after`.
    fn scaled_root(&self, function: Function, radicand: Term, [before, after]: [i32; 2]) -> Term {
        let (g, format) = (self.g, Format::F32);
        let least = g.constant(32, format.smallest_normal());
        let is_small = g.fless(format, radicand, least);
        let scale = |x, power: i32| {
            let power = g.ite(is_small, g.constant(32, power as u64), g.constant(32, 0));
            self.denormals.around(format, &[x], |x| {
                g.nearest(FloatOp::Scale, format, &[x[0], power])
            })
        };
        scale(
            self.instruction(function, format, scale(radicand, before)),
            after,
        )
    }

    /// `plain`, or one of the ways to keep `v_rcp_f32` in its range that an error of `ulps` allows.
    fn scaled_quotients(&mut self, ulps: f32, a: Term, b: Term, plain: Term) -> Term {
        let (g, format) = (self.g, Format::F32);
        let mantissa = |x| hardware::frexp_mant(g, format, x);
        let exponent = |x| hardware::frexp_exp(g, format, x);
        let scale = |x, power| {
            self.denormals.around(format, &[x], |x| {
                g.nearest(FloatOp::Scale, format, &[x[0], power])
            })
        };
        let inverse = self.instruction(Function::Rcp, format, mantissa(b));
        let mut formulas = Vec::new();
        if ulps >= 1.0 && g.value(g.fabs(a)) == Some(format.one()) {
            formulas.push((
                "v_rcp_f32 of the mantissa: within 1 ulp",
                self.multiply(format, a, scale(inverse, g.neg(exponent(b)))),
            ));
        }
        if ulps >= 2.5 {
            let quotient = scale(
                self.multiply(format, mantissa(a), inverse),
                g.sub(exponent(a), exponent(b)),
            );
            formulas.push(("a product with v_rcp_f32 of the mantissa", quotient));
            if g.value(self.denormals.flushes(format, Flow::In)) == Some(1) {
                let huge = g.fless(format, g.number(format, 2f64.powi(96)), g.fabs(b));
                let factor = g.ite(
                    huge,
                    g.number(format, 2f64.powi(-32)),
                    g.number(format, 1.0),
                );
                let inverse =
                    self.instruction(Function::Rcp, format, self.multiply(format, b, factor));
                formulas.push((
                    "a product with v_rcp_f32 of the scaled divisor",
                    self.multiply(format, factor, self.multiply(format, a, inverse)),
                ));
            }
        }
        formulas.into_iter().fold(plain, |plain, (how, formula)| {
            self.freedoms.formula(g, bound(how), plain, formula)
        })
    }
}
