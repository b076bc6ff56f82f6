//! What each operation computes from the values of its operands.
//!
//! Constant folding and the scalar evaluator both call this, so they cannot disagree. Rounded float
//! operations go to `softfloat`, and do not depend on the host's arithmetic.

use crate::{Class, Elementary, FloatOp, Format, Node, Op, Rounding, mask, signed, softfloat};

/// The `width`-bit result of `op`, whose first operand has `first_width` bits.
///
/// # Panics
/// For [`Op::Unknown`], which has no value of its own.
pub fn apply(op: Op, width: u32, first_width: u32, operands: &[u64; Node::MAX_OPERANDS]) -> u64 {
    let [a, b, c, _] = *operands;
    let result = match op {
        Op::Const(value) => value,
        Op::Unknown(_) => panic!("an unknown has no value of its own"),
        Op::Not => !a,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b).unwrap_or(u64::MAX),
        Op::URem => a.checked_rem(b).unwrap_or(a),
        Op::Carry => (b > mask(first_width) - a).into(),
        Op::Shl | Op::LShr if b >= width.into() => 0,
        Op::Shl => a << b,
        Op::LShr => a >> b,
        Op::AShr => (signed(a, width) >> b.min(63)) as u64,
        Op::LeadingZeros => (a.leading_zeros() - (64 - width)).into(),
        Op::Extract { low } => a >> low,
        Op::Concat => a << (width - first_width) | b,
        Op::SignExtend => signed(a, first_width) as u64,
        Op::Eq => (a == b).into(),
        Op::Ult => (a < b).into(),
        Op::Slt => (signed(a, first_width) < signed(b, first_width)).into(),
        Op::Ite => [c, b][a as usize],
        Op::Is(class, format) => is(class, format, a).into(),
        Op::FloatLess(format) => rank(format, a)
            .zip(rank(format, b))
            .is_some_and(|(a, b)| a < b)
            .into(),
        Op::FloatEqual(format) => rank(format, a)
            .zip(rank(format, b))
            .is_some_and(|(a, b)| a == b)
            .into(),
        Op::WithNan(format) if !format.is_nan(a) => a,
        Op::WithNan(format) if b & mask(format.fraction_bits()) == 0 => b | format.nan(),
        Op::WithNan(format) => b | format.infinity(),
        Op::ToInt { format, signed } => softfloat::to_int(format, signed, width, a),
        Op::Float(op, format, rounding) => float(op, format, rounding, first_width, operands),
        Op::Dot(dot) => dot.apply(first_width, *operands),
        Op::Elementary(function) => match elementary(function, f64::from_bits(a)) {
            result if result.is_nan() => Format::F64.nan(),
            result => result.to_bits(),
        },
    };
    result & mask(width)
}

fn is(class: Class, format: Format, bits: u64) -> bool {
    let magnitude = format.magnitude(bits);
    match class {
        Class::Nan => format.is_nan(bits),
        Class::Infinite => magnitude == format.infinity(),
        Class::Zero => magnitude == 0,
        Class::Denormal => (1..format.smallest_normal()).contains(&magnitude),
    }
}

/// A number's place in the order of its format; both zeros have the same, and a NaN none.
pub fn rank(format: Format, bits: u64) -> Option<i64> {
    let magnitude = format.magnitude(bits) as i64;
    (!format.is_nan(bits)).then_some(if bits & format.sign_bit() == 0 {
        magnitude
    } else {
        -magnitude
    })
}

fn float(
    op: FloatOp,
    format: Format,
    rounding: Rounding,
    first_width: u32,
    operands: &[u64; 4],
) -> u64 {
    let [a, b, c, d] = *operands;
    match op {
        FloatOp::Add => softfloat::fma(format, rounding, a, format.one(), b, 0),
        FloatOp::Mul => softfloat::mul(format, rounding, a, b),
        FloatOp::Fma => softfloat::fma(format, rounding, a, b, c, 0),
        FloatOp::ScaledFma => softfloat::fma(format, rounding, a, b, c, d as i32),
        FloatOp::Div => softfloat::div(format, rounding, a, b),
        FloatOp::Sqrt => softfloat::sqrt(format, rounding, a),
        FloatOp::Rem => format.from_f64(libm::fmod(format.to_f64(a), format.to_f64(b))),
        FloatOp::Integral => softfloat::integral(format, rounding, a),
        FloatOp::Scale => softfloat::scale(format, rounding, a, b as i32),
        FloatOp::Convert { from } => softfloat::convert(from, format, rounding, a),
        FloatOp::FromInt { signed: true } => {
            softfloat::from_int(format, rounding, signed(a, first_width).into())
        }
        FloatOp::FromInt { signed: false } => softfloat::from_int(format, rounding, a.into()),
    }
}

fn elementary(function: Elementary, x: f64) -> f64 {
    // Reducing the angle first is exact, and makes the zeros of both functions exact.
    let turn = |x: f64| x - libm::rint(x);
    let sine = |turns: f64| libm::sin(std::f64::consts::TAU * turns);
    match function {
        Elementary::Exp => libm::exp(x),
        Elementary::Exp2 => libm::exp2(x),
        Elementary::Exp10 => libm::exp10(x),
        Elementary::Log => libm::log(x),
        Elementary::Log2 => libm::log2(x),
        Elementary::Log10 => libm::log10(x),
        Elementary::Sin => libm::sin(x),
        Elementary::Cos => libm::cos(x),
        Elementary::SinTurns if x == 0.0 => x,
        Elementary::SinTurns if turn(x).abs() > 0.25 => sine(0.5f64.copysign(turn(x)) - turn(x)),
        Elementary::SinTurns => sine(turn(x)),
        Elementary::CosTurns => sine(0.25 - turn(x).abs()),
    }
}
