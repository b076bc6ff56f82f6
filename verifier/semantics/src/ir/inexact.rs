//! Operations that this hardware only approximates: the accepted formulas and error bounds.
//!
//! The plain reading of each is its correctly rounded result. A proof that needs a formula or a
//! tolerance ends as `bounded`, and a counterexample must escape them all.

use negzero_ir::FastMath;
use negzero_term::{Elementary, FloatOp, Format, Graph, Rounding, Term};

use super::Interpreter;
use super::float::Flow;
use super::value::{Lane, Origin};
use crate::approximate::{self, Function};
use crate::{Bound, Rule, hardware};

const DOUBLE: Format = Format::F64;

/// The last LLVM whose `exp` and `log` are bare instructions without `afn`.
const LAST_BARE_EXP_AND_LOG: u32 = 16;

/// The last LLVM whose `sqrt` is the bare instruction without `afn`.
fn last_bare_sqrt(format: Format) -> u32 {
    match format {
        Format::F16 => u32::MAX,
        Format::F64 => 16,
        Format::F32 | Format::BF16 => 17,
    }
}

/// The error of `exp` and `log` in units in the last place: OpenCL's, which LLVM aims at. One
/// more for f64 covers the error of the reference itself.
fn library_ulps(format: Format) -> f64 {
    match format {
        Format::F16 | Format::BF16 => 2.0,
        Format::F32 => 3.0,
        Format::F64 => 4.0,
    }
}

/// The absolute error of `sin` and `cos`, as a power of two. For f32 it is Vulkan's.
fn angle_tolerance(format: Format) -> i32 {
    if format.width() == 16 { -7 } else { -11 }
}

/// The formats in which an operation on `format` may be carried out.
fn working_formats(format: Format) -> &'static [Format] {
    match format {
        Format::F16 => &[Format::F16, Format::F32],
        Format::BF16 | Format::F32 => &[Format::F32],
        Format::F64 => &[Format::F64],
    }
}

fn bound(bound: impl Into<String>) -> Bound {
    Bound {
        domain: "all inputs".to_owned(),
        bound: bound.into(),
    }
}

/// What is known of one approximate instruction.
pub(super) fn instruction_bound(function: Function, format: Format) -> Bound {
    let name = format!("v_{}_{}", function.name(), format.name());
    let error = function
        .ulps(format)
        .map_or("no documented bound".to_owned(), |ulps| {
            format!("within {ulps} ulp")
        });
    let flushed = format == Format::F32 && function.ulps(format).is_some();
    let domain = if flushed {
        "normal operands and results; denormals are flushed"
    } else {
        "all inputs"
    };
    Bound {
        domain: domain.to_owned(),
        bound: format!("{name}: {error}"),
    }
}

fn times(g: &Graph, format: Format, a: Term, b: Term) -> Term {
    g.nearest(FloatOp::Mul, format, &[a, b])
}

/// Whether the f64s `value` and `ideal` are at most `tolerance` apart.
fn close(g: &Graph, value: Term, ideal: Term, tolerance: Term) -> Term {
    let error = g.fabs(g.nearest(FloatOp::Add, DOUBLE, &[value, g.fneg(ideal)]));
    g.fcompare(DOUBLE, 5, error, tolerance)
}

