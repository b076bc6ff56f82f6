//! Sums of products, as each chip rounds them.
//!
//! Where nobody has measured that, a sum that is exact in every order is taken to come out exact.
//! Any other is an unknown function of its operands. An intrinsic and its instruction get the same
//! function, so only a proof that depends on the rounding is blocked.

use negzero_isa::target::Version;
use negzero_term::{Dot, Factor, Format, Graph, NarrowFormat, Step, Term};

use super::conversion::item;
use super::float::any_nan_alike;
use crate::fact::Fact;

pub(crate) const EXACT_SUMS: &str =
    "a dot or matrix product that is exact in every order comes out exact";

/// How a unit adds products.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Adder {
    Gfx90a,
    Gfx942,
    Gfx11,
    Gfx12,
    Unmeasured,
}

impl Adder {
    /// That of a chip's dot instructions.
    pub fn of_dots(version: Version) -> Adder {
        match version {
            (11, ..=5, _) => Adder::Gfx11,
            (12, 0, _) => Adder::Gfx12,
            _ => Adder::Unmeasured,
        }
    }
}

/// Consecutive factors of both sides, in up to 64 bits each.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    pub a: Term,
    pub b: Term,
    /// The signed power of two that scales their products, in 32 bits.
    pub scale: Term,
}

/// One kind of sum of products.
#[derive(Clone, Copy)]
pub(crate) struct Sum<'a> {
    pub g: &'a Graph,
    pub adder: Adder,
    pub factors: [Factor; 2],
}

/// `count` factors from the one at `first`, with all their NaNs alike. No result depends on which
/// NaN a factor is, and a solver could not know that.
pub(crate) fn factors(g: &Graph, factor: Factor, words: &[Term], first: u32, count: u32) -> Term {
    let format = match factor {
        Factor::Float(format) => format.as_format(),
        Factor::Xf32 => Some(Format::F32),
        Factor::Signed(_) | Factor::Unsigned(_) => None,
    };
    let Some(format) = format else {
        return item(g, words, count * factor.width(), first / count);
    };
    let each = (first..first + count)
        .map(|at| any_nan_alike(g, format, item(g, words, format.width(), at)));
    g.join(&Vec::from_iter(each))
}

impl Sum<'_> {
    fn step(&self, step: Step, operands: &[Term]) -> Term {
        let [a, b] = self.factors;
        self.g.dot(Dot { step, a, b }, operands)
    }

    /// The products plus `c`, which is of the first format, in the second.
    pub fn floats(&self, runs: &[Run], c: Term, (from, to): (Format, Format)) -> Term {
        let (g, start) = (self.g, any_nan_alike(self.g, from, c));
        let chain = |step, runs: &[Run]| {
            runs.iter()
                .fold(start, |sum, run| self.step(step, &[run.a, run.b, sum]))
        };
        let result = match self.adder {
            Adder::Gfx90a => chain(Step::Gfx90a, runs),
            Adder::Gfx12 => chain(Step::Gfx12(to), runs),
            Adder::Gfx11 => {
                let pairs = runs.iter().flat_map(|run| {
                    let pair = |low| Run {
                        a: g.extract(run.a, low, 32),
                        b: g.extract(run.b, low, 32),
                        ..*run
                    };
                    (0..g.width(run.a)).step_by(32).map(pair)
                });
                chain(Step::Gfx11(to), &Vec::from_iter(pairs))
            }
            Adder::Gfx942 => runs.chunks(2).fold(start, |sum, pair| {
                let next = pair
                    .get(1)
                    .map_or([g.constant(64, 0); 2], |it| [it.a, it.b]);
                let products = self.step(
                    Step::Gfx942Products,
                    &[pair[0].a, pair[0].b, next[0], next[1]],
                );
                self.step(Step::Gfx942Add, &[products, sum])
            }),
            Adder::Unmeasured => self.unmeasured(runs, start, (from, to)),
        };
        // Where C's NaN comes through, it has its own bits.
        let is_passed = g.and(g.is_nan(from, c), g.equals(result, to.nan()));
        let passed = g.insert(
            g.moved_payload(from, to, c),
            to.fraction_bits() - 1,
            g.bool(true),
        );
        g.with_nan(to, result, g.ite(is_passed, passed, result))
    }

    fn unmeasured(&self, runs: &[Run], c: Term, (from, to): (Format, Format)) -> Term {
        let g = self.g;
        let subject = format!("{:?} with {from:?} to {to:?}", self.factors);
        let (mut sum, mut span, mut digest) = (
            g.convert(from, Format::F64, c),
            g.constant(64, 0),
            g.zext(c, 64),
        );
        for run in runs {
            sum = self.step(Step::Sum, &[run.a, run.b, sum, run.scale]);
            span = self.step(Step::Span, &[run.a, run.b, span, run.scale]);
            digest = Fact::UnmeasuredSum.departure(
                g,
                &subject,
                64,
                &[digest, g.zext(run.a, 64), g.zext(run.b, 64), run.scale],
            );
        }
        let (once, is_exact) = (
            g.convert(Format::F64, to, sum),
            self.step(Step::IsExact(from, to), &[span, c]),
        );
        g.ite(is_exact, once, g.xor(once, g.zext(digest, to.width())))
    }

    /// The products plus the 32-bit `c`. With `clamps`, the sum stops at the ends of its range.
    pub fn integers(&self, runs: &[Run], c: Term, clamps: bool, is_signed: bool) -> Term {
        let g = self.g;
        let start = if is_signed {
            g.sext(c, 64)
        } else {
            g.zext(c, 64)
        };
        let sum = runs.iter().fold(start, |sum, run| {
            self.step(Step::Integer, &[run.a, run.b, sum])
        });
        limited(g, sum, clamps, is_signed)
    }
}

