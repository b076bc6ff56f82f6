//! The steps of a dot product, as AMD's matrix units take them.
//!
//! Written out in other operations, one step has hundreds, and a matrix product has thousands of
//! steps. So each is one operation, which evaluators compute and solvers know nothing about. The
//! rules for gfx11, gfx12.0 and gfx942 come from rocjitsu's measurements, and gfx90a's from MMA-Sim.

use crate::narrow::Parts;
use crate::{Format, NarrowFormat, Node, mask, signed};

/// What the operands of a step are packed with, the first one lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Factor {
    Float(NarrowFormat),
    /// An f32 without its low 13 bits.
    Xf32,
    /// Of so many bits.
    Signed(u8),
    Unsigned(u8),
}

/// One step. `a` and `b` hold the same number of factors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// `a`, `b`, and a C of this format.
    Gfx11(Format),
    /// The same. Each 32 bits of `a` and `b` are a group, which is aligned by itself.
    Gfx12(Format),
    /// `a`, `b` and an f32.
    Gfx90a,
    /// `a`, `b`, and the next `a` and `b`. It gives what [`Step::Gfx942Add`] takes.
    Gfx942Products,
    /// Those products and an f32.
    Gfx942Add,
    /// `a`, `b`, and a sum of 64 bits.
    Integer,
    /// `a`, `b`, a sum in f64, and a signed power of two of 32 bits that scales the products.
    Sum,
    /// The same, with a record of the products' sizes in place of the sum. It starts as zero.
    Span,
    /// Such a record, and a C of the first format: whether their sum in the second is exact, in
    /// any order and with or without denormals.
    IsExact(Format, Format),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dot {
    pub step: Step,
    pub a: Factor,
    pub b: Factor,
}

const SINGLE: Format = Format::F32;
/// The NaNs of an invalid operation, and of a factor that is one.
const INVALID: u64 = 0xffc0_0000;
const FROM_FACTOR: u64 = 0xffc0_0a3d;
/// The exponent of a sum with no term but zeros.
const NO_EXPONENT: i32 = -1000;
/// The bits that every unit is taken to keep of a sum.
const SURE_BITS: i32 = 20;

impl Factor {
    pub const fn width(self) -> u32 {
        match self {
            Factor::Float(format) => format.width(),
            Factor::Xf32 => 32,
            Factor::Signed(width) | Factor::Unsigned(width) => width as u32,
        }
    }

    fn parts(self, code: u64) -> Parts {
        let whole = |value: i64| Parts {
            is_negative: value < 0,
            is_nan: false,
            is_infinite: false,
            significand: value.unsigned_abs(),
            exponent: 0,
            fraction_bits: 0,
        };
        match self {
            Factor::Float(format) => format.parts(code),
            Factor::Xf32 if SINGLE.is_nan(code) => Parts::of(SINGLE, code),
            Factor::Xf32 => Parts::of(SINGLE, code & !mask(13)),
            Factor::Signed(width) => whole(signed(code, width.into())),
            Factor::Unsigned(_) => whole(code as i64),
        }
    }
}

impl Parts {
    fn is_finite(self) -> bool {
        !self.is_nan && !self.is_infinite
    }

    fn is_zero(self) -> bool {
        self.is_finite() && self.significand == 0
    }

    fn is_denormal(self) -> bool {
        !self.is_zero() && self.significand >> self.fraction_bits == 0
    }

    fn flushed_if(self, flushes: bool) -> Parts {
        let significand = if flushes && self.is_denormal() {
            0
        } else {
            self.significand
        };
        Parts {
            significand,
            ..self
        }
    }

    /// Exact. Its `exponent` is the sum of the factors'.
    fn times(self, other: Parts) -> Parts {
        let is_invalid = self.is_infinite && other.is_zero() || self.is_zero() && other.is_infinite;
        let is_nan = self.is_nan || other.is_nan || is_invalid;
        Parts {
            is_negative: self.is_negative != other.is_negative,
            is_nan,
            is_infinite: !is_nan && (self.is_infinite || other.is_infinite),
            significand: self.significand * other.significand,
            exponent: self.exponent + other.exponent,
            fraction_bits: self.fraction_bits + other.fraction_bits,
        }
    }

