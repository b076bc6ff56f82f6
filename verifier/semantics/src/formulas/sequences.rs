//! The steps of LLVM's sequences for a division, a root, an exponential and a logarithm.

use negzero_term::{FloatOp, Format, Graph, Rounding, Term};

use super::context::DOUBLE;
use crate::hardware::{
    self,
    approximate::{Function, always_flushes},
};

pub(super) const SINGLE: Format = Format::F32;
pub(super) const NEAREST: Rounding = Rounding::NearestEven;

/// A constant as the sum of two floats, the larger first.
#[derive(Clone, Copy)]
pub(super) struct Factor {
    pub for_fma: [u64; 2],
    /// For a processor without a fast fma.
    pub for_halves: [u64; 2],
}

/// Arithmetic in one format.
#[derive(Clone, Copy)]
pub(super) struct Steps<'g> {
    pub g: &'g Graph,
    pub format: Format,
    /// Where operands and where results are flushed.
    pub flushes: [Term; 2],
}

impl<'g> Steps<'g> {
    pub fn keeping_denormals(g: &'g Graph, format: Format) -> Self {
        Steps {
            g,
            format,
            flushes: [g.bool(false); 2],
        }
    }

    pub fn operand(&self, x: Term) -> Term {
        self.g.flushed(self.format, x, self.flushes[0])
    }

    fn result(&self, x: Term) -> Term {
        self.g.flushed(self.format, x, self.flushes[1])
    }

    fn rounded(&self, op: FloatOp, operands: &[Term]) -> Term {
        let operands = Vec::from_iter(operands.iter().map(|&it| self.operand(it)));
        self.result(self.g.nearest(op, self.format, &operands))
    }

    fn number(&self, value: f64) -> Term {
        self.g.number(self.format, value)
    }

    fn bits(&self, bits: u64) -> Term {
        self.g.constant(self.format.width(), bits)
    }

    fn add(&self, a: Term, b: Term) -> Term {
        self.rounded(FloatOp::Add, &[a, b])
    }

    fn mul(&self, a: Term, b: Term) -> Term {
        self.rounded(FloatOp::Mul, &[a, b])
    }

    fn fma(&self, a: Term, b: Term, c: Term) -> Term {
        self.rounded(FloatOp::Fma, &[a, b, c])
    }

    /// `c - a * b`, rounded once.
    fn residue(&self, a: Term, b: Term, c: Term) -> Term {
        self.fma(self.g.fneg(a), b, c)
    }

    fn less(&self, a: Term, b: Term) -> Term {
        self.g.fless(self.format, self.operand(a), self.operand(b))
    }

    /// `x`, times two to this power where `applies` holds.
    fn scaled(&self, x: Term, applies: Term, power: i32) -> Term {
        let [power, none] = [power, 0].map(|it| self.g.constant(32, it as u64));
        self.result(self.g.nearest(
            FloatOp::Scale,
            self.format,
            &[self.operand(x), self.g.ite(applies, power, none)],
        ))
    }

    /// The same by a multiplication, as older versions have it.
    fn multiplied(&self, x: Term, applies: Term, power: i32) -> Term {
        self.mul(
            x,
            self.g
                .ite(applies, self.number(2f64.powi(power)), self.number(1.0)),
        )
    }

    fn instruction(&self, function: Function, x: Term) -> Term {
        let apply = |x| hardware::approximation(self.g, function, self.format, false, x);
        match always_flushes(function, self.format) {
            true => apply(x),
            false => self.result(apply(self.operand(x))),
        }
    }

