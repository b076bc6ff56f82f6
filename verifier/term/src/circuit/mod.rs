//! Float operations in plain bit-vector operations, for a SAT solver.

use crate::{FloatOp, Format, Graph, Op, Rounding, Term, mask};

/// The width of a signed exponent, with room for sums and for scaling.
const EXPONENT: u32 = 15;

/// A number whose significand's top bit is worth `2^exponent`.
#[derive(Clone, Copy)]
struct Number {
    nan: Term,
    infinite: Term,
    sign: Term,
    significand: Term,
    exponent: Term,
}

/// The operation of `term` over its own operands, if there is a circuit for it.
pub fn expand(g: &Graph, term: Term) -> Option<Term> {
    let node = g.node(term);
    let (op, format, rounding) = match node.op {
        Op::Float(op, format, rounding) => (op, format, rounding),
        Op::ToInt { format, signed } => {
            return Some(to_int(g, unpack(g, format, node[0]), signed, node.width));
        }
        _ => return None,
    };
    let number = match op {
        FloatOp::Integral => return Some(integral(g, format, rounding, node[0])),
        FloatOp::Convert { from } => unpack(g, from, node[0]),
        FloatOp::Add => sum(g, format, rounding, node[0], node[1]),
        FloatOp::Mul if format != Format::F64 => {
            product(g, unpack(g, format, node[0]), unpack(g, format, node[1]))
        }
        FloatOp::Scale => {
            let (x, limit) = (unpack(g, format, node[0]), |value: i32| {
                g.constant(32, value as u64)
            });
            let power = g.smin(g.smax(node[1], limit(-4096)), limit(4096));
            Number {
                exponent: g.add(x.exponent, g.extract(power, 0, EXPONENT)),
                ..x
            }
        }
        FloatOp::FromInt { signed } => Number {
            nan: g.bool(false),
            infinite: g.bool(false),
            sign: g.and(g.bool(signed), g.sign(node[0])),
            significand: if signed { g.abs(node[0]) } else { node[0] },
            exponent: exponent(g, g.width(node[0]) as i32 - 1),
        },
        _ => return None,
    };
    Some(pack(g, format, rounding, number))
}

fn exponent(g: &Graph, value: i32) -> Term {
    g.constant(EXPONENT, value as u64)
}

fn nonzero(g: &Graph, term: Term) -> Term {
    g.not(g.equals(term, 0))
}

fn unpack(g: &Graph, format: Format, float: Term) -> Number {
    let field = g.zext(
        g.extract(float, format.fraction_bits(), format.exponent_bits()),
        EXPONENT,
    );
    let normal = nonzero(g, field);
    Number {
        nan: g.is_nan(format, float),
        infinite: g.is_infinite(format, float),
        sign: g.sign(float),
        significand: g.concat(normal, g.extract(float, 0, format.fraction_bits())),
        exponent: g.offset(
            g.ite(normal, field, exponent(g, 1)),
            (-format.bias()).into(),
        ),
    }
}

/// `term >> by`, with the last bit set if anything was lost. `by` is a non-negative exponent.
fn shifted_sticky(g: &Graph, term: Term, by: Term) -> Term {
    let width = g.width(term);
    let by = g.zext(g.umin(by, exponent(g, width as i32)), width);
    let lost = g.and(term, g.not(g.shl(g.constant(width, u64::MAX), by)));
    g.or(g.lshr(term, by), g.zext(nonzero(g, lost), width))
}

/// Whether rounding goes away from zero, given the last kept bit and what is dropped.
fn rounds_up(g: &Graph, rounding: Rounding, sign: Term, [last, half, rest]: [Term; 3]) -> Term {
    match rounding {
        Rounding::NearestEven => g.and(half, g.or(rest, last)),
        Rounding::NearestAway => half,
        Rounding::Up => g.and(g.not(sign), g.or(half, rest)),
        Rounding::Down => g.and(sign, g.or(half, rest)),
        Rounding::TowardZero => g.bool(false),
    }
}

fn pack(g: &Graph, format: Format, rounding: Rounding, x: Number) -> Term {
    let (fraction, size) = (format.fraction_bits(), format.width() - 1);
    let (width, kept) = (g.width(x.significand), fraction + 3);
    let zeros = g.leading_zeros(x.significand);
    let normal = g.shl(x.significand, zeros);
    let field = g.offset(
        g.sub(x.exponent, g.zext(zeros, EXPONENT)),
        format.bias().into(),
    );
    let guarded = match width.checked_sub(kept) {
        Some(more) => g.concat(
            g.extract(normal, more + 1, kept - 1),
            nonzero(g, g.extract(normal, 0, more + 1)),
        ),
        None => g.concat(normal, g.constant(kept - width, 0)),
    };
    let tiny = g.slt(field, exponent(g, 1));
    let guarded = g.ite(
        tiny,
        shifted_sticky(g, guarded, g.sub(exponent(g, 1), field)),
        guarded,
    );
    let stored = g.ite(
        tiny,
        g.constant(format.exponent_bits(), 0),
        g.extract(field, 0, format.exponent_bits()),
    );
    let up = rounds_up(g, rounding, x.sign, [2, 1, 0].map(|at| g.bit(guarded, at)));
    let rounded = g.add(
        g.concat(stored, g.extract(guarded, 2, fraction)),
        g.zext(up, size),
    );
    let reaches_infinity = rounds_up(g, rounding, x.sign, [g.bool(true); 3]);
    let overflowed = g.offset(g.zext(reaches_infinity, size), format.infinity() as i64 - 1);
    let finite = g.ite(
        g.slt(field, exponent(g, mask(format.exponent_bits()) as i32)),
        rounded,
        overflowed,
    );
    let finite = g.ite(nonzero(g, x.significand), finite, g.constant(size, 0));
    let magnitude = g.ite(x.infinite, g.constant(size, format.infinity()), finite);
    g.ite(
        x.nan,
        g.constant(size + 1, format.nan()),
        g.concat(x.sign, magnitude),
    )
}

