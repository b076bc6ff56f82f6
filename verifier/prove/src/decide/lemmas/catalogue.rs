//! The lemmas, each with the claims that prove it.
//!
//! Most claims are made by running the very code that applies the lemma, so the proof cannot drift
//! from the use.

use negzero_term::{Class, FloatOp, Format, Graph, Kind, Op, Rounding, Term};

use super::cases::Split::{Alignment, Classes, Finite, LeadingOnes};
use super::claims::{floats, preserved};
use super::proof::Lemma;
use super::proof::Tactic::{Divide, Enumerate, Mirror, Sweep, Try};
use super::{circuits, structure};
use crate::decide::rewrite::axioms;
use crate::decide::rewrite::circuits::conversions_to;
use crate::decide::rewrite::proved::{self, EXACT_FACTORS};

use Format::{BF16, F16, F32, F64};

fn power(g: &Graph) -> Term {
    g.variable("power", Kind::Input, 32)
}

/// `op` on unknown operands.
pub(super) fn generic(g: &Graph, op: FloatOp, format: Format, rounding: Rounding) -> Term {
    let [a, b, c] = floats(g, format);
    let operands = match op {
        FloatOp::Convert { from } => floats::<1>(g, from).to_vec(),
        FloatOp::Sqrt | FloatOp::Integral => vec![a],
        FloatOp::Scale => vec![a, power(g)],
        FloatOp::Fma => vec![a, b, c],
        _ => vec![a, b],
    };
    g.float(op, format, rounding, &operands)
}

fn nearest(g: &Graph, op: FloatOp, format: Format) -> Term {
    generic(g, op, format, Rounding::NearestEven)
}

fn widened<const N: usize>(g: &Graph) -> [Term; N] {
    floats(g, F16).map(|half| g.convert(F16, F32, half))
}

/// The claims that each operation which [`Op::commutes`] does, in one rounding direction.
fn swapped(g: &Graph, format: Format, rounding: Rounding) -> Vec<Term> {
    // A later variable that equals the first one is ordered after the second.
    let [a, b, c, again] = floats(g, format);
    let claim = |op, rest: &[Term]| {
        let [x, y] =
            [a, again].map(|first| g.float(op, format, rounding, &[&[first, b], rest].concat()));
        let commutes = Op::Float(op, format, rounding).commutes();
        commutes.then(|| g.implies(g.eq(a, again), g.eq(x, y)))
    };
    let claims = [
        claim(FloatOp::Add, &[]),
        claim(FloatOp::Mul, &[]),
        claim(FloatOp::Fma, &[c]),
    ];
    claims.into_iter().flatten().collect()
}

/// The graph itself orders these operands, so this one has to hold at every format.
pub static COMMUTATIVE: Lemma = Lemma {
    name: "commutative",
    statement: "The terms of a sum, and the factors of a product or an fma, may change places.",
    formats: proved::COMMUTATIVE.0,
    slow: &[F32, F64],
    plan: &[Mirror],
    claims: |g, format| swapped(g, format, Rounding::NearestEven),
};

pub static COMMUTATIVE_DIRECTED: Lemma = Lemma {
    name: "commutative-directed",
    statement: "They may in the other rounding directions too, except for the factors of f64.",
    formats: proved::COMMUTATIVE.0,
    slow: &Format::ALL,
    plan: &[Mirror],
    claims: |g, format| {
        let directed = Rounding::ALL
            .into_iter()
            .filter(|&rounding| rounding != Rounding::NearestEven);
        directed
            .flat_map(|rounding| swapped(g, format, rounding))
            .collect()
    },
};

pub static COMPARISON: Lemma = Lemma {
    name: "comparison",
    statement: "Classes and comparisons follow from signs and magnitudes.",
    formats: proved::COMPARISON.0,
    slow: &[],
    plan: &[Try],
    claims: |g, format| {
        let [a, b] = floats(g, format);
        let classes = [Class::Nan, Class::Infinite, Class::Zero, Class::Denormal]
            .map(|class| g.is(class, format, a));
        preserved(
            g,
            classes.into_iter().chain([
                g.fless(format, a, b),
                g.fequal(format, a, b),
                g.with_nan(format, a, b),
            ]),
        )
    },
};