    /// The exponent of its lowest place.
    fn unit(self) -> i32 {
        self.exponent - self.fraction_bits
    }

    /// The exponent of its highest set bit.
    fn true_exponent(self) -> i32 {
        self.significand
            .checked_ilog2()
            .map_or(NO_EXPONENT, |top| top as i32 + self.unit())
    }

    fn with_sign(self, magnitude: i64) -> i64 {
        if self.is_negative {
            -magnitude
        } else {
            magnitude
        }
    }

    fn magnitude_in(self, unit: i32) -> i64 {
        floor(self.significand as i64, self.unit(), unit)
    }

    fn floor_in(self, unit: i32) -> i64 {
        floor(self.with_sign(self.significand as i64), self.unit(), unit)
    }

    fn value(self) -> f64 {
        let size = match (self.is_nan, self.is_infinite) {
            (true, _) => f64::NAN,
            (_, true) => f64::INFINITY,
            _ => libm::scalbn(self.significand as f64, self.unit()),
        };
        if self.is_negative { -size } else { size }
    }
}

/// So many units of 2^`from`, as whole units of 2^`to`.
fn floor(count: i64, from: i32, to: i32) -> i64 {
    match to - from {
        right @ 0.. => count >> right.min(63),
        left => count << (-left).min(63),
    }
}

fn largest_exponent(products: impl Iterator<Item = Parts>) -> i32 {
    products
        .filter(|it| !it.is_zero())
        .fold(NO_EXPONENT, |most, it| most.max(it.exponent))
}

/// What the terms that are not finite come to, or zero if there are none.
fn non_finite(terms: impl Iterator<Item = Parts>) -> f64 {
    terms
        .filter(|it| !it.is_finite())
        .fold(0.0, |sum, it| sum + it.value())
}

fn rounded(format: Format, count: i64, unit: i32) -> u64 {
    format.from_f64(libm::scalbn(count as f64, unit))
}

/// An f32 in the format of a result. A bf16 is cut, and so is a NaN.
fn cut(format: Format, single: u64) -> u64 {
    match format {
        Format::F16 if SINGLE.is_nan(single) => {
            single >> 16 & 0x8000 | format.nan() | single >> 13 & 0x1ff
        }
        Format::F16 => format.from_f64(SINGLE.to_f64(single)),
        Format::BF16 => single >> 16,
        _ => single,
    }
}

/// The factors of one step.
#[derive(Clone, Copy)]
struct Pairs {
    dot: Dot,
    a: u64,
    b: u64,
    count: u32,
}

impl Pairs {
    fn factors(self) -> impl Iterator<Item = [Parts; 2]> + Clone {
        let part = |factor: Factor, bits: u64, at: u32| {
            factor.parts(bits >> (at * factor.width()) & mask(factor.width()))
        };
        (0..self.count).map(move |at| [part(self.dot.a, self.a, at), part(self.dot.b, self.b, at)])
    }

    /// Whether a denormal factor is flushed depends on `flushes`.
    fn products(self, flushes: bool) -> impl Iterator<Item = Parts> + Clone {
        self.factors()
            .map(move |[a, b]| a.flushed_if(flushes).times(b.flushed_if(flushes)))
    }

    /// The result of gfx11 and gfx12 where a term is not finite.
    fn special(self, flushes: bool, format: Format, c: u64) -> Option<u64> {
        let (addend, products) = (Parts::of(format, c), non_finite(self.products(flushes)));
        let has_nan = self.factors().flatten().any(|it| it.is_nan);
        let sum = products + non_finite([addend].into_iter());
        Some(match products.is_nan() {
            true if has_nan || self.dot.a.width() == 8 => cut(format, FROM_FACTOR),
            false if addend.is_nan => c | format.quiet_bit(),
            _ if sum.is_nan() => cut(format, INVALID),
            _ if sum == 0.0 => return None,
            _ => format.from_f64(sum),
        })
    }

