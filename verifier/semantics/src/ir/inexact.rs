//! Division, square root and the elementary functions, whose results need not be correctly rounded.
//!
//! The rules here are the LangRef's: `arcp`, contraction, and the usual handling of poison, NaNs
//! and flushing. Which approximations are accepted depends on the hardware, and [`Formulas`] alone
//! decides that.

use negzero_ir::FastMath;
use negzero_term::{Elementary, FloatOp, Format, Op, Term};

use super::interpreter::Interpreter;
use super::moves;
use super::value::{Lane, Origin, Product};
use crate::Rule;
use crate::formulas::Formulas;

/// Whether a constant is a power of two whose inverse is a normal number.
fn has_exact_inverse(format: Format, bits: u64) -> bool {
    let magnitude = format.magnitude(bits);
    magnitude.is_multiple_of(format.smallest_normal())
        && (format.smallest_normal()..2 * format.one()).contains(&magnitude)
}

impl Interpreter<'_> {
    /// The accepted approximations for the current instruction.
    pub(super) fn formulas(&mut self) -> Formulas<'_> {
        Formulas {
            g: self.g,
            dialect: self.dialect,
            denormals: self.denormals,
            flags: self.flags,
            fpmath: self.fpmath,
            freedoms: &mut self.meaning.freedoms,
        }
    }

    pub(super) fn quotient(&mut self, format: Format, top: Lane, bottom: Lane) -> Lane {
        let g = self.g;
        let quotient = self.divided(format, top, bottom);
        if let Some(same) = self.times_unit(format, top, bottom) {
            return quotient.repeating(same);
        }
        let is_approximate =
            self.flags.contains(FastMath::AFN) || self.fpmath.is_some_and(|ulps| ulps >= 1.0);
        let inverts = self.flags.intersects(FastMath::ARCP | FastMath::AFN)
            || (g.value(bottom.bits)).is_some_and(|bits| has_exact_inverse(format, bits));
        if !inverts || !self.contracts() {
            return match is_approximate {
                true => self.ending_in_product(format, quotient),
                false => quotient,
            };
        }
        // As a product with the inverse, it may be fused.
        let exact = self.inverse(format, bottom.bits);
        let inverse = self.formulas().inverse(format, bottom.bits, exact);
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

    /// Whether `lane` may be a quotient that `arcp` lets the current instruction turn over:
    /// `a * (c / b)` and `a / (b / c)` may each become the other.
    pub(super) fn inverts(&self, lane: Lane) -> bool {
        let is_quotient = |term| matches!(self.g.node(term).op, Op::Float(FloatOp::Div, ..));
        self.flags.contains(FastMath::ARCP)
            && lane.is_computed()
            && moves::sources(self.g, lane.bits)
                .into_iter()
                .any(is_quotient)
    }

    /// The correctly rounded `1 / x`.
    fn inverse(&self, format: Format, x: Term) -> Term {
        let g = self.g;
        self.denormals.around(format, &[x], |x| {
            g.nearest(FloatOp::Div, format, &[g.number(format, 1.0), x[0]])
        })
    }

    fn divided(&mut self, format: Format, top: Lane, bottom: Lane) -> Lane {
        let g = self.g;
        let kept = [self.is_unit(format, bottom), g.bool(false)];
        self.arithmetic_or_identity((format, format), &[top, bottom], &kept, |this, x| {
            let (a, b) = (x[0], this.free_zero(format, x[1]));
            let mut number = g.nearest(FloatOp::Div, format, &[a, b]);
            if this.flags.contains(FastMath::ARCP) {
                let inverse = this.inverse(format, b);
                number = this.meaning.freedoms.either(
                    g,
                    Rule::Reciprocal,
                    number,
                    g.nearest(FloatOp::Mul, format, &[a, inverse]),
                );
            }
            if this.inverts(bottom) {
                number = this.unlisted(format, number);
            }
            let root = match bottom.origin {
                Origin::Root { radicand, negated } => Some((radicand, negated)),
                _ => None,
            };
            this.formulas().quotient(format, [a, b], root, number)
        })
    }

    pub(super) fn square_root(&mut self, format: Format, lane: Lane) -> Lane {
        let g = self.g;
        let mut radicand = lane.bits;
        let root = self.arithmetic((format, format), &[lane], |this, x| {
            radicand = x[0];
            let number = g.nearest(FloatOp::Sqrt, format, x);
            this.formulas().square_root(format, x[0], number)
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

    /// `exp`, `log` and their kin.
    pub(super) fn exponential(&mut self, function: Elementary, format: Format, lane: Lane) -> Lane {
        let result = self.arithmetic((format, format), &[lane], |this, x| {
            this.formulas().exponential(function, format, x[0])
        });
        match function {
            Elementary::Log2 => result,
            _ => self.ending_in_product(format, result),
        }
    }

    pub(super) fn power(&mut self, format: Format, operands: &[Lane]) -> Lane {
        let power = self.arithmetic((format, format), operands, |this, x| {
            this.formulas().power(format, [x[0], x[1]])
        });
        self.ending_in_product(format, power)
    }

    /// `sin` or `cos`.
    pub(super) fn trigonometric(
        &mut self,
        function: Elementary,
        format: Format,
        lane: Lane,
    ) -> Lane {
        self.arithmetic((format, format), &[lane], |this, x| {
            this.formulas().trigonometric(function, format, x[0])
        })
    }
}
