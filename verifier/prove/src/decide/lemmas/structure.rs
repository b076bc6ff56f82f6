//! The lemmas by which the normal form sees through selections and moves of bits.
//!
//! These rewrites are delicate because the parts of a NaN need not be its bits. A plain variable
//! would hide that, so the claims are about [`any_float`], whose parts are as free as any can be.

use negzero_term::Format::{self, BF16, F16, F32};
use negzero_term::{Class, FloatOp, Graph, Kind, Rounding, Term};

use super::claims::{floats, preserved};
use super::proof::Lemma;
use super::proof::Tactic::Try;
use crate::decide::rewrite::{normalise, proved};

fn flag(g: &Graph, name: &str) -> Term {
    g.variable(name, Kind::Input, 1)
}

fn bits(g: &Graph, format: Format, name: &str) -> Term {
    g.variable(name, Kind::Input, format.width())
}

/// Any float. Where it is a NaN, the sign and magnitude among its parts are unrelated to its bits.
fn any_float(g: &Graph, format: Format, name: &str) -> Term {
    let nan = g.constant(format.width(), format.nan());
    let is_nan = flag(g, &format!("{name} is a NaN"));
    let value = g.ite(is_nan, nan, bits(g, format, name));
    g.with_nan(
        format,
        value,
        bits(g, format, &format!("payload of {name}")),
    )
}

/// The claims that each float's parts are right. The normal form of a float with a new payload is
/// made of the parts and nothing else.
fn parts_are_right(g: &Graph, format: Format, all: impl IntoIterator<Item = Term>) -> Vec<Term> {
    let nan = g.constant(format.width(), format.nan());
    preserved(g, all.into_iter().map(|x| g.with_nan(format, x, nan)))
}

pub static TIE: Lemma = Lemma {
    name: "tie",
    statement: "What compares equal is no NaN, so its sign bit is the sign of its number.",
    formats: proved::STRUCTURE.0,
    slow: &[],
    plan: &[Try],
    claims: |g, format| {
        // A comparison drops a payload that lies directly under it, so a selection comes between.
        let [other] = floats(g, format);
        let a = g.ite(flag(g, "c"), any_float(g, format, "a"), other);
        let b = bits(g, format, "b");
        let equal = g.fequal(format, a, b);
        preserved(g, [a, b].map(|signed| g.and(equal, g.sign(signed))))
    },
};

pub static NAN_GUARD: Lemma = Lemma {
    name: "nan-guard",
    statement: "A float that is selected only where it is no NaN needs no payload.",
    formats: proved::STRUCTURE.0,
    slow: &[],
    plan: &[Try],
    claims: |g, format| {
        let (x, y) = (any_float(g, format, "x"), bits(g, format, "y"));
        // The last test is of another float, and there the payload must stay.
        let tests = [(x, x), (x, g.fneg(x)), (y, x)];
        preserved(
            g,
            tests.map(|(tested, kept)| g.ite(g.is_nan(format, tested), y, kept)),
        )
    },
};

pub static SELECTION: Lemma = Lemma {
    name: "selection",
    statement: "The parts of a selection are selected, and an arm that is always a NaN has none.",
    formats: proved::STRUCTURE.0,
    slow: &[],
    plan: &[Try],
    claims: |g, format| {
        let (c, half) = (flag(g, "c"), format.width() / 2);
        let [a, b] = ["a", "b"].map(|name| any_float(g, format, name));
        let nan = g.constant(format.width(), format.nan() | format.sign_bit() | 1);
        let arms = [(a, b), (nan, b), (a, nan)].map(|(yes, no)| g.ite(c, yes, no));
        // As a pair of registers is selected: a half at a time, and perhaps the sign apart.
        let piece = |c, low, width| g.ite(c, g.extract(a, low, width), g.extract(b, low, width));
        let (low, d) = (piece(c, 0, half), flag(g, "d"));
        let in_pieces = [
            g.concat(piece(c, half, half), low),
            g.concat(piece(d, half, half), low),
            g.concat(g.not(piece(c, half, half)), low),
            g.with_sign(
                g.concat(piece(c, half, half), low),
                piece(d, 2 * half - 1, 1),
            ),
        ];
        parts_are_right(g, format, arms.into_iter().chain(in_pieces))
    },
};