    fn gfx11(self, format: Format, c: u64) -> u64 {
        let flushes = self.dot.a == Factor::Float(NarrowFormat::BF16);
        if let Some(special) = self.special(flushes, format, c) {
            return special;
        }
        let (addend, products) = (
            Parts::of(format, c).flushed_if(format != Format::F16),
            self.products(flushes),
        );
        let least = if format == Format::F16 {
            -14
        } else {
            NO_EXPONENT
        };
        let largest = products
            .clone()
            .chain([addend])
            .fold(least, |most, it| most.max(it.true_exponent()));
        let unit = (largest_exponent(products.clone()) - 24).max(largest - 26);
        // A term of the other sign is complemented, and the carry that would negate it is lost.
        let term = |it: Parts| match it.is_negative == addend.is_negative {
            true => it.magnitude_in(unit),
            false => !it.magnitude_in(unit),
        };
        let total = addend.with_sign(products.chain([addend]).map(term).sum());
        finished(format, total, unit, true)
    }

    fn gfx12(self, format: Format, c: u64) -> u64 {
        if let Some(special) = self.special(false, format, c) {
            return special;
        }
        let (addend, size) = (Parts::of(format, c), (32 / self.dot.a.width()) as usize);
        let groups = [0, size].map(|first| {
            let products = self.products(false).skip(first).take(size);
            let unit = largest_exponent(products.clone()) - 24;
            (products.map(|it| it.floor_in(unit)).sum(), unit)
        });
        let unit = groups[0].1.max(groups[1].1).max(addend.exponent - 26);
        let is_lost = addend.magnitude_in(unit) == 0 && unit > 1 - format.bias();
        let products: i64 = groups.iter().map(|&(sum, own)| floor(sum, own, unit)).sum();
        finished(
            format,
            products + if is_lost { 0 } else { addend.floor_in(unit) },
            unit,
            false,
        )
    }

    fn gfx90a(self, c: u64) -> u64 {
        let flushed = |x: f32| {
            if x.is_subnormal() {
                0f32.copysign(x)
            } else {
                x
            }
        };
        let mut terms = [0f32; 4];
        for (term, product) in terms.iter_mut().zip(self.products(true)) {
            *term = flushed(product.value() as f32);
        }
        let pair = |at: usize| flushed(terms[at] + terms[at + 1]);
        let tree = if self.count > 2 {
            flushed(pair(0) + pair(2))
        } else {
            pair(0)
        };
        SINGLE.from_f64(flushed(flushed(f32::from_bits(c as u32)) + tree).into())
    }

    /// From the top: two bits for a sum that is +inf, -inf or a NaN, the exponent, and the sum.
    fn gfx942_products(self, next: Pairs) -> u64 {
        let overflowed = |it: Parts| Parts {
            is_infinite: !it.is_nan && (it.is_infinite || it.true_exponent() >= 128),
            ..it
        };
        let products = self
            .products(false)
            .chain(next.products(false))
            .map(overflowed);
        let special = non_finite(products.clone());
        if special != 0.0 {
            return (u64::from(special != f64::NEG_INFINITY)
                | u64::from(special != f64::INFINITY) << 1)
                << 62;
        }
        let stride = if self.dot.a.width() == 8 { 2 } else { 1 };
        let exponent = largest_exponent(products.clone());
        let group = |first| {
            let own = products.clone().skip(first).step_by(stride);
            let unit = largest_exponent(own.clone()) - 24;
            floor(
                own.map(|it| it.with_sign(it.magnitude_in(unit))).sum(),
                unit,
                exponent - 24,
            )
        };
        let sum: i64 = (0..stride).map(group).sum();
        (exponent as u64 & mask(14)) << 48 | sum as u64 & mask(48)
    }

    fn span(self, record: u64, scale: i32) -> u64 {
        let may_flush =
            self.dot.a.width() >= 16 && self.factors().flatten().any(Parts::is_denormal);
        let products = self.products(false).map(|it| Parts {
            exponent: it.exponent + scale,
            ..it
        });
        let mut span = products.fold(Span::unpack(record), Span::with);
        if may_flush {
            span.size = f32::INFINITY;
        }
        span.pack()
    }
}

fn finished(format: Format, count: i64, unit: i32, flushes: bool) -> u64 {
    let wide = if format == Format::F16 {
        format
    } else {
        SINGLE
    };
    let bits = rounded(wide, count, unit);
    // What is flushed is judged after rounding to all 24 bits, as if the exponent had no limit.
    let is_tiny =
        || SINGLE.magnitude(rounded(SINGLE, count, unit + 1)) < 2 * SINGLE.smallest_normal();
    match wide.magnitude(bits) == 0 || flushes && wide == SINGLE && is_tiny() {
        true => 0,
        false if format == wide => bits,
        false => cut(format, bits),
    }
}

