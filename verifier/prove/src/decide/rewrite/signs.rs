//! Moves signs and NaNs out of float operations.
//!
//! Whether a result is a NaN, and its sign, are a few gates over the operands' parts. What remains is
//! an operation on magnitudes, which a `neg` or `abs` modifier does not change.

use negzero_term::{Class, FloatOp, Format, Graph, Rounding, Term};

use super::magnitudes::Magnitudes;
use super::parts::Parts;
use super::proved::{
    EXACT_FACTORS, EXACT_PRODUCT, FUSED, PLAIN_FUSED, PRODUCT, QUOTIENT, SUM, UNARY, through_single,
};

const NEAREST: Rounding = Rounding::NearestEven;

/// The format of an operation's float operands, and how many of its `arity` operands they are.
pub(super) fn float_operands(op: FloatOp, format: Format, arity: usize) -> (Format, usize) {
    match op {
        FloatOp::Convert { from } => (from, 1),
        FloatOp::Scale | FloatOp::ScaledFma | FloatOp::FromInt { .. } => (format, arity - 1),
        _ => (format, arity),
    }
}

pub(super) fn pack(g: &Graph, format: Format, parts: Parts) -> Term {
    g.ite(
        parts.nan,
        g.constant(format.width(), format.nan()),
        g.concat(parts.sign, parts.magnitude),
    )
}

/// `a < b` if `less`, and else `a == b`.
pub(super) fn compare(m: &mut Magnitudes, less: bool, format: Format, a: Parts, b: Parts) -> Term {
    let g = m.graph();
    let zeros = g.and(
        m.is(Class::Zero, format, a.magnitude),
        m.is(Class::Zero, format, b.magnitude),
    );
    let holds = if less {
        let if_negative = g.implies(b.sign, m.less(format, b.magnitude, a.magnitude));
        let if_positive = g.and(g.not(b.sign), m.less(format, a.magnitude, b.magnitude));
        g.and(g.not(zeros), g.ite(a.sign, if_negative, if_positive))
    } else {
        g.or(
            zeros,
            g.and(
                g.eq(a.sign, b.sign),
                m.equal(format, a.magnitude, b.magnitude),
            ),
        )
    };
    g.and(g.not(g.or(a.nan, b.nan)), holds)
}