pub static SUM: Lemma = Lemma {
    name: "sum",
    statement: "A sum is the sum or the difference of the magnitudes, with the sign of the larger.",
    formats: proved::SUM.0,
    slow: &[F32, F64],
    plan: &[Try],
    claims: |g, format| {
        let (sum, [a, b]) = (nearest(g, FloatOp::Add, format), floats(g, format));
        let mirrored = g.nearest(FloatOp::Add, format, &[g.fneg(a), g.fneg(b)]);
        [
            preserved(g, [sum]),
            vec![g.eq(g.magnitude(sum), g.magnitude(mirrored))],
        ]
        .concat()
    },
};

pub static PRODUCT: Lemma = Lemma {
    name: "product",
    statement: "Signs move out of a product.",
    formats: proved::PRODUCT.0,
    slow: &[F64],
    plan: &[Mirror],
    claims: |g, format| preserved(g, [nearest(g, FloatOp::Mul, format)]),
};

pub static QUOTIENT: Lemma = Lemma {
    name: "quotient",
    statement: "Signs move out of a quotient and of a square root.",
    formats: proved::QUOTIENT.0,
    slow: &[F64],
    plan: &[Mirror, Divide(Classes), Try],
    claims: |g, format| {
        preserved(
            g,
            [FloatOp::Div, FloatOp::Sqrt].map(|op| nearest(g, op, format)),
        )
    },
};

pub static FUSED: Lemma = Lemma {
    name: "fused",
    statement: "An fma depends on the magnitudes, and on whether product and addend differ in sign.",
    formats: proved::FUSED.0,
    slow: &Format::ALL,
    plan: &[Divide(Finite), Mirror],
    claims: |g, format| {
        let (fused, [a, b, c]) = (nearest(g, FloatOp::Fma, format), floats(g, format));
        let mirrored = g.nearest(FloatOp::Fma, format, &[g.fneg(a), g.fneg(b), c]);
        [preserved(g, [fused]), vec![g.eq(fused, mirrored)]].concat()
    },
};

pub static UNARY: Lemma = Lemma {
    name: "unary",
    statement: "Signs move out of conversions, rounding to an integer, and scaling.",
    formats: proved::UNARY.0,
    slow: &[BF16, F32, F64],
    plan: &[Try],
    claims: |g, format| {
        let ops = conversions_to(format).chain([FloatOp::Integral]);
        let directed =
            ops.flat_map(|op| Rounding::ALL.map(|rounding| generic(g, op, format, rounding)));
        let double = g.convert(F32, F64, floats::<1>(g, F32)[0]);
        let back = Rounding::ALL
            .into_iter()
            .filter(|_| format != F64)
            .map(|rounding| g.float(FloatOp::Convert { from: F64 }, format, rounding, &[double]));
        preserved(
            g,
            directed
                .chain(back)
                .chain([nearest(g, FloatOp::Scale, format)]),
        )
    },
};

pub static ROUND: Lemma = Lemma {
    name: "round",
    statement: "Rounding half away is truncating, and adding one where half or more was lost.",
    formats: proved::ROUND.0,
    slow: &[F64],
    plan: &[Try],
    claims: |g, format| {
        preserved(
            g,
            [generic(g, FloatOp::Integral, format, Rounding::NearestAway)],
        )
    },
};

pub static POWER_OF_TWO: Lemma = Lemma {
    name: "power-of-two",
    statement: "Doubling, and multiplying or dividing by a normal power of two, are scaling.",
    formats: proved::POWER_OF_TWO.0,
    slow: &[F32, F64],
    plan: &[Try],
    claims: |g, format| {
        let [a] = floats(g, format);
        let field = g.variable("exponent field", Kind::Input, format.exponent_bits());
        let factor = g.zext(
            g.concat(field, g.constant(format.fraction_bits(), 0)),
            format.width(),
        );
        let normal = g.not(g.or(g.equals(field, 0), g.equals(field, u64::MAX)));
        let power = g.offset(g.zext(field, 32), (-format.bias()).into());
        let scaling = |op, power| {
            g.implies(
                normal,
                g.eq(
                    g.nearest(op, format, &[a, factor]),
                    g.nearest(FloatOp::Scale, format, &[a, power]),
                ),
            )
        };
        let plain = [
            g.nearest(FloatOp::Add, format, &[a, a]),
            g.nearest(FloatOp::Scale, format, &[a, g.constant(32, 0)]),
        ];
        [
            preserved(g, plain),
            vec![
                scaling(FloatOp::Mul, power),
                scaling(FloatOp::Div, g.neg(power)),
            ],
        ]
        .concat()
    },
};