fn limited(g: &Graph, sum: Term, clamps: bool, is_signed: bool) -> Term {
    let (least, most) = if is_signed {
        (i32::MIN.into(), i32::MAX.into())
    } else {
        (0, i64::from(u32::MAX))
    };
    let [least, most] = [least, most].map(|it: i64| g.constant(64, it as u64));
    g.zext(
        if clamps {
            g.smin(g.smax(sum, least), most)
        } else {
            sum
        },
        32,
    )
}

/// A dot instruction on floats: `a` and `b` have 32 bits each, and `c` is of the result's format.
pub(crate) fn float_dot(
    g: &Graph,
    version: Version,
    formats: ([NarrowFormat; 2], Format),
    [a, b, c]: [Term; 3],
    clamps: bool,
) -> Term {
    let (kinds, format) = (formats.0.map(Factor::Float), formats.1);
    let [mut a, mut b] = [(kinds[0], a), (kinds[1], b)]
        .map(|(kind, word)| factors(g, kind, &[word], 0, 32 / kind.width()));
    // A compiler may exchange the two.
    if kinds[0] == kinds[1] {
        let (first, second) = (a.min(b), a.max(b));
        (a, b) = (g.umin(first, second), g.umax(first, second));
    }
    let sum = Sum {
        g,
        adder: Adder::of_dots(version),
        factors: kinds,
    };
    let result = sum.floats(
        &[Run {
            a,
            b,
            scale: g.constant(32, 0),
        }],
        c,
        (format, format),
    );
    if !clamps || version >= (11, 0, 0) {
        return result;
    }
    let [zero, one] = [0.0, 1.0].map(|it| g.number(format, it));
    let clamped = g.ite(
        g.fless(format, one, result),
        one,
        g.ite(g.fless(format, zero, result), result, zero),
    );
    g.ite(Fact::DotClamps.term(g), clamped, result)
}

/// The same on integers of `width` bits. It is written out, since LLVM also makes one of plain IR.
pub(crate) fn integer_dot(
    g: &Graph,
    width: u32,
    signs: [bool; 2],
    [a, b, c]: [Term; 3],
    clamps: bool,
) -> Term {
    let (is_signed, wide) = (signs[0] || signs[1], if clamps { 64 } else { 32 });
    let extended = |bits, is_signed| {
        if is_signed {
            g.sext(bits, wide)
        } else {
            g.zext(bits, wide)
        }
    };
    let product = |low| {
        g.mul(
            extended(g.extract(a, low, width), signs[0]),
            extended(g.extract(b, low, width), signs[1]),
        )
    };
    let sum = (0..32)
        .step_by(width as usize)
        .fold(extended(c, is_signed), |sum, low| g.add(sum, product(low)));
    limited(g, sum, clamps, is_signed)
}
