//! Division and square root, which are exact unless flags, metadata or an older LLVM say otherwise.

use negzero_ir::FastMath;
use negzero_term::{FloatOp, Format, Term};

use super::{DOUBLE, bound, instruction_bound, times};
use crate::approximate::Function;
use crate::ir::Interpreter;
use crate::ir::arithmetic::Flow;
use crate::ir::value::{Lane, Origin, Product};
use crate::{Rule, hardware};

/// The last LLVM whose `sqrt` is the bare instruction without `afn`.
fn last_bare_sqrt(format: Format) -> u32 {
    match format {
        Format::F16 => u32::MAX,
        Format::F64 => 16,
        Format::F32 | Format::BF16 => 17,
    }
}

/// Whether a constant is a power of two whose inverse is a normal number.
fn has_exact_inverse(format: Format, bits: u64) -> bool {
    let magnitude = format.magnitude(bits);
    magnitude.is_multiple_of(format.smallest_normal())
        && (format.smallest_normal()..2 * format.one()).contains(&magnitude)
}

impl Interpreter<'_> {
    pub(in crate::ir) fn quotient(&mut self, format: Format, top: Lane, bottom: Lane) -> Lane {
        let g = self.g;
        let quotient = self.divided(format, top, bottom);
        if let Some(same) = self.times_unit(format, top, bottom) {
            return quotient.repeating(same);
        }
        let is_approximate = self.approximates() || self.fpmath.is_some_and(|ulps| ulps >= 1.0);
        let inverts = self.flags.intersects(FastMath::ARCP | FastMath::AFN)
            || (g.value(bottom.bits)).is_some_and(|bits| has_exact_inverse(format, bits));
        if !inverts || !self.contracts() {
            return match is_approximate {
                true => self.ending_in_product(format, quotient),
                false => quotient,
            };
        }
        // As a product with the inverse, it may be fused.
        let mut inverse = self.inverse(format, bottom.bits);
        if self.approximates() && format != Format::BF16 {
            let quick = self.instruction(Function::Rcp, format, bottom.bits);
            let described = instruction_bound(Function::Rcp, format);
            inverse = self.meaning.freedoms.formula(g, described, inverse, quick);
        }
        let is_loose = self.flags.contains(FastMath::ARCP) && format.width() == 16;
        let product = Product {
            factors: [top.bits, inverse],
            unlisted: is_approximate || is_loose || matches!(bottom.origin, Origin::Root { .. }),
        };
        Lane {
            origin: Origin::Product(product),
            ..quotient
        }
    }

    /// The correctly rounded `1 / x`.
    fn inverse(&self, format: Format, x: Term) -> Term {
        let g = self.g;
        self.in_mode(format, &[x], |x| {
            g.nearest(FloatOp::Div, format, &[g.number(format, 1.0), x[0]])
        })
    }

    fn divided(&mut self, format: Format, top: Lane, bottom: Lane) -> Lane {
        let g = self.g;
        self.arithmetic((format, format), &[top, bottom], |this, x| {
            let (a, b) = (x[0], this.free_zero(format, x[1]));
            let divide = |format, a, b| g.nearest(FloatOp::Div, format, &[a, b]);
            let mut number = divide(format, a, b);
            let reciprocal = this.flags.contains(FastMath::ARCP);
            if reciprocal {
                let inverse = this.inverse(format, b);
                number = this.meaning.freedoms.either(
                    g,
                    Rule::Reciprocal,
                    number,
                    times(g, format, a, inverse),
                );
            }
            // LLVM takes the f16 instructions, at 0.51 ulp, as good enough for 1/x and for `arcp`.
            let is_unit = g.value(g.fabs(a)) == Some(format.one());
            let loose = this.fpmath.is_some_and(|ulps| ulps >= 1.0);
            let flushes = g.value(this.flushes(format, Flow::In)) == Some(1);
            let bare = this.approximates()
                || format == Format::F16 && (is_unit || reciprocal)
                || loose && flushes && (is_unit || reciprocal);
            let scaled = |this: &Self, working, a, inverse| match is_unit {
                true => g.with_sign(inverse, g.xor(g.sign(inverse), g.sign(a))),
                false => this.multiply(working, a, inverse),
            };
            if bare {
                let describe = |working| instruction_bound(Function::Rcp, working);
                number =
                    this.with_formula((format, number), &[a, b], describe, |this, working, x| {
                        scaled(
                            this,
                            working,
                            x[0],
                            this.instruction(Function::Rcp, working, x[1]),
                        )
                    });
            }
            if format == Format::F32
                && let Some(ulps) = this.fpmath
            {
                number = this.scaled_quotients(ulps, a, b, number);
            }
            if let Origin::Root { radicand, negated } = bottom.origin
                && (this.approximates() || this.flags.contains(FastMath::CONTRACT))
            {
                let describe = |working| instruction_bound(Function::Rsq, working);
                let a = g.with_sign(a, g.xor(g.sign(a), negated));
                if bare {
                    number = this.with_formula(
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
                // Contracted, the two operations share one rounding, and their bounds add up.
                number = this.unlisted(number);
            }
            if reciprocal && (loose || format.width() == 16) {
                number = this.unlisted(number);
            }
            let ideal = || {
                divide(
                    DOUBLE,
                    g.convert(format, DOUBLE, a),
                    g.convert(format, DOUBLE, b),
                )
            };
            this.relaxed(format, ideal, number)
        })
    }

    /// `plain`, or one of the ways to keep `v_rcp_f32` in its range that an error of `ulps` allows.
    fn scaled_quotients(&mut self, ulps: f32, a: Term, b: Term, plain: Term) -> Term {
        let (g, format) = (self.g, Format::F32);
        let mantissa = |x| hardware::frexp_mant(g, format, x);
        let exponent = |x| hardware::frexp_exp(g, format, x);
        let scale = |x, power| {
            self.in_mode(format, &[x], |x| {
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
            if g.value(self.flushes(format, Flow::In)) == Some(1) {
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
            self.meaning.freedoms.formula(g, bound(how), plain, formula)
        })
    }

    pub(in crate::ir) fn square_root(&mut self, format: Format, lane: Lane) -> Lane {
        let g = self.g;
        let mut radicand = lane.bits;
        let root = self.arithmetic((format, format), &[lane], |this, x| {
            radicand = x[0];
            let mut number = g.nearest(FloatOp::Sqrt, format, x);
            let loose = this.fpmath.is_some_and(|ulps| ulps >= 1.0)
                && g.value(this.flushes(format, Flow::In)) == Some(1);
            if this.approximates() || loose || this.up_to_llvm(last_bare_sqrt(format)) {
                let describe = |working| instruction_bound(Function::Sqrt, working);
                number = this.with_formula((format, number), x, describe, |this, working, x| {
                    this.instruction(Function::Sqrt, working, x[0])
                });
            }
            this.relaxed(
                format,
                || Function::Sqrt.ideal(g, g.convert(format, DOUBLE, x[0])),
                number,
            )
        });
        let absorbable = self.flags.intersects(FastMath::CONTRACT | FastMath::AFN);
        if absorbable {
            Lane {
                origin: Origin::Root {
                    radicand,
                    negated: self.g.bool(false),
                },
                ..root
            }
        } else {
            root
        }
    }
}
