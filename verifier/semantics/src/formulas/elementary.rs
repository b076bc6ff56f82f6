//! Exponentials, logarithms, sines and cosines.

use negzero_term::{Elementary, Format, Rounding, Term};

use super::context::{DOUBLE, Formulas, close};
use crate::denormal::Flow;
use crate::envelope::{Envelope, Radius};
use crate::freedom::{Bound, Rule};
use crate::hardware;
use crate::hardware::approximate::{Function, instruction_bound};

/// The last LLVM whose `exp` and `log` are bare instructions without `afn`.
const LAST_BARE_EXP_AND_LOG: u32 = 16;

/// The error of `exp` and `log` in units in the last place: OpenCL's, which LLVM aims at. One
/// more for f64 covers the error of the reference itself.
fn library_ulps(format: Format) -> f64 {
    match format {
        Format::F16 | Format::BF16 => 2.0,
        Format::F32 => 3.0,
        Format::F64 => 4.0,
    }
}

/// Under `afn`, a sine or cosine is held to a tolerance only below this many radians.
const SMALL_ANGLE: f64 = 8.0;

/// The absolute error of `sin` and `cos`, as a power of two. For f32 it is Vulkan's.
fn angle_tolerance(format: Format) -> i32 {
    if format.width() == 16 { -7 } else { -11 }
}

impl Formulas<'_> {
    /// The accepted results of `exp`, `log` and their kin: the base-2 instruction and a constant factor.
    pub fn exponential(&mut self, function: Elementary, format: Format, x: Term) -> Term {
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
        let ideal = g.elementary(function, g.convert(format, DOUBLE, x));
        let mut number = g.convert(DOUBLE, format, ideal);
        let suffices =
            factor == 1.0 && g.value(self.denormals.flushes(format, Flow::In)) == Some(1);
        if format != DOUBLE
            && (suffices
                || format == Format::BF16 && self.is_native_half(format)
                || self.approximates()
                || self.up_to_llvm(LAST_BARE_EXP_AND_LOG))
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
            number = self.with_formula((format, number), &[x], describe, |this, working, x| {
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
        let ulps = self.fpmath.map_or(0.0, f64::from).max(library_ulps(format));
        let is_exact = match instruction {
            Function::Exp2 => g.is_infinite(format, x),
            _ => g.equals(x, format.one()),
        };
        number = self.within_ulps(format, ulps, (ideal, is_exact), number);
        if self.approximates() {
            self.unlisted(format, number)
        } else {
            number
        }
    }

    /// The accepted results of `sin` or `cos`: the hardware's function of the angle in turns, with
    /// or without `fract`.
    pub fn trigonometric(&mut self, which: Elementary, format: Format, angle: Term) -> Term {
        let g = self.g;
        let is_sine = which == Elementary::Sin;
        let function = if is_sine {
            Function::Sin
        } else {
            Function::Cos
        };
        let ideal = g.elementary(which, g.convert(format, DOUBLE, angle));
        let plain = g.convert(DOUBLE, format, ideal);
        let tolerance = g.number(DOUBLE, 2f64.powi(angle_tolerance(format)));
        let near = |from, value| close(g, g.convert(from, DOUBLE, value), ideal, tolerance);
        let (mut number, mut reference_is_near) = (plain, g.bool(true));
        for &working in self.working_formats(format) {
            let nearest = working.from_f64(1.0 / std::f64::consts::TAU);
            // The f64 inline constant is 1/2π cut off, one below the nearest.
            for factor in (nearest - u64::from(working == DOUBLE))..=nearest {
                let turns = self.multiply(
                    working,
                    g.convert(format, working, angle),
                    g.constant(working.width(), factor),
                );
                let fract = |turns| {
                    self.denormals.around(working, &[turns], |x| {
                        hardware::fract(
                            g,
                            working,
                            Rounding::NearestEven,
                            self.dialect.faulty_fract,
                            x[0],
                        )
                    })
                };
                let mirrored = self.instruction(function, working, fract(g.fneg(turns)));
                let mut formulas = vec![
                    self.instruction(function, working, fract(turns)),
                    if is_sine { g.fneg(mirrored) } else { mirrored },
                ];
                if !self.dialect.limited_angles {
                    formulas.insert(0, self.instruction(function, working, turns));
                }
                for formula in formulas {
                    let name = format!("v_{}_{}", function.name(), working.name());
                    let described = Bound {
                        domain: "all inputs; the error grows with the angle".to_owned(),
                        bound: format!(
                            "{name} of the angle in turns, which has no documented bound"
                        ),
                    };
                    number = self.freedoms.formula(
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
        let binding = g.and(reference_is_near, g.bool(!self.approximates()));
        let special = g.and(g.is_nan(DOUBLE, ideal), g.bool(!self.approximates()));
        // No proof can rest on the tolerance, as the hardware's own error has no bound.
        let mut value = plain;
        let result = (self.freedoms).departure(g, Rule::Unlisted, None, number, |any| {
            value = any;
            g.ite(
                g.and(g.not(special), g.implies(binding, near(format, any))),
                any,
                plain,
            )
        });
        let is_assumed = self.approximates();
        let is_small = g.fless(format, g.fabs(angle), g.number(format, SMALL_ANGLE));
        // Twice the tolerance covers the rounding of `plain`.
        let times = if is_assumed { 8.0 } else { 2.0 };
        self.freedoms.envelopes.push(Envelope {
            value,
            format,
            center: plain,
            radius: Radius::Absolute(times * 2f64.powi(angle_tolerance(format))),
            applies: if is_assumed { is_small } else { binding },
            is_assumed,
        });
        result
    }
}