fn sum(g: &Graph, format: Format, rounding: Rounding, a: Term, b: Term) -> Number {
    let swap = g.ult(g.magnitude(a), g.magnitude(b));
    let [large, small] =
        [g.ite(swap, b, a), g.ite(swap, a, b)].map(|float| unpack(g, format, float));
    let roomy = |x: Number| g.join(&[g.constant(3, 0), x.significand, g.bool(false)]);
    let aligned = shifted_sticky(g, roomy(small), g.sub(large.exponent, small.exponent));
    let opposite = g.xor(large.sign, small.sign);
    let significand = g.ite(
        opposite,
        g.sub(roomy(large), aligned),
        g.add(roomy(large), aligned),
    );
    Number {
        nan: g.or(large.nan, g.and(small.infinite, opposite)),
        sign: g.ite(
            g.and(opposite, g.equals(significand, 0)),
            g.bool(rounding == Rounding::Down),
            large.sign,
        ),
        significand,
        exponent: g.offset(large.exponent, 1),
        ..large
    }
}

fn product(g: &Graph, a: Number, b: Number) -> Number {
    let width = 2 * g.width(a.significand);
    let significand = g.mul(g.zext(a.significand, width), g.zext(b.significand, width));
    let undefined = |a: Number, b: Number| g.and(a.infinite, g.equals(b.significand, 0));
    Number {
        nan: g.any([a.nan, b.nan, undefined(a, b), undefined(b, a)]),
        infinite: g.or(a.infinite, b.infinite),
        sign: g.xor(a.sign, b.sign),
        significand,
        exponent: g.offset(g.add(a.exponent, b.exponent), 1),
    }
}

fn integral(g: &Graph, format: Format, rounding: Rounding, float: Term) -> Term {
    let (x, magnitude, size) = (
        unpack(g, format, float),
        g.magnitude(float),
        format.width() - 1,
    );
    let bits = |value| g.constant(size, value);
    let half = format.one() - format.smallest_normal();
    let is_half = g.ule(bits(half), magnitude);
    let rest = g.and(nonzero(g, magnitude), g.not(g.equals(magnitude, half)));
    let below_one = g.ite(
        rounds_up(g, rounding, x.sign, [g.bool(false), is_half, rest]),
        bits(format.one()),
        bits(0),
    );
    let dropped = g.lshr(bits(mask(format.fraction_bits())), g.zext(x.exponent, size));
    let (unit, lower) = (g.offset(dropped, 1), g.lshr(dropped, bits(1)));
    let tests = [unit, g.xor(dropped, lower), lower].map(|part| nonzero(g, g.and(magnitude, part)));
    let whole = g.and(magnitude, g.not(dropped));
    let from_one = g.ite(
        rounds_up(g, rounding, x.sign, tests),
        g.add(whole, unit),
        whole,
    );
    let rounded = g.concat(x.sign, g.ite(g.sign(x.exponent), below_one, from_one));
    g.ite(x.nan, g.constant(size + 1, format.nan()), rounded)
}

fn to_int(g: &Graph, x: Number, signed: bool, width: u32) -> Term {
    let room = g.width(x.significand).max(width);
    let top = g.shl(
        g.zext(x.significand, room),
        g.constant(room, (room - g.width(x.significand)).into()),
    );
    let whole = g.lshr(
        top,
        g.zext(g.sub(exponent(g, room as i32 - 1), x.exponent), room),
    );
    let whole = g.ite(
        g.sign(x.exponent),
        g.constant(width, 0),
        g.extract(whole, 0, width),
    );
    let large = g.or(
        x.infinite,
        g.sle(exponent(g, width as i32 - i32::from(signed)), x.exponent),
    );
    let value = match signed {
        true => g.ite(
            large,
            g.offset(g.zext(x.sign, width), mask(width - 1) as i64),
            g.ite(x.sign, g.neg(whole), whole),
        ),
        false => g.ite(
            x.sign,
            g.constant(width, 0),
            g.ite(large, g.constant(width, u64::MAX), whole),
        ),
    };
    g.ite(x.nan, g.constant(width, 0), value)
}
