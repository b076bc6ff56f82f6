//! `pow`, which means what it does in C.
//!
//! Its magnitude may be the hardware's `exp2(y * log2(|x|))`, whose error grows with the result's
//! exponent. Its sign, and whether a negative base has a power at all, must be right unless `afn`
//! is given.

use negzero_term::{Elementary, FloatOp, Format, Graph, Rounding, Term};

use super::context::{DOUBLE, Formulas, times};
use crate::freedom::Bound;
use crate::hardware;
use crate::hardware::approximate::Function;

/// OpenCL's error for `pow`. For f64 it has to cover the error of [`ideal_magnitude`] itself.
fn library_ulps(format: Format) -> f64 {
    if format == DOUBLE { 4096.0 } else { 16.0 }
}

fn is_whole(g: &Graph, x: Term) -> Term {
    let whole = g.float(FloatOp::Integral, DOUBLE, Rounding::TowardZero, &[x]);
    g.fequal(DOUBLE, whole, x)
}

/// `|x|` to the power of `y`, on f64s.
fn ideal_magnitude(g: &Graph, x: Term, y: Term) -> Term {
    let one = g.number(DOUBLE, 1.0);
    let exponent = times(g, DOUBLE, y, g.elementary(Elementary::Log2, g.fabs(x)));
    let is_one = g.or(g.is_zero(DOUBLE, y), g.fequal(DOUBLE, g.fabs(x), one));
    g.ite(is_one, one, g.elementary(Elementary::Exp2, exponent))
}

impl Formulas<'_> {
    /// The accepted results of `pow`.
    pub fn power(&mut self, format: Format, [base, exponent]: [Term; 2]) -> Term {
        let g = self.g;
        let [x, y] = [base, exponent].map(|operand| g.convert(format, DOUBLE, operand));
        let ideal = ideal_magnitude(g, x, y);
        let plain = g.convert(DOUBLE, format, ideal);
        let mut size = self.by_instructions(format, [g.fabs(base), exponent], plain);
        size = self.within_ulps(format, library_ulps(format), (ideal, g.bool(false)), size);
        // LLVM has several ways to keep the instructions in their range.
        size = self.unlisted(format, size);

        let half = times(g, DOUBLE, y, g.number(DOUBLE, 0.5));
        let is_odd = g.and(is_whole(g, y), g.not(is_whole(g, half)));
        let has_no_power = g.all([
            g.sign(base),
            g.fless(DOUBLE, x, g.number(DOUBLE, 0.0)),
            g.not(g.or(g.is_infinite(DOUBLE, x), is_whole(g, y))),
        ]);
        let signed = g.with_sign(size, g.xor(g.sign(size), g.and(g.sign(base), is_odd)));
        let number = g.ite(
            has_no_power,
            g.constant(format.width(), format.nan()),
            signed,
        );
        if !self.approximates() {
            return number;
        }
        let number = self.by_instructions(format, [base, exponent], number);
        self.unlisted(format, number)
    }

    /// `plain`, or `exp2(y * log2(x))` in f32.
    fn by_instructions(&mut self, format: Format, operands: [Term; 2], plain: Term) -> Term {
        let (g, single) = (self.g, Format::F32);
        if format == DOUBLE {
            return plain;
        }
        let [base, exponent] = operands.map(|operand| g.convert(format, single, operand));
        let logarithm = self.instruction(Function::Log2, single, base);
        let product = self.denormals.around(single, &[logarithm, exponent], |x| {
            hardware::mul_legacy(g, Rounding::NearestEven, x[0], x[1])
        });
        let power = self.instruction(Function::Exp2, single, product);
        let bound = Bound {
            domain: "a positive normal base, and a normal result".to_owned(),
            bound: "exp2(y * log2(x)) by v_exp_f32 and v_log_f32".to_owned(),
        };
        (self.freedoms).formula(g, bound, plain, g.convert(single, format, power))
    }
}