pub static ZERO: Lemma = Lemma {
    name: "zero",
    statement: "Adding zero changes no magnitude, and multiplying by it leaves none.",
    formats: proved::ZERO.0,
    slow: &[],
    plan: &[Try],
    claims: |g, format| {
        let [a, b] = floats(g, format);
        let zero = g.with_sign(g.number(format, 0.0), g.sign(b));
        preserved(
            g,
            [FloatOp::Add, FloatOp::Mul].map(|op| g.nearest(op, format, &[a, zero])),
        )
    },
};

pub static PLAIN_FUSED: Lemma = Lemma {
    name: "plain-fused",
    statement: "An fma with a factor of one is a sum, and with an addend of zero a product.",
    formats: proved::PLAIN_FUSED.0,
    slow: &[F16, BF16, F32],
    plan: &[
        Divide(Classes),
        Try,
        Divide(Alignment),
        Try,
        Divide(LeadingOnes),
        Try,
        Divide(LeadingOnes),
        Try,
    ],
    claims: |g, format| {
        // The factors' signs only repeat the work: `FUSED` and `SUM` move them out at any format.
        let factor = |float| if format == BF16 { float } else { g.fabs(float) };
        let [a, b, c] = floats(g, format);
        let (a, b) = (factor(a), factor(b));
        let signed = |value, like| g.with_sign(g.number(format, value), g.sign(like));
        preserved(
            g,
            [[a, signed(1.0, b), c], [a, b, signed(0.0, c)]]
                .map(|x| g.nearest(FloatOp::Fma, format, &x)),
        )
    },
};

pub static WIDENING: Lemma = Lemma {
    name: "widening",
    statement: "An f16 keeps its class, order and whole part as an f32, and narrows to itself.",
    formats: proved::WIDENING.0,
    slow: &[],
    plan: &[Try],
    claims: |g, _| {
        let [a, b] = widened(g);
        let classes =
            [Class::Infinite, Class::Zero, Class::Denormal].map(|class| g.is(class, F32, a));
        let narrowed = Rounding::ALL
            .map(|rounding| g.float(FloatOp::Convert { from: F32 }, F16, rounding, &[a]));
        let whole = Rounding::ALL.map(|rounding| g.float(FloatOp::Integral, F32, rounding, &[a]));
        let compared = [g.fless(F32, a, b), g.fequal(F32, a, b)];
        preserved(
            g,
            classes
                .into_iter()
                .chain(narrowed)
                .chain(whole)
                .chain(compared),
        )
    },
};

/// Whether `op` on one or both of `operands` gives what it does by way of f32.
fn agrees_with_single(g: &Graph, op: FloatOp, format: Format, operands: [Term; 2]) -> Term {
    let arity = if op == FloatOp::Sqrt { 1 } else { 2 };
    let wide = operands.map(|narrow| g.convert(format, F32, narrow));
    let through = g.convert(F32, format, g.nearest(op, F32, &wide[..arity]));
    g.eq(through, g.nearest(op, format, &operands[..arity]))
}

pub static THROUGH_SINGLE: Lemma = Lemma {
    name: "through-f32",
    statement: "A 16-bit sum, product or root may be rounded to f32 first.",
    formats: proved::THROUGH_SINGLE.0,
    slow: &[F16],
    plan: &[Divide(Classes), Try, Divide(Alignment), Try],
    claims: |g, format| {
        let [a, b] = floats(g, format).map(|narrow| g.convert(format, F32, narrow));
        let wide = |op| g.nearest(op, F32, &[a, b][..if op == FloatOp::Sqrt { 1 } else { 2 }]);
        let ops = [FloatOp::Add, FloatOp::Mul, FloatOp::Div, FloatOp::Sqrt];
        let agrees = |op| agrees_with_single(g, op, format, floats(g, format));
        let mut claims = [FloatOp::Add, FloatOp::Mul, FloatOp::Sqrt]
            .map(agrees)
            .to_vec();
        if format == F16 {
            claims.extend(ops.map(|op| g.not(g.is(Class::Denormal, F32, wide(op)))));
            let scaled = |power| g.nearest(FloatOp::Scale, F32, &[a, power]);
            claims.push(g.eq(
                g.convert(F32, F16, scaled(power(g))),
                nearest(g, FloatOp::Scale, F16),
            ));
            claims.push(g.not(g.is(
                Class::Denormal,
                F32,
                scaled(g.sext(g.extract(power(g), 0, 7), 32)),
            )));
        }
        claims
    },
};