    /// The operands are flushed already. gfx6 cannot use the flag of `v_div_scale_f64`, and
    /// `compares_exponents` to learn whether just one of them was scaled.
    pub fn quotient(&self, top: Term, bottom: Term, compares_exponents: bool) -> Term {
        let (g, format) = (self.g, self.format);
        let below = self.result(hardware::div_scale(g, format, bottom, bottom, top).0);
        let (above, mut is_scaled) = hardware::div_scale(g, format, top, bottom, top);
        let above = self.result(above);
        if compares_exponents {
            let is_kept = |a, b| g.eq(g.extract(a, 32, 32), g.extract(b, 32, 32));
            is_scaled = g.xor(is_kept(top, above), is_kept(bottom, below));
        }
        // For f32, MODE keeps denormals during the refinement.
        let inner = if format == SINGLE {
            Steps::keeping_denormals(g, format)
        } else {
            *self
        };
        let refined = |inverse| {
            inner.fma(
                inner.residue(below, inverse, self.number(1.0)),
                inverse,
                inverse,
            )
        };
        let mut inverse = refined(self.instruction(Function::Rcp, below));
        if format == DOUBLE {
            inverse = refined(inverse);
        }
        let mut quotient = inner.mul(above, inverse);
        if format == SINGLE {
            quotient = inner.fma(inner.residue(below, quotient, above), inverse, quotient);
        }
        let last = [inner.residue(below, quotient, above), inverse, quotient];
        let quotient = self.result(hardware::div_fmas(g, format, NEAREST, last, is_scaled));
        self.result(hardware::div_fixup(
            g,
            format,
            NEAREST,
            [quotient, bottom, top],
        ))
    }

    /// The quotient of two halves, in f32. One form has `v_mad_f32`, which rounds twice and flushes.
    pub fn half_quotient(&self, halves: [Term; 2], is_fused: bool) -> Term {
        let g = self.g;
        let flushing = Steps {
            flushes: [g.bool(true); 2],
            ..*self
        };
        let multiply_add = |a, b, c| match is_fused {
            true => self.fma(a, b, c),
            false => flushing.add(flushing.mul(a, b), c),
        };
        let [top, bottom] = halves.map(|it| g.convert(Format::F16, SINGLE, it));
        let residue = |quotient| multiply_add(g.fneg(bottom), quotient, top);
        let inverse = self.instruction(Function::Rcp, bottom);
        let first = self.mul(top, inverse);
        let second = multiply_add(residue(first), inverse, first);
        // Only the sign and the size of the last correction matter to the rounding.
        let correction = g.and(self.mul(residue(second), inverse), self.bits(0xff80_0000));
        let rounded = g.convert(SINGLE, Format::F16, self.add(correction, second));
        hardware::div_fixup(g, Format::F16, NEAREST, [rounded, halves[1], halves[0]])
    }

    /// `root`, unless `x` is a zero or plus infinity, which are their own roots.
    fn unless_fixed(&self, x: Term, root: Term) -> Term {
        let g = self.g;
        g.ite(g.in_classes(self.format, x, g.constant(10, 0x260)), x, root)
    }

    /// The root of an f32, by `root_of` a radicand that is scaled away from the denormals.
    pub fn single_root(&self, x: Term, root_of: fn(&Self, Term) -> Term) -> Term {
        let (g, is_tiny) = (self.g, self.less(x, self.number(2f64.powi(-96))));
        let x = g.ite(is_tiny, self.mul(x, self.number(2f64.powi(32))), x);
        let root = root_of(self, x);
        self.unless_fixed(
            x,
            g.ite(is_tiny, self.mul(root, self.number(2f64.powi(-16))), root),
        )
    }

    /// The instruction's result, or a neighbour whose square is nearer.
    pub fn nearest_root(&self, x: Term) -> Term {
        let (g, first) = (self.g, self.instruction(Function::Sqrt, x));
        let [down, up] = [-1, 1].map(|step| g.offset(first, step));
        let [over, under] = [down, up].map(|it| self.residue(it, first, x));
        let zero = self.number(0.0);
        let root = g.ite(
            g.or(self.less(over, zero), g.fequal(SINGLE, over, zero)),
            down,
            first,
        );
        g.ite(self.less(zero, under), up, root)
    }

    /// Goldschmidt's iteration, and one step of Newton's, or two for f64.
    pub fn iterated_root(&self, x: Term) -> Term {
        let (inverse, half) = (self.instruction(Function::Rsq, x), self.number(0.5));
        let (root, slope) = (self.mul(x, inverse), self.mul(inverse, half));
        let error = self.residue(slope, root, half);
        let [root, slope] = [root, slope].map(|it| self.fma(it, error, it));
        let refined = |root| self.fma(self.residue(root, root, x), slope, root);
        match self.format {
            DOUBLE => refined(refined(root)),
            _ => refined(root),
        }
    }

