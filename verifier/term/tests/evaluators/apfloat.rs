//! The scalar evaluator against `rustc_apfloat`, a port of LLVM's own float arithmetic.

use negzero_term::{Class, FloatOp, Format, Op, Rounding, mask, signed};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status, StatusAnd};

use crate::cases::{self, Case};

macro_rules! with_float {
    ($format:expr, $float:ident => $body:expr) => {
        with_float!($format, $float => $body; F16 Half, BF16 BFloat, F32 Single, F64 Double)
    };
    ($format:expr, $float:ident => $body:expr; $($name:ident $type:ty),*) => {
        match $format {
            $(Format::$name => {
                type $float = $type;
                $body
            })*
        }
    };
}

#[test]
fn float_operations_match() {
    let mut compared = 0;
    for case in cases::all() {
        let (Op::Is(_, format)
        | Op::FloatLess(format)
        | Op::FloatEqual(format)
        | Op::ToInt { format, .. }
        | Op::Float(_, format, _)) = case.op
        else {
            continue;
        };
        for row in case.rows(2000) {
            let expected = with_float!(format, F => expected::<F>(&case, format, row));
            assert_eq!(case.apply(&row), expected, "{case:?} of {row:x?}");
            compared += 1;
        }
    }
    assert!(compared > 1_000_000);
}

fn expected<F>(case: &Case, format: Format, row: [u64; 4]) -> u64
where
    F: Float + FloatConvert<Quad>,
    Quad: FloatConvert<F>,
{
    let [a, b, c] = [0, 1, 2].map(|at| F::from_bits((row[at] & mask(format.width())).into()));
    let (op, round) = match case.op {
        Op::Is(Class::Nan, _) => return a.is_nan().into(),
        Op::Is(Class::Infinite, _) => return a.is_infinite().into(),
        Op::Is(Class::Zero, _) => return a.is_zero().into(),
        Op::Is(Class::Denormal, _) => return a.is_denormal().into(),
        Op::FloatLess(_) => return (a < b).into(),
        Op::FloatEqual(_) => return (a == b).into(),
        Op::ToInt { signed, .. } => {
            let bits = case.width as usize;
            let integer = match signed {
                // The library cannot make an integer that is all sign.
                true if bits == 1 => a.to_i128(2).value.min(0).signum() as u64,
                true => a.to_i128(bits).value as u64,
                false => a.to_u128(bits).value as u64,
            };
            return integer & mask(case.width);
        }
        Op::Float(op, _, rounding) => (op, direction(rounding)),
        op => panic!("{op:?} is no float operation"),
    };
    let narrowed = |wide: Quad| -> F { wide.convert_r(round, &mut false).value };
    let result = match op {
        FloatOp::Add => a.add_r(b, round).value,
        FloatOp::Mul => a.mul_r(b, round).value,
        FloatOp::Div => a.div_r(b, round).value,
        FloatOp::Fma => a.mul_add_r(b, c, round).value,
        FloatOp::Rem => a.c_fmod(b).value,
        FloatOp::Integral => a.round_to_integral(round).value,
        FloatOp::Scale => a.scalbn_r(row[1] as i32, round),
        FloatOp::ScaledFma => {
            let product = (quad(a) * quad(b)).value;
            let sum = match product.add_r(quad(c), round).value {
                zero if zero.is_zero() => zero,
                _ => odd(product.add_r(quad(c), Round::TowardZero)),
            };
            narrowed(sum.scalbn((row[3] as i32).clamp(-5000, 5000)))
        }
        FloatOp::Sqrt => narrowed(root(quad(a))),
        FloatOp::Convert { from } => {
            narrowed(with_float!(from, G => quad(G::from_bits(row[0].into()))))
        }
        FloatOp::FromInt { signed: true } => {
            F::from_i128_r(signed(row[0], case.operands[0].width()).into(), round).value
        }
        FloatOp::FromInt { signed: false } => F::from_u128_r(row[0].into(), round).value,
    };
    match result.is_nan() {
        true => format.nan(),
        false => result.to_bits() as u64,
    }
}

fn direction(rounding: Rounding) -> Round {
    match rounding {
        Rounding::NearestEven => Round::NearestTiesToEven,
        Rounding::NearestAway => Round::NearestTiesToAway,
        Rounding::Up => Round::TowardPositive,
        Rounding::Down => Round::TowardNegative,
        Rounding::TowardZero => Round::TowardZero,
    }
}

fn quad<F: FloatConvert<Quad>>(value: F) -> Quad {
    value.convert(&mut false).value
}

/// A truncated result with its last bit set if it is inexact, which can be rounded again.
fn odd(truncated: StatusAnd<Quad>) -> Quad {
    let inexact = truncated.status.contains(Status::INEXACT);
    Quad::from_bits(truncated.value.to_bits() | u128::from(inexact))
}

/// The host's nearest root, moved a little toward the true one. The square that tells which way
/// is exact, and no boundary of any format lies between the two.
fn root(value: Quad) -> Quad {
    let double: Double = value.convert(&mut false).value;
    let host = f64::from_bits(double.to_bits() as u64).sqrt();
    let root = quad(Double::from_bits(host.to_bits().into()));
    match (root * root).value {
        square if square < value => root.next_up().value,
        square if square > value => root.next_down().value,
        _ => root,
    }
}
