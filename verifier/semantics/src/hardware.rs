//! Operations that the `llvm.amdgcn` intrinsics share with the instructions they stand for.
//!
//! Each gives the *number*: the bits of a NaN result are unspecified, and nothing is flushed.

use negzero_term::{Class, FloatOp, Format, Graph, Kind, Op, Rounding, Term};

use crate::approximate::{self, Function};

/// `float` without the NaN bits that [`Graph::with_nan`] gave it.
pub(crate) fn number(g: &Graph, format: Format, float: Term) -> Term {
    let node = g.node(float);
    if node.op == Op::WithNan(format) {
        node[0]
    } else {
        float
    }
}

fn bits(g: &Graph, format: Format, bits: u64) -> Term {
    g.constant(format.width(), bits)
}

fn nan(g: &Graph, format: Format) -> Term {
    bits(g, format, format.nan())
}

/// The first value whose condition holds, or else `otherwise`.
pub(crate) fn first_match(g: &Graph, rows: &[(Term, Term)], otherwise: Term) -> Term {
    (rows.iter().rev()).fold(otherwise, |rest, &(test, value)| g.ite(test, value, rest))
}

/// The biased exponent, as 32 bits.
fn exponent_field(g: &Graph, format: Format, float: Term) -> Term {
    let float = number(g, format, float);
    let field = g.extract(float, format.fraction_bits(), format.exponent_bits());
    g.zext(field, 32)
}

fn integer(g: &Graph, value: i32) -> Term {
    g.constant(32, value as u64)
}

/// `x - floor(x)`, kept below one. gfx6's is `faulty`, in ways that no source pins down.
pub fn fract(g: &Graph, format: Format, rounding: Rounding, faulty: bool, x: Term) -> Term {
    let floor = g.float(FloatOp::Integral, format, Rounding::Down, &[x]);
    let difference = |rounding| {
        let difference = g.float(FloatOp::Add, format, rounding, &[x, g.fneg(floor)]);
        // Rounding down would make the fraction of an integer -0.
        if rounding == Rounding::Down {
            g.fabs(difference)
        } else {
            difference
        }
    };
    let cap = bits(g, format, format.one() - 1);
    let capped = |value| g.ite(g.fless(format, cap, value), cap, value);
    if !faulty {
        return capped(difference(rounding));
    }
    let truncates = g.variable("whether gfx6's v_fract truncates", Kind::Fact, 1);
    let finite = g.ite(
        truncates,
        difference(Rounding::TowardZero),
        difference(rounding),
    );
    let is_capped = g.variable("whether gfx6's v_fract stays below 1.0", Kind::Fact, 1);
    let choice = g.variable("what gfx6's v_fract makes of infinity", Kind::Fact, 2);
    let candidates = [bits(g, format, 0), cap, number(g, format, x)];
    let candidates = [0, 1, 2].map(|at| (g.equals(choice, at as u64 + 1), candidates[at]));
    g.ite(
        g.is_infinite(format, x),
        first_match(g, &candidates, nan(g, format)),
        g.ite(is_capped, capped(finite), finite),
    )
}

/// What `frexp` needs: whether `x` is its own mantissa, `x` scaled to be normal, and the scale.
fn normalised(g: &Graph, format: Format, x: Term) -> (Term, Term, Term) {
    let x = number(g, format, x);
    let special = [Class::Nan, Class::Infinite, Class::Zero].map(|class| g.is(class, format, x));
    let denormal = g.is(Class::Denormal, format, x);
    let shift = format.fraction_bits() as i32;
    let factor = g.number(format, 2f64.powi(shift));
    let normal = g.ite(denormal, g.nearest(FloatOp::Mul, format, &[x, factor]), x);
    let scale = g.ite(denormal, integer(g, shift), integer(g, 0));
    (g.any(special), normal, scale)
}

/// The mantissa, of magnitude in [0.5, 1). Zeros, infinities and NaNs stay as they are.
pub fn frexp_mant(g: &Graph, format: Format, x: Term) -> Term {
    let (special, normal, _) = normalised(g, format, x);
    let half = g.constant(format.exponent_bits(), format.bias() as u64 - 1);
    let mantissa = g.insert(normal, format.fraction_bits(), half);
    g.ite(special, number(g, format, x), mantissa)
}