fn gfx942_add(factor: Factor, products: u64, c: u64) -> u64 {
    let (addend, exponent) = (
        Parts::of(SINGLE, c),
        signed(products >> 48 & mask(14), 14) as i32,
    );
    let special = [0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN][(products >> 62) as usize]
        + non_finite([addend].into_iter());
    if special != 0.0 {
        return if special.is_nan() {
            INVALID
        } else {
            SINGLE.from_f64(special)
        };
    }
    let top = exponent.max(addend.exponent);
    let is_dropped = factor.width() == 8 && addend.exponent < top - 25;
    let addend = if is_dropped {
        0
    } else {
        addend.floor_in(top - 24) << 8
    };
    let total = floor(signed(products & mask(48), 48), exponent - 24, top - 32) + addend;
    let excess = (64 - total.unsigned_abs().leading_zeros()).saturating_sub(32) as i32;
    rounded(SINGLE, total >> excess, top - 32 + excess)
}

/// What decides whether a sum is exact.
#[derive(Clone, Copy)]
struct Span {
    /// The sum of the terms' magnitudes. It is itself exact as long as theirs is.
    size: f32,
    /// The exponent of the lowest set bit of any term.
    unit: i32,
}

impl Span {
    fn unpack(record: u64) -> Span {
        Span {
            size: f32::from_bits(record as u32),
            unit: -NO_EXPONENT - (record >> 32 & mask(16)) as i32,
        }
    }

    fn pack(self) -> u64 {
        ((-NO_EXPONENT - self.unit) as u64) << 32 | SINGLE.from_f64(self.size.into())
    }

    fn with(self, term: Parts) -> Span {
        if term.is_zero() {
            return self;
        }
        Span {
            size: self.size + term.value().abs() as f32,
            unit: self
                .unit
                .min(term.unit() + term.significand.trailing_zeros() as i32),
        }
    }

    fn is_exact_with(self, addend: Parts, result: Format) -> bool {
        let Span { size, unit } = self.with(addend);
        let bits = SURE_BITS.min(result.fraction_bits() as i32 + 1);
        let limit = libm::scalbn(1.0, (unit + bits).min(result.bias()));
        let is_odd = addend.is_denormal() || addend.is_zero() && addend.is_negative;
        f64::from(size) < limit && unit > -result.bias() && !is_odd
    }
}

impl Dot {
    pub fn result_width(self) -> u32 {
        match self.step {
            Step::Gfx11(format) | Step::Gfx12(format) => format.width(),
            Step::Gfx90a | Step::Gfx942Add => 32,
            Step::Gfx942Products | Step::Integer | Step::Sum | Step::Span => 64,
            Step::IsExact(..) => 1,
        }
    }

    pub(crate) fn apply(self, first_width: u32, [a, b, c, d]: [u64; Node::MAX_OPERANDS]) -> u64 {
        let pairs = Pairs {
            dot: self,
            a,
            b,
            count: first_width / self.a.width(),
        };
        let scale = (d as i32).clamp(-256, 256);
        match self.step {
            Step::Gfx11(format) => pairs.gfx11(format, c),
            Step::Gfx12(format) => pairs.gfx12(format, c),
            Step::Gfx90a => pairs.gfx90a(c),
            Step::Gfx942Products => pairs.gfx942_products(Pairs {
                a: c,
                b: d,
                ..pairs
            }),
            Step::Gfx942Add => gfx942_add(self.a, a, b),
            Step::Integer => pairs
                .products(false)
                .fold(c, |sum, it| sum.wrapping_add(it.floor_in(0) as u64)),
            Step::Sum => {
                let products = pairs
                    .products(false)
                    .map(|it| libm::scalbn(it.value(), scale));
                Format::F64.from_f64(products.fold(f64::from_bits(c), |sum, it| sum + it))
            }
            Step::Span => pairs.span(c, scale),
            Step::IsExact(addend, result) => Span::unpack(a)
                .is_exact_with(Parts::of(addend, b), result)
                .into(),
        }
    }
}