pub static FLUSH: Lemma = Lemma {
    name: "flush",
    statement: "What takes the place of a denormal may share its sign, and its being no NaN.",
    formats: proved::STRUCTURE.0,
    slow: &[],
    plan: &[Try],
    claims: |g, format| {
        let (x, y) = (any_float(g, format, "x"), bits(g, format, "y"));
        let (denormal, c) = (g.is(Class::Denormal, format, x), flag(g, "c"));
        let zero = g.number(format, 0.0);
        let arms = [
            zero,
            g.with_sign(zero, g.sign(x)),
            g.with_sign(y, g.sign(x)),
            y,
        ];
        // The last test lets other values than denormals through, so the rewrite must not apply.
        let tests = [denormal, g.and(c, denormal), g.or(c, denormal)];
        let flushed = |test| arms.map(|arm| g.ite(test, arm, x));
        parts_are_right(g, format, tests.into_iter().flat_map(flushed))
    },
};

pub static OTHER_SIGN: Lemma = Lemma {
    name: "other-sign",
    statement: "A float with another sign bit has the same magnitude, and is a NaN or not as before.",
    formats: proved::STRUCTURE.0,
    slow: &[],
    plan: &[Try],
    claims: |g, format| {
        let (x, c, d) = (any_float(g, format, "x"), flag(g, "c"), flag(g, "d"));
        let old = g.sign(x);
        let signs = [
            c,
            g.bool(false),
            g.not(old),
            g.xor(old, c),
            g.ite(c, g.and(old, d), g.or(g.not(old), d)),
        ];
        parts_are_right(g, format, signs.map(|sign| g.with_sign(x, sign)))
    },
};

pub static BFLOAT_BITS: Lemma = Lemma {
    name: "bfloat-bits",
    statement: "A bfloat above 16 zeros is its f32, and integer code that rounds to one converts.",
    formats: proved::BFLOAT_BITS.0,
    slow: &[],
    plan: &[Try],
    claims: |g, _| {
        let widened = g.concat(any_float(g, BF16, "b"), g.constant(16, 0));
        let mut claims = parts_are_right(g, F32, [widened]);
        let x = any_float(g, F32, "x");
        let (nan, quiet) = (g.is_nan(F32, x), g.or(x, g.constant(32, F32.quiet_bit())));
        // Only the first rounds to nearest even, so the second must not be taken for a conversion.
        for bias in [0x7fff, 0x8000] {
            let rounded = g.add(x, g.offset(g.zext(g.bit(x, 16), 32), bias));
            let top = |single| g.extract(single, 16, 16);
            let bfloat = top(g.ite(nan, quiet, rounded));
            claims.extend(preserved(g, [bfloat]));
            // Dropping the low half without setting the quiet bit can make a NaN infinite.
            claims.extend(parts_are_right(
                g,
                BF16,
                [bfloat, top(g.ite(nan, x, rounded))],
            ));
        }
        claims
    },
};

pub static SELECTED_OPERAND: Lemma = Lemma {
    name: "selected-operand",
    statement: "A conversion of a selection, or scaling by one, is a selection of the results.",
    formats: proved::SELECTED_OPERAND.0,
    slow: &[],
    plan: &[Try],
    claims: |g, format| {
        // Other lemmas say that the normal form is right for each arm alone.
        let distributes = |f: &dyn Fn(Term) -> Term, [yes, no]: [Term; 2]| {
            let c = flag(g, "c");
            let [whole, yes, no] = [g.ite(c, yes, no), yes, no].map(|x| normalise(g, f(x)));
            g.eq(whole, g.ite(c, yes, no))
        };
        let ([a], powers) = (floats(g, format), [4.0, 0.125].map(|k| g.number(format, k)));
        let by_powers = |op| distributes(&|k| g.nearest(op, format, &[a, k]), powers);
        let mut claims = Vec::from([FloatOp::Mul, FloatOp::Div].map(by_powers));
        if format == F16 {
            let widen = |x| g.convert(F16, F32, x);
            let wide = floats(g, F16).map(widen);
            claims.push(distributes(&widen, floats(g, F16)));
            claims.push(distributes(&|x| g.is(Class::Denormal, F32, x), wide));
            claims.push(distributes(&|x| g.fless(F32, x, g.number(F32, 1.5)), wide));
            for rounding in Rounding::ALL {
                let narrow = |x| g.float(FloatOp::Convert { from: F32 }, F16, rounding, &[x]);
                claims.extend([floats(g, F32), wide].map(|arms| distributes(&narrow, arms)));
            }
        }
        claims
    },
};