/// The 32-bit exponent that goes with [`frexp_mant`]; 0 for zeros, infinities and NaNs.
pub fn frexp_exp(g: &Graph, format: Format, x: Term) -> Term {
    let (special, normal, scale) = normalised(g, format, x);
    let biased = g.sub(exponent_field(g, format, normal), scale);
    let exponent = g.offset(biased, (1 - format.bias()).into());
    g.ite(special, integer(g, 0), exponent)
}

/// Which of two numbers is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extreme {
    Min,
    Max,
}

/// The smaller or larger operand, with -0 below +0. A lone NaN loses.
pub fn extreme(g: &Graph, format: Format, which: Extreme, a: Term, b: Term) -> Term {
    let [a, b] = [a, b].map(|operand| number(g, format, operand));
    // The number does not depend on the order, so both orders become one node.
    let (a, b) = (a.min(b), a.max(b));
    let (beats, wins_tie) = match which {
        Extreme::Min => (g.fless(format, a, b), g.sign(a)),
        Extreme::Max => (g.fless(format, b, a), g.sign(b)),
    };
    let tie = g.and(g.fequal(format, a, b), wins_tie);
    g.ite(g.any([beats, tie, g.is_nan(format, b)]), a, b)
}

/// [`extreme`] for the smaller operand.
pub fn min(g: &Graph, format: Format, a: Term, b: Term) -> Term {
    extreme(g, format, Extreme::Min, a, b)
}

/// [`extreme`] for the larger operand.
pub fn max(g: &Graph, format: Format, a: Term, b: Term) -> Term {
    extreme(g, format, Extreme::Max, a, b)
}

/// What differs among the median instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MedianRules {
    /// A signalling NaN makes a minimum NaN, as it does with MODE's IEEE bit before gfx12.
    pub signalling_wins: bool,
    /// Before gfx10 nobody has measured whether the median tells -0 from +0.
    pub zeros_unconfirmed: bool,
}

/// The median, or with any NaN `min(min(a, b), c)`.
pub fn med3(g: &Graph, format: Format, rules: MedianRules, operands: [Term; 3]) -> Term {
    let [a, b, c] = operands;
    let spoiled = |operands: &[Term], value| {
        if !rules.signalling_wins {
            return value;
        }
        let signalling = operands.iter().map(|&x| g.is_signalling(format, x));
        g.ite(g.any(signalling), nan(g, format), value)
    };
    let (low, high) = (min(g, format, a, b), max(g, format, a, b));
    let smallest = spoiled(&[c], min(g, format, spoiled(&[a, b], low), c));
    let mut median = max(g, format, low, min(g, format, high, c));
    if rules.zeros_unconfirmed {
        // The manual drops the first operand that compares equal to the largest.
        let largest = max(g, format, high, c);
        let rows = [(a, b), (b, a)]
            .map(|(x, other)| (g.fequal(format, largest, x), max(g, format, other, c)));
        let name = "whether v_med3 takes -0 and +0 as equal before gfx10";
        let differs = g.and(g.variable(name, Kind::Fact, 1), g.is_zero(format, largest));
        median = g.ite(differs, first_match(g, &rows, high), median);
    }
    let any_nan = g.any(operands.map(|x| g.is_nan(format, x)));
    g.ite(any_nan, smallest, median)
}

/// The f32 product, or +0 if either factor is a zero.
pub fn mul_legacy(g: &Graph, rounding: Rounding, a: Term, b: Term) -> Term {
    let format = Format::F32;
    g.ite(
        g.or(g.is_zero(format, a), g.is_zero(format, b)),
        bits(g, format, 0),
        g.float(FloatOp::Mul, format, rounding, &[a, b]),
    )
}

/// The power of two by which the division helpers keep an f32 or f64 quotient in range.
fn division_scale(format: Format) -> i32 {
    if format == Format::F64 { 128 } else { 64 }
}