pub static QUOTIENT_THROUGH_SINGLE: Lemma = Lemma {
    name: "divide-through-f32",
    statement: "A 16-bit quotient may be rounded to f32 first.",
    formats: proved::QUOTIENT_THROUGH_SINGLE.0,
    slow: &[F16, BF16],
    plan: &[Mirror, Try, Enumerate],
    claims: |g, format| {
        let signed = floats(g, format);
        let [positive, signed] = [signed.map(|float| g.fabs(float)), signed]
            .map(|operands| agrees_with_single(g, FloatOp::Div, format, operands));
        vec![positive, g.implies(positive, signed)]
    },
};

pub static EXACT_PRODUCT: Lemma = Lemma {
    name: "exact-product",
    statement: "An f16 fma by 0.5, 2 or 4, in f16 or in f32, is an f32 product and sum.",
    formats: proved::EXACT_PRODUCT.0,
    slow: &[F16],
    plan: &[Sweep],
    claims: |g, _| {
        let ([a, c], [wide_a, wide_c]) = (floats(g, F16), widened(g));
        let both = |factor| {
            [(F16, a, c), (F32, wide_a, wide_c)].map(|(format, a, c)| {
                g.nearest(FloatOp::Fma, format, &[a, g.number(format, factor), c])
            })
        };
        preserved(g, EXACT_FACTORS.into_iter().flat_map(both))
    },
};

pub static SCALED_SUM: Lemma = Lemma {
    name: "scaled-sum",
    statement: "An f16 sum may be doubled or quadrupled before it is rounded.",
    formats: proved::SCALED_SUM.0,
    slow: &[F16],
    plan: &[Sweep],
    claims: |g, _| {
        let [wide, narrow] = [
            g.nearest(FloatOp::Add, F32, &widened::<2>(g)),
            nearest(g, FloatOp::Add, F16),
        ];
        let scaled =
            |format, sum, power| g.nearest(FloatOp::Scale, format, &[sum, g.constant(32, power)]);
        let claim = |power| {
            let wide = scaled(F32, wide, power);
            g.and(
                g.eq(g.convert(F32, F16, wide), scaled(F16, narrow, power)),
                g.not(g.is(Class::Denormal, F32, wide)),
            )
        };
        vec![g.all([1, 2].map(claim))]
    },
};

pub static SPECIAL_CASES: Lemma = Lemma {
    name: "special-cases",
    statement: "What each operation makes of zeros, ones, infinities and NaNs.",
    formats: proved::SPECIAL_CASES.0,
    slow: &Format::ALL,
    plan: &[Try, Divide(Classes), Try],
    claims: |g, format| {
        let ops = axioms::OPERATIONS.into_iter().chain(conversions_to(format));
        let directed =
            Rounding::ALL.map(|rounding| generic(g, FloatOp::Integral, format, rounding));
        let terms = ops.map(|op| nearest(g, op, format)).chain(directed);
        terms
            .flat_map(|term| axioms::special_cases(g, term))
            .collect()
    },
};

/// Every lemma.
pub static ALL: &[&Lemma] = &[
    &COMMUTATIVE,
    &COMMUTATIVE_DIRECTED,
    &COMPARISON,
    &structure::TIE,
    &structure::NAN_GUARD,
    &structure::SELECTION,
    &structure::FLUSH,
    &structure::OTHER_SIGN,
    &structure::BFLOAT_BITS,
    &structure::SELECTED_OPERAND,
    &SUM,
    &PRODUCT,
    &QUOTIENT,
    &FUSED,
    &UNARY,
    &ROUND,
    &POWER_OF_TWO,
    &ZERO,
    &PLAIN_FUSED,
    &WIDENING,
    &THROUGH_SINGLE,
    &QUOTIENT_THROUGH_SINGLE,
    &EXACT_PRODUCT,
    &SCALED_SUM,
    &SPECIAL_CASES,
    &circuits::CONVERSION,
    &circuits::SUM,
    &circuits::PRODUCT,
];
