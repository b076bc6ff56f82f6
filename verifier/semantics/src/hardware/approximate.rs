//! The hardware's approximate functions: any value within the documented bound.
//!
//! The error is an unknown function of the operand, so an instruction gives the same result each
//! time it sees the same value, and the IR's intrinsics can name that very result.

use negzero_term::{Elementary, FloatOp, Format, Graph, Kind, Predicate, Term};

use crate::freedom::Bound;

/// A function that the hardware only approximates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Rcp,
    Rsq,
    Sqrt,
    Exp2,
    Log2,
    /// Of an angle in turns.
    Sin,
    /// Of an angle in turns.
    Cos,
}

impl Function {
    pub fn name(self) -> &'static str {
        match self {
            Self::Rcp => "rcp",
            Self::Rsq => "rsq",
            Self::Sqrt => "sqrt",
            Self::Exp2 => "exp",
            Self::Log2 => "log",
            Self::Sin => "sin",
            Self::Cos => "cos",
        }
    }

    /// The largest error of the instruction, in units in the last place, where one is documented.
    pub fn ulps(self, format: Format) -> Option<f64> {
        match (self, format) {
            (Self::Sin | Self::Cos, _) | (_, Format::BF16) => None,
            (_, Format::F16) => Some(0.51),
            (_, Format::F64) => Some(f64::from(1 << 29)),
            _ => Some(1.0),
        }
    }

    /// The true function of an f64, to about the precision of an f64.
    pub fn ideal(self, g: &Graph, x: Term) -> Term {
        let reciprocal = |x| g.nearest(FloatOp::Div, Format::F64, &[g.number(Format::F64, 1.0), x]);
        let root = || g.nearest(FloatOp::Sqrt, Format::F64, &[x]);
        match self {
            Self::Rcp => reciprocal(x),
            Self::Rsq => reciprocal(root()),
            Self::Sqrt => root(),
            Self::Exp2 => g.elementary(Elementary::Exp2, x),
            Self::Log2 => g.elementary(Elementary::Log2, x),
            Self::Sin => g.elementary(Elementary::SinTurns, x),
            Self::Cos => g.elementary(Elementary::CosTurns, x),
        }
    }
}

/// What the instruction gives for `x`, before flushing, NaN payloads and limits of its domain.
pub fn instruction(g: &Graph, function: Function, format: Format, x: Term) -> Term {
    let symmetric = matches!(function, Function::Rcp | Function::Sin | Function::Cos);
    let operand = if symmetric { g.fabs(x) } else { x };
    // Every NaN is the same argument.
    let argument = g.ite(
        g.is_nan(format, x),
        g.constant(format.width(), format.nan()),
        operand,
    );
    let ideal = function.ideal(g, g.convert(format, Format::F64, operand));
    let name = format!("the error of v_{}_{}", function.name(), format.name());
    let result = match function.ulps(format) {
        Some(ulps) if format == Format::F64 => {
            let steps = g.function(
                &name,
                Kind::Approximation,
                ulps.log2() as u32 + 1,
                &[argument],
            );
            let moved = g.add(g.zext(g.magnitude(ideal), 64), g.sext(steps, 64));
            let in_range = g.ult(g.offset(moved, -1), g.constant(64, format.infinity() - 1));
            let moves = g.and(in_range, is_ordinary(g, ideal));
            g.ite(moves, g.with_sign(moved, g.sign(ideal)), ideal)
        }
        Some(ulps) => {
            let error = g.function(&name, Kind::Approximation, 2, &[argument]);
            // Rounding adds half a unit. A hair more makes the bound itself reachable.
            let slack = g.nearest(
                FloatOp::Mul,
                Format::F64,
                &[
                    unit(g, format, ideal),
                    g.number(Format::F64, (ulps - 0.5) * 1.000_001),
                ],
            );
            let moved = g.nearest(
                FloatOp::Add,
                Format::F64,
                &[g.fabs(ideal), g.with_sign(slack, g.bit(error, 1))],
            );
            let moves = g.and(g.bit(error, 0), is_ordinary(g, ideal));
            let magnitude = g.convert(Format::F64, format, g.ite(moves, moved, ideal));
            g.with_sign(magnitude, g.sign(ideal))
        }
        None => {
            let error = g.function(&name, Kind::Unbounded, format.width(), &[argument]);
            let rounded = g.convert(Format::F64, format, ideal);
            let any = g.xor(rounded, error);
            let exact = g.any([
                g.is_nan(format, rounded),
                g.is_zero(format, x),
                g.is_nan(format, any),
            ]);
            g.ite(exact, rounded, any)
        }
    };
    let odd = matches!(function, Function::Rcp | Function::Sin);
    if odd {
        g.with_sign(result, g.xor(g.sign(result), g.sign(x)))
    } else {
        result
    }
}