/// `x`, which is the denominator or the numerator, scaled for a division, and the one-bit flag
/// that tells [`div_fmas`] to scale the quotient back.
pub fn div_scale(
    g: &Graph,
    format: Format,
    x: Term,
    denominator: Term,
    numerator: Term,
) -> (Term, Term) {
    let [x, denominator, numerator] = [x, denominator, numerator].map(|t| number(g, format, t));
    let (far, huge) = match format {
        Format::F64 => (768, 2045),
        _ => (96, 253),
    };
    let [below, above] = [denominator, numerator].map(|t| exponent_field(g, format, t));
    let gap = g.sub(above, below);
    let large_quotient = g.sle(integer(g, far), gap);
    let small_quotient = g.sle(gap, integer(g, -far));
    let denormal = g.equals(below, 0);
    let huge = g.ule(integer(g, huge), below);
    let tiny = g.ule(above, integer(g, format.fraction_bits() as i32 + 1));

    let is_denominator = g.eq(x, denominator);
    let step = |times: i32| integer(g, times * division_scale(format));
    let either = |own, other| g.ite(is_denominator, step(own), step(other));
    let rows = [
        (large_quotient, either(1, 0)),
        (denormal, step(1)),
        (g.and(huge, small_quotient), either(-1, 0)),
        (huge, step(-1)),
        (small_quotient, either(0, 1)),
        (tiny, step(1)),
    ];
    let scaled = g.nearest(FloatOp::Scale, format, &[x, first_match(g, &rows, step(0))]);
    let zero = g.or(g.is_zero(format, denominator), g.is_zero(format, numerator));
    // A denormal denominator never gives a small quotient, so the rows between change nothing.
    let flag = g.or(large_quotient, small_quotient);
    (g.ite(zero, nan(g, format), scaled), flag)
}

/// `a * b + c`, scaled back where the one-bit `flag` is set, and rounded once.
pub fn div_fmas(
    g: &Graph,
    format: Format,
    rounding: Rounding,
    [a, b, c]: [Term; 3],
    flag: Term,
) -> Term {
    if g.value(flag) == Some(0) {
        return g.float(FloatOp::Fma, format, rounding, &[a, b, c]);
    }
    let large = g.ult(integer(g, format.bias()), exponent_field(g, format, c));
    let by = division_scale(format);
    let scale = g.ite(large, integer(g, by), integer(g, -by));
    let scale = g.ite(flag, scale, integer(g, 0));
    g.float(FloatOp::ScaledFma, format, rounding, &[a, b, c, scale])
}

/// The quotient with its sign, or what a division gives in its special cases.
pub fn div_fixup(g: &Graph, format: Format, rounding: Rounding, operands: [Term; 3]) -> Term {
    let [quotient, denominator, numerator] = operands.map(|t| number(g, format, t));
    let sign = g.xor(g.sign(denominator), g.sign(numerator));
    let [nans, zeros, infinities] = [Class::Nan, Class::Zero, Class::Infinite]
        .map(|class| [denominator, numerator].map(|t| g.is(class, format, t)));
    let invalid = g.any([g.any(nans), g.all(zeros), g.all(infinities)]);
    let underflows = if format == Format::F16 {
        g.bool(false)
    } else {
        let [below, above] = [denominator, numerator].map(|t| exponent_field(g, format, t));
        let lowest = -format.bias() - format.fraction_bits() as i32;
        g.slt(g.sub(above, below), integer(g, lowest))
    };
    let overflows = g.or(g.is_infinite(format, quotient), g.is_nan(format, quotient));
    let (outward, inward) = match rounding {
        Rounding::Up => (g.not(sign), sign),
        Rounding::Down => (sign, g.not(sign)),
        _ => (g.bool(false), g.bool(rounding == Rounding::TowardZero)),
    };
    let [zero, least, most, infinity] =
        [0, 1, format.infinity() - 1, format.infinity()].map(|value| bits(g, format, value));
    let rows = [
        (g.or(zeros[0], infinities[1]), infinity),
        (g.or(infinities[0], zeros[1]), zero),
        (underflows, g.ite(outward, least, zero)),
        (overflows, g.ite(inward, most, infinity)),
    ];
    let signed = g.with_sign(first_match(g, &rows, quotient), sign);
    g.ite(invalid, nan(g, format), signed)
}

/// `v_sin` or `v_cos` of an angle in turns. Before gfx9 the domain is `limited` to [-256, 256].
pub fn trigonometric(
    g: &Graph,
    function: Function,
    format: Format,
    limited: bool,
    x: Term,
) -> Term {
    let x = number(g, format, x);
    let value = approximate::instruction(g, function, format, x);
    if !limited {
        return value;
    }
    let far = g.fless(format, g.number(format, 256.0), g.fabs(x));
    let outside = g.and(far, g.not(g.is_infinite(format, x)));
    let fixed = match function {
        Function::Cos => g.number(format, 1.0),
        // No source gives this zero's sign, and LLVM relies on the sine being odd.
        _ => g.with_sign(bits(g, format, 0), g.sign(x)),
    };
    g.ite(outside, fixed, value)
}