/// The parts of an operation's result, from those of its float operands and its `integer` one.
pub(super) fn operation(
    m: &mut Magnitudes,
    (op, format, rounding): (FloatOp, Format, Rounding),
    x: &[Parts],
    integer: Option<Term>,
) -> Parts {
    let g = m.graph();
    let nearest = rounding == NEAREST;
    let mut is = |class, at: usize| m.is(class, format, x[at].magnitude);
    match op {
        // a op b = to_bf16(to_f32(a) op to_f32(b))
        FloatOp::Add | FloatOp::Mul | FloatOp::Div | FloatOp::Sqrt
            if nearest && format == Format::BF16 && through_single(op).holds_at(format) =>
        {
            let wide: Vec<Parts> = x
                .iter()
                .map(|&parts| convert(m, format, Format::F32, parts))
                .collect();
            let result = operation(m, (op, Format::F32, NEAREST), &wide, None);
            convert(m, Format::F32, format, result)
        }
        FloatOp::Add if nearest && SUM.holds_at(format) => sum(m, format, x[0], x[1]),
        FloatOp::Mul if nearest && PRODUCT.holds_at(format) => product(m, format, x[0], x[1]),
        FloatOp::Fma if nearest && FUSED.holds_at(format) => fused(m, format, [x[0], x[1], x[2]]),
        // |a / b| = |a| / |b|
        FloatOp::Div if nearest && QUOTIENT.holds_at(format) => {
            let [zeros, infinities] =
                [Class::Zero, Class::Infinite].map(|class| g.and(is(class, 0), is(class, 1)));
            let magnitude = m.quotient(format, x[0].magnitude, x[1].magnitude);
            Parts {
                nan: g.any([x[0].nan, x[1].nan, zeros, infinities]),
                sign: g.xor(x[0].sign, x[1].sign),
                magnitude,
            }
        }
        // |sqrt(a)| = sqrt(|a|), and it is a NaN below -0
        FloatOp::Sqrt if nearest && QUOTIENT.holds_at(format) => {
            let nan = g.or(x[0].nan, g.and(x[0].sign, g.not(is(Class::Zero, 0))));
            Parts {
                nan,
                magnitude: m.unary(op, format, NEAREST, x[0].magnitude),
                ..x[0]
            }
        }
        // round(-a) = -round(a) in the mirrored direction
        FloatOp::Convert { .. } | FloatOp::Integral if UNARY.holds_at(format) => {
            let [positive, negative] = [rounding, rounding.mirrored()].map(|direction| {
                let direction = if direction == Rounding::Down {
                    Rounding::TowardZero
                } else {
                    direction
                };
                m.unary(op, format, direction, x[0].magnitude)
            });
            Parts {
                magnitude: g.ite(x[0].sign, negative, positive),
                ..x[0]
            }
        }
        // |scale(a, n)| = scale(|a|, n)
        FloatOp::Scale if nearest && UNARY.holds_at(format) => Parts {
            magnitude: integer.map_or(x[0].magnitude, |power| {
                m.scaled(format, x[0].magnitude, power)
            }),
            ..x[0]
        },
        _ => {
            let from = float_operands(op, format, x.len() + 1).0;
            let operands: Vec<Term> = x
                .iter()
                .map(|&parts| pack(g, from, parts))
                .chain(integer)
                .collect();
            let result = g.float(op, format, rounding, &operands);
            let nan = if x.is_empty() {
                g.bool(false)
            } else {
                g.is_nan(format, result)
            };
            Parts {
                nan,
                sign: g.sign(result),
                magnitude: g.magnitude(result),
            }
        }
    }
}

/// `a | b | c`, whatever the order of `a` and `b`.
fn either_or(g: &Graph, a: Term, b: Term, c: Term) -> Term {
    g.or(g.or(a, b), c)
}

/// `|a + b|` = `|a| + |b|` if the signs agree, and else `||a| - |b||`. The sign is the larger one's.
fn sum(m: &mut Magnitudes, format: Format, a: Parts, b: Parts) -> Parts {
    let g = m.graph();
    let opposite = g.xor(a.sign, b.sign);
    let infinities = g.and(
        m.is(Class::Infinite, format, a.magnitude),
        m.is(Class::Infinite, format, b.magnitude),
    );
    let mut prevails = |a: Parts, b: Parts| g.and(a.sign, m.less(format, b.magnitude, a.magnitude));
    let sign = either_or(g, prevails(a, b), prevails(b, a), g.and(a.sign, b.sign));
    let [together, apart] =
        [false, true].map(|subtract| m.sum(format, subtract, a.magnitude, b.magnitude));
    Parts {
        nan: either_or(g, a.nan, b.nan, g.and(infinities, opposite)),
        sign,
        magnitude: g.ite(opposite, apart, together),
    }
}

/// `|a * b|` = `|a| * |b|`, and the sign is the xor of the signs.
fn product(m: &mut Magnitudes, format: Format, a: Parts, b: Parts) -> Parts {
    let g = m.graph();
    let mut undefined = |a: Parts, b: Parts| {
        g.and(
            m.is(Class::Zero, format, a.magnitude),
            m.is(Class::Infinite, format, b.magnitude),
        )
    };
    let nan = either_or(g, a.nan, b.nan, g.or(undefined(a, b), undefined(b, a)));
    Parts {
        nan,
        sign: g.xor(a.sign, b.sign),
        magnitude: m.product(format, a.magnitude, b.magnitude),
    }
}