/// `v_tanh`: the operand below 2^-10, one from 8, and anything between. 16 bits are rounded from f32.
pub(crate) fn tanh(g: &Graph, format: Format, x: Term) -> Term {
    let (single, double) = (Format::F32, Format::F64);
    let x = g.convert(format, single, g.without_payload(format, x));
    let (size, number) = (g.fabs(x), |value| g.number(double, value));
    let wide = |op, a, b| g.nearest(op, double, &[a, b]);
    let twice = wide(FloatOp::Mul, g.convert(single, double, size), number(2.0));
    let power = g.elementary(Elementary::Exp, twice);
    let [top, bottom] = [-1.0, 1.0].map(|one| wide(FloatOp::Add, power, number(one)));
    let ideal = g.convert(double, single, wide(FloatOp::Div, top, bottom));
    let any = g.xor(
        ideal,
        g.function("the error of v_tanh_f32", Kind::Unbounded, 32, &[size]),
    );
    let reaches = |limit| {
        g.fcmp(
            single,
            Predicate::GREATER.or(Predicate::EQUAL),
            size,
            g.number(single, limit),
        )
    };
    let between = g.ite(g.is_nan(single, any), ideal, any);
    let size = g.ite(
        reaches(8.0),
        g.number(single, 1.0),
        g.ite(reaches(2f64.powi(-10)), between, size),
    );
    g.convert(single, format, g.with_sign(size, g.sign(x)))
}

/// Whether an f64 is neither zero, infinite nor a NaN: the other results are exact.
fn is_ordinary(g: &Graph, x: Term) -> Term {
    g.not(g.any([
        g.is_nan(Format::F64, x),
        g.is_infinite(Format::F64, x),
        g.is_zero(Format::F64, x),
    ]))
}

/// One unit in the last place of `format` at the f64 `x`, as an f64.
pub fn unit(g: &Graph, format: Format, x: Term) -> Term {
    let double = Format::F64;
    let exponent = g.extract(x, double.fraction_bits(), double.exponent_bits());
    let lowest = g.constant(
        double.exponent_bits(),
        (double.bias() + 1 - format.bias()) as u64,
    );
    let power = g.zext(
        g.concat(
            g.umax(exponent, lowest),
            g.constant(double.fraction_bits(), 0),
        ),
        64,
    );
    g.nearest(
        FloatOp::Mul,
        double,
        &[
            power,
            g.number(double, 0.5f64.powi(format.fraction_bits() as i32)),
        ],
    )
}

/// What is known of one approximate instruction.
pub fn instruction_bound(function: Function, format: Format) -> Bound {
    let name = format!("v_{}_{}", function.name(), format.name());
    let error = function
        .ulps(format)
        .map_or("no documented bound".to_owned(), |ulps| {
            format!("within {ulps} ulp")
        });
    let domain = if always_flushes(function, format) {
        "normal operands and results; denormals are flushed"
    } else {
        "all inputs"
    };
    Bound {
        domain: domain.to_owned(),
        bound: format!("{name}: {error}"),
    }
}

/// Whether the instruction flushes denormals whatever MODE says.
pub fn always_flushes(function: Function, format: Format) -> bool {
    format == Format::F32 && function.ulps(format).is_some()
}