/// Four bytes chosen by those of `selector` from the eight of `high` and `low`.
pub fn perm(g: &Graph, high: Term, low: Term, selector: Term) -> Term {
    let both = g.concat(high, low);
    let candidate = |code: u32| match code {
        0..8 => g.extract(both, 8 * code, 8),
        8..12 => g.sext(g.bit(both, 16 * (code - 8) + 15), 8),
        12 => g.constant(8, 0),
        _ => g.constant(8, 0xff),
    };
    let byte = |at: u32| {
        let code = g.extract(selector, 8 * at, 8);
        match g.value(code) {
            Some(code) => candidate(code as u32),
            None => (0..13).fold(candidate(13), |rest, each| {
                g.ite(g.equals(code, each.into()), candidate(each), rest)
            }),
        }
    };
    g.join(&[0, 1, 2, 3].map(byte))
}

/// The field of `x` that starts at bit `offset` and is `width` bits long, extended. All three are
/// equally wide. A field that passes the top of `x` ends there.
pub(crate) fn bit_field(g: &Graph, signed: bool, x: Term, offset: Term, width: Term) -> Term {
    let size = g.width(x);
    let whole = g.constant(size, size.into());
    let spare = g.sub(whole, g.umin(width, whole));
    if signed {
        let field = g.ashr(g.shl(g.ashr(x, offset), spare), spare);
        g.ite(g.equals(width, 0), g.constant(size, 0), field)
    } else {
        g.lshr(g.shl(g.lshr(x, offset), spare), spare)
    }
}

/// `v_bfe`: a field of the 32-bit `x`. Only the low five bits of `offset` and `width` count.
pub fn bfe(g: &Graph, signed: bool, x: Term, offset: Term, width: Term) -> Term {
    let [offset, width] = [offset, width].map(|t| g.zext(g.extract(t, 0, 5), 32));
    bit_field(g, signed, x, offset, width)
}

/// One channel of a pixel shader's attribute. Interpolating it is an unknown function.
#[derive(Clone, Copy, Debug)]
pub struct Attribute {
    pub index: u8,
    pub channel: u8,
    /// The 32-bit value that says where the attributes are.
    pub m0: Term,
}

impl Attribute {
    /// `interp.mov`: the bits of a parameter, which is 0 for P10, 1 for P20 and 2 for P0.
    pub fn parameter(self, g: &Graph, parameter: u8) -> Term {
        let name = format!("interp.mov {parameter} of {self}");
        g.function(&name, Kind::Input, 32, &[self.m0])
    }

    /// `interp.p1`
    pub fn p1(self, g: &Graph, i: Term) -> Term {
        self.step(g, "p1", Format::F32, &[any_nan_alike(g, Format::F32, i)])
    }

    /// `interp.p2`
    pub fn p2(self, g: &Graph, p1: Term, j: Term) -> Term {
        self.step(
            g,
            "p2",
            Format::F32,
            &[p1, j].map(|x| any_nan_alike(g, Format::F32, x)),
        )
    }

    /// `interp.p1.f16`, whose result is an f32.
    pub fn p1_f16(self, g: &Graph, high: bool, i: Term) -> Term {
        self.p1_f16_from(g, high, i, self.parameter(g, 2))
    }

    /// `v_interp_p1lv_f16`, which takes P0 from a register.
    pub(crate) fn p1_f16_from(self, g: &Graph, high: bool, i: Term, p0: Term) -> Term {
        let name = if high { "p1.f16 high" } else { "p1.f16" };
        self.step(
            g,
            name,
            Format::F32,
            &[any_nan_alike(g, Format::F32, i), p0],
        )
    }

    /// `interp.p2.f16`, whose operands are f32.
    pub fn p2_f16(self, g: &Graph, high: bool, p1: Term, j: Term) -> Term {
        let name = if high { "p2.f16 high" } else { "p2.f16" };
        self.step(
            g,
            name,
            Format::F16,
            &[p1, j].map(|x| any_nan_alike(g, Format::F32, x)),
        )
    }

    fn step(self, g: &Graph, name: &str, format: Format, operands: &[Term]) -> Term {
        let name = format!("interp.{name} of {self}");
        let arguments = [operands, &[self.m0]].concat();
        let value = g.function(&name, Kind::Input, format.width(), &arguments);
        any_nan_alike(g, format, value)
    }
}

impl std::fmt::Display for Attribute {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "attribute {} channel {}", self.index, self.channel)
    }
}

/// `x` with every NaN made the same, so that an unknown function neither reads nor makes payloads.
fn any_nan_alike(g: &Graph, format: Format, x: Term) -> Term {
    g.ite(g.is_nan(format, x), nan(g, format), number(g, format, x))
}