    pub fn double_root(&self, x: Term) -> Term {
        let is_tiny = self.less(x, self.number(2f64.powi(-767)));
        let x = self.scaled(x, is_tiny, 256);
        self.unless_fixed(x, self.scaled(self.iterated_root(x), is_tiny, -128))
    }

    /// With flushing there is no denormal result to scale for.
    pub fn exp2(&self, x: Term) -> Vec<Term> {
        if self.flushes == [self.g.bool(true); 2] {
            return vec![self.instruction(Function::Exp2, x)];
        }
        let is_low = self.less(x, self.number(-126.0));
        let raised = self.add(x, self.g.ite(is_low, self.number(64.0), self.number(0.0)));
        let power = self.instruction(Function::Exp2, raised);
        vec![
            self.scaled(power, is_low, -64),
            self.multiplied(power, is_low, -64),
        ]
    }

    /// `x` times a factor in two parts, and what that product lacks.
    fn fused_product(&self, x: Term, factor: [u64; 2]) -> [Term; 2] {
        let [high, low] = factor.map(|it| self.bits(it));
        let product = self.mul(x, high);
        [
            product,
            self.fma(x, low, self.fma(x, high, self.g.fneg(product))),
        ]
    }

    /// The same without an fma. The larger part has twelve bits, so that its product with the upper
    /// twelve of `x` is exact.
    fn split_product(&self, x: Term, factor: [u64; 2]) -> [Term; 2] {
        let [high, low] = factor.map(|it| self.bits(it));
        let upper = self.g.and(x, self.bits(0xffff_f000));
        let lower = self.add(x, self.g.fneg(upper));
        let least = self.add(self.mul(lower, high), self.mul(lower, low));
        [self.mul(upper, high), self.add(self.mul(upper, low), least)]
    }

    /// `x` times a factor, split into a whole number and a rest for the instruction.
    pub fn exponential(&self, x: Term, factor: Factor, [least, most]: [u64; 2]) -> Vec<Term> {
        let g = self.g;
        let finish = |[product, error]: [Term; 2]| {
            let whole = self.rounded(FloatOp::Integral, &[product]);
            let rest = self.add(self.add(product, g.fneg(whole)), error);
            let operands = [
                self.instruction(Function::Exp2, rest),
                g.to_int(SINGLE, true, 32, whole),
            ];
            let power = self.result(g.nearest(FloatOp::Scale, SINGLE, &operands));
            let power = g.ite(self.less(x, self.bits(least)), self.number(0.0), power);
            g.ite(
                self.less(self.bits(most), x),
                self.number(f64::INFINITY),
                power,
            )
        };
        [
            self.fused_product(x, factor.for_fma),
            self.split_product(x, factor.for_halves),
        ]
        .map(finish)
        .to_vec()
    }

    /// The instruction on an operand that is no denormal, times a factor if there is one.
    pub fn logarithm(&self, x: Term, factor: Option<[u64; 2]>, shift: u64) -> Vec<Term> {
        let (g, is_tiny) = (self.g, self.less(x, self.bits(SINGLE.smallest_normal())));
        let of_normal = |normal: Term| {
            let log = self.instruction(Function::Log2, normal);
            factor.map_or(log, |factor| {
                let [product, error] = self.fused_product(log, factor);
                let is_finite = self.less(g.fabs(log), self.number(f64::INFINITY));
                g.ite(is_finite, self.add(product, error), log)
            })
        };
        if self.flushes[0] == g.bool(true) {
            return vec![of_normal(x)];
        }
        let shift = g.fneg(g.ite(is_tiny, self.bits(shift), self.number(0.0)));
        [self.scaled(x, is_tiny, 32), self.multiplied(x, is_tiny, 32)]
            .map(|normal| self.add(of_normal(normal), shift))
            .to_vec()
    }
}