impl Interpreter<'_> {
    fn up_to_llvm(&self, last: u32) -> bool {
        self.dialect.llvm.is_none_or(|version| version <= last)
    }

    fn approximates(&self) -> bool {
        self.flags.contains(FastMath::AFN)
    }

    /// An instruction's `operation` on `operands`, flushing as the function's mode has it.
    fn in_mode(
        &self,
        format: Format,
        operands: &[Term],
        operation: impl FnOnce(&[Term]) -> Term,
    ) -> Term {
        let flushed = |flow, value| self.g.flushed(format, value, self.flushes(format, flow));
        let operands: Vec<Term> = operands
            .iter()
            .map(|&operand| flushed(Flow::In, operand))
            .collect();
        flushed(Flow::Out, operation(&operands))
    }

    fn multiply(&self, format: Format, a: Term, b: Term) -> Term {
        self.in_mode(format, &[a, b], |x| times(self.g, format, x[0], x[1]))
    }

    /// What an approximate instruction gives for `x`.
    pub(super) fn instruction(&self, function: Function, format: Format, x: Term) -> Term {
        let g = self.g;
        let apply = |x| approximate::instruction(g, function, format, x);
        match function {
            Function::Sin | Function::Cos => self.in_mode(format, &[x], |x| {
                hardware::trigonometric(g, function, format, self.dialect.limited_angles, x[0])
            }),
            _ if format == Format::F32 => g.flushed(
                format,
                apply(g.flushed(format, x, g.bool(true))),
                g.bool(true),
            ),
            _ => self.in_mode(format, &[x], |x| apply(x[0])),
        }
    }

    /// `plain`, or `formula` of `operands` carried out in one of the working formats.
    fn with_formula(
        &mut self,
        (format, plain): (Format, Term),
        operands: &[Term],
        describe: impl Fn(Format) -> Bound,
        formula: impl Fn(&Self, Format, &[Term]) -> Term,
    ) -> Term {
        let g = self.g;
        working_formats(format)
            .iter()
            .fold(plain, |plain, &working| {
                let widened: Vec<Term> = operands
                    .iter()
                    .map(|&operand| g.convert(format, working, operand))
                    .collect();
                let result = g.convert(working, format, formula(self, working, &widened));
                self.meaning
                    .freedoms
                    .formula(g, describe(working), plain, result)
            })
    }

    /// `plain`, or any value within `ulps` of the f64 `ideal`.
    fn within_ulps(&mut self, format: Format, ulps: f64, ideal: Term, plain: Term) -> Term {
        let g = self.g;
        // Infinity counts as the first power of two that overflows, so that rounding to it is near.
        let overflow = g.number(DOUBLE, 2f64.powi(format.bias() + 1).min(f64::MAX));
        let finite = |x| {
            g.ite(
                g.fless(DOUBLE, overflow, g.fabs(x)),
                g.with_sign(overflow, g.sign(x)),
                x,
            )
        };
        let tolerance = times(
            g,
            DOUBLE,
            approximate::unit(g, format, finite(ideal)),
            g.number(DOUBLE, ulps),
        );
        let special = g.or(g.is_zero(DOUBLE, ideal), g.is_infinite(DOUBLE, ideal));
        let allowed = |value| {
            let near = close(
                g,
                finite(g.convert(format, DOUBLE, value)),
                finite(ideal),
                tolerance,
            );
            let same_sign = g.eq(g.sign(value), g.sign(ideal));
            g.ite(g.and(near, g.implies(special, same_sign)), value, plain)
        };
        self.meaning.freedoms.departure(
            g,
            Rule::Tolerance,
            Some(bound(format!("within {ulps} ulp"))),
            plain,
            allowed,
        )
    }

    /// What `!fpmath` and `afn` add to the accepted formulas.
    fn relaxed(&mut self, format: Format, ideal: impl FnOnce() -> Term, mut number: Term) -> Term {
        if let Some(ulps) = self.fpmath {
            number = self.within_ulps(format, ulps.into(), ideal(), number);
        }
        if self.approximates() {
            self.unlisted(number)
        } else {
            number
        }
    }

    pub(super) fn quotient(&mut self, format: Format, top: Lane, bottom: Lane) -> Lane {
        let g = self.g;
        self.arithmetic((format, format), &[top, bottom], |this, x| {
            let (a, b) = (x[0], this.free_zero(format, x[1]));
            let divide = |format, a, b| g.nearest(FloatOp::Div, format, &[a, b]);
            let mut number = divide(format, a, b);
            let reciprocal = this.flags.contains(FastMath::ARCP);
            if reciprocal {
                let inverse = this.in_mode(format, &[b], |b| {
                    divide(format, g.number(format, 1.0), b[0])
                });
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
                let a = if negated { g.fneg(a) } else { a };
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

    pub(super) fn square_root(&mut self, format: Format, lane: Lane) -> Lane {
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
                    negated: false,
                },
                ..root
            }
        } else {
            root
        }
    }

    /// `exp`, `log` and their kin, which are the base-2 instructions and a constant factor.
    pub(super) fn exponential(&mut self, function: Elementary, format: Format, lane: Lane) -> Lane {
        use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};
        let g = self.g;
        let (instruction, factor) = match function {
            Elementary::Exp => (Function::Exp2, LOG2_E),
            Elementary::Exp10 => (Function::Exp2, LOG2_10),
            Elementary::Exp2 => (Function::Exp2, 1.0),
            Elementary::Log => (Function::Log2, LN_2),
            Elementary::Log10 => (Function::Log2, LOG10_2),
            _ => (Function::Log2, 1.0),
        };
        self.arithmetic((format, format), &[lane], |this, x| {
            let ideal = g.elementary(function, g.convert(format, DOUBLE, x[0]));
            let mut number = g.convert(DOUBLE, format, ideal);
            let suffices = factor == 1.0 && g.value(this.flushes(format, Flow::In)) == Some(1);
            if format != DOUBLE
                && (suffices || this.approximates() || this.up_to_llvm(LAST_BARE_EXP_AND_LOG))
            {
                let describe = |working| {
                    let bare = instruction_bound(instruction, working);
                    if factor == 1.0 {
                        bare
                    } else {
                        Bound {
                            bound: format!("one rounded multiplication and {}", bare.bound),
                            ..bare
                        }
                    }
                };
                number = this.with_formula((format, number), x, describe, |this, working, x| {
                    let scale = |x| {
                        if factor == 1.0 {
                            x
                        } else {
                            this.multiply(working, x, g.number(working, factor))
                        }
                    };
                    match instruction {
                        Function::Exp2 => this.instruction(instruction, working, scale(x[0])),
                        _ => scale(this.instruction(instruction, working, x[0])),
                    }
                });
            }
            let ulps = this.fpmath.map_or(0.0, f64::from).max(library_ulps(format));
            number = this.within_ulps(format, ulps, ideal, number);
            if this.approximates() {
                this.unlisted(number)
            } else {
                number
            }
        })
    }

    /// `pow`, for which LLVM promises no more than `exp2(y * log2(x))`.
    pub(super) fn power(&mut self, format: Format, operands: &[Lane]) -> Lane {
        let g = self.g;
        let power = self.arithmetic((format, format), operands, |this, x| {
            let [base, exponent] =
                [x[0], x[1]].map(|operand| g.convert(format, Format::F32, operand));
            let logarithm = this.instruction(Function::Log2, Format::F32, base);
            let product = this.in_mode(Format::F32, &[logarithm, exponent], |x| {
                hardware::mul_legacy(g, Rounding::NearestEven, x[0], x[1])
            });
            this.unlisted(g.convert(
                Format::F32,
                format,
                this.instruction(Function::Exp2, Format::F32, product),
            ))
        });
        self.meaning.approximations.push((
            power.bits,
            bound("exp2(y * log2(x)) by v_exp_f32 and v_log_f32"),
        ));
        power
    }

    /// `sin` or `cos`: the hardware's function of the angle in turns, with or without `fract`.
    pub(super) fn trigonometric(&mut self, function: Function, format: Format, lane: Lane) -> Lane {
        let g = self.g;
        let is_sine = function == Function::Sin;
        self.arithmetic((format, format), &[lane], |this, x| {
            let ideal = g.elementary(
                if is_sine {
                    Elementary::Sin
                } else {
                    Elementary::Cos
                },
                g.convert(format, DOUBLE, x[0]),
            );
            let plain = g.convert(DOUBLE, format, ideal);
            let tolerance = g.number(DOUBLE, 2f64.powi(angle_tolerance(format)));
            let near = |from, value| close(g, g.convert(from, DOUBLE, value), ideal, tolerance);
            let (mut number, mut reference_is_near) = (plain, g.bool(true));
            for &working in working_formats(format) {
                let nearest = working.from_f64(1.0 / std::f64::consts::TAU);
                // The f64 inline constant is 1/2π cut off, one below the nearest.
                for factor in (nearest - u64::from(working == DOUBLE))..=nearest {
                    let turns = this.multiply(
                        working,
                        g.convert(format, working, x[0]),
                        g.constant(working.width(), factor),
                    );
                    let fract = |turns| {
                        this.in_mode(working, &[turns], |x| {
                            hardware::fract(
                                g,
                                working,
                                Rounding::NearestEven,
                                this.dialect.faulty_fract,
                                x[0],
                            )
                        })
                    };
                    let mirrored = this.instruction(function, working, fract(g.fneg(turns)));
                    let mut formulas = vec![
                        this.instruction(function, working, fract(turns)),
                        if is_sine { g.fneg(mirrored) } else { mirrored },
                    ];
                    if !this.dialect.limited_angles {
                        formulas.insert(0, this.instruction(function, working, turns));
                    }
                    for formula in formulas {
                        let name = format!("v_{}_{}", function.name(), working.name());
                        let described = Bound {
                            domain: "all inputs; the error grows with the angle".to_owned(),
                            bound: format!(
                                "{name} of the angle in turns, which has no documented bound"
                            ),
                        };
                        number = this.meaning.freedoms.formula(
                            g,
                            described,
                            number,
                            g.convert(working, format, formula),
                        );
                    }
                    let reference = function.ideal(g, g.convert(working, DOUBLE, turns));
                    reference_is_near = g.and(reference_is_near, near(DOUBLE, reference));
                }
            }
            let binding = g.and(reference_is_near, g.bool(!this.approximates()));
            let special = g.and(g.is_nan(DOUBLE, ideal), g.bool(!this.approximates()));
            // No proof can rest on the tolerance, as the hardware's own error has no bound.
            this.meaning
                .freedoms
                .departure(g, Rule::Unlisted, None, number, |any| {
                    g.ite(
                        g.and(g.not(special), g.implies(binding, near(format, any))),
                        any,
                        plain,
                    )
                })
        })
    }

    /// An f64 narrowed to 16 bits, which `afn` lets go through f32.
    pub(super) fn narrowing_in_steps(&mut self, to: Format, double: Term, exact: Term) -> Term {
        if !self.approximates() {
            return exact;
        }
        let g = self.g;
        let single = self.in_mode(Format::F32, &[], |_| g.convert(DOUBLE, Format::F32, double));
        self.meaning.freedoms.formula(
            g,
            bound("rounded twice, through f32"),
            exact,
            g.convert(Format::F32, to, single),
        )
    }
}