/// `|fma(a, b, c)|` = `|fma(|a|, |b|, ±|c|)|`, with minus if product and addend differ in sign.
/// Also `fma(a, ±1, c)` = `±a + c`, and `|fma(a, b, ±0)|` = `|a * b|`.
fn fused(m: &mut Magnitudes, format: Format, [a, b, c]: [Parts; 3]) -> Parts {
    let g = m.graph();
    let product = product(m, format, a, b);
    let mut either = |class| {
        g.or(
            m.is(class, format, a.magnitude),
            m.is(class, format, b.magnitude),
        )
    };
    let (huge, none) = (either(Class::Infinite), either(Class::Zero));
    if PLAIN_FUSED.holds_at(format) {
        if let Some((other, _)) = [(a, b), (b, a)]
            .into_iter()
            .find(|(_, factor)| g.value(factor.magnitude) == Some(format.one()))
        {
            return operation(
                m,
                (FloatOp::Add, format, NEAREST),
                &[
                    Parts {
                        magnitude: other.magnitude,
                        ..product
                    },
                    c,
                ],
                None,
            );
        }
        if g.value(c.magnitude) == Some(0) {
            return Parts {
                nan: g.or(product.nan, c.nan),
                sign: g.and(product.sign, g.implies(none, c.sign)),
                ..product
            };
        }
    }
    if let Some(unfused) = unfused(m, format, [a, b, c]) {
        return unfused;
    }
    let opposite = g.xor(product.sign, c.sign);
    let nan = either_or(
        g,
        product.nan,
        c.nan,
        g.all([huge, m.is(Class::Infinite, format, c.magnitude), opposite]),
    );
    let [first, second] = [a.magnitude.min(b.magnitude), a.magnitude.max(b.magnitude)];
    let fma = |negative_product, negative_addend| {
        let operands = [
            (negative_product, first),
            (false, second),
            (negative_addend, c.magnitude),
        ];
        g.nearest(
            FloatOp::Fma,
            format,
            &operands.map(|(negative, magnitude)| g.concat(g.bool(negative), magnitude)),
        )
    };
    let (together, apart) = (g.magnitude(fma(false, false)), fma(false, true));
    // A difference that rounds to zero has a sign, unless it is exactly zero.
    let product_prevails = g.ite(
        g.equals(g.magnitude(apart), 0),
        g.sign(fma(true, false)),
        g.not(g.sign(apart)),
    );
    let sign = g.ite(
        opposite,
        g.ite(c.sign, g.sign(apart), product_prevails),
        c.sign,
    );
    Parts {
        nan,
        sign,
        magnitude: g.ite(opposite, g.magnitude(apart), together),
    }
}

fn convert(m: &mut Magnitudes, from: Format, to: Format, parts: Parts) -> Parts {
    if from == to {
        parts
    } else {
        operation(m, (FloatOp::Convert { from }, to, NEAREST), &[parts], None)
    }
}

/// `fma(a, k, c)` = `a * k + c` in f32, for f16 values and `k` among [`EXACT_FACTORS`].
fn unfused(m: &mut Magnitudes, format: Format, x: [Parts; 3]) -> Option<Parts> {
    let g = m.graph();
    let halves: Vec<Term> = match format {
        _ if !EXACT_PRODUCT.holds_at(Format::F16) => return None,
        Format::F16 => x.iter().map(|parts| parts.magnitude).collect(),
        _ => x
            .iter()
            .map(|parts| m.half(format, parts.magnitude))
            .collect::<Option<_>>()?,
    };
    let exact = EXACT_FACTORS.map(|factor| Some(Format::F16.from_f64(factor)));
    halves[..2]
        .iter()
        .find(|&&factor| exact.contains(&g.value(factor)))?;
    let [a, b, c] = x.map(|parts| convert(m, format, Format::F32, parts));
    let product = operation(m, (FloatOp::Mul, Format::F32, NEAREST), &[a, b], None);
    let sum = operation(m, (FloatOp::Add, Format::F32, NEAREST), &[product, c], None);
    Some(convert(m, Format::F32, format, sum))
}
