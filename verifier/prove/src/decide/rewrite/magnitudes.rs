//! Operations on magnitudes: floats without their sign.
//!
//! Each constructor applies the equations in its comment, so that different ways to compute one
//! magnitude give one node. An equation has to hold only where neither the operands nor the true
//! result are NaNs, because the caller selects a NaN there.

use negzero_term::{Class, FloatOp, Format, Graph, Node, Op, Rounding, Term, mask, signed};
use rustc_hash::FxHashMap;

use super::parts::deeper;
use super::proved::{POWER_OF_TWO, ROUND, SCALED_SUM, WIDENING, ZERO, through_single};

use Format::{BF16, F16, F32, F64};

const NEAREST: Rounding = Rounding::NearestEven;
const WIDEN: FloatOp = FloatOp::Convert { from: F16 };

pub(super) struct Magnitudes<'g> {
    g: &'g Graph,
    unary: FxHashMap<(FloatOp, Format, Rounding, Term), Term>,
    halves: FxHashMap<Term, Option<Term>>,
    denormal: FxHashMap<Term, bool>,
}

impl<'g> Magnitudes<'g> {
    pub fn new(g: &'g Graph) -> Self {
        Magnitudes {
            g,
            unary: FxHashMap::default(),
            halves: FxHashMap::default(),
            denormal: FxHashMap::default(),
        }
    }

    pub fn graph(&self) -> &'g Graph {
        self.g
    }

    fn positive(&self, magnitude: Term) -> Term {
        self.g.concat(self.g.bool(false), magnitude)
    }

    fn constant(&self, format: Format, bits: u64) -> Term {
        self.g.constant(format.width() - 1, bits)
    }

    fn plain(&self, op: FloatOp, format: Format, rounding: Rounding, magnitudes: &[Term]) -> Term {
        let operands: Vec<Term> = magnitudes
            .iter()
            .map(|&magnitude| self.positive(magnitude))
            .collect();
        self.g
            .magnitude(self.g.float(op, format, rounding, &operands))
    }

    /// The operation whose result has this magnitude.
    fn producer(&self, magnitude: Term) -> Option<(FloatOp, Rounding, Node)> {
        let slice = self.g.node(magnitude);
        let node = (slice.op == Op::Extract { low: 0 }).then(|| self.g.node(slice[0]))?;
        let Op::Float(op, _, rounding) = node.op else {
            return None;
        };
        (node.width == slice.width + 1).then_some((op, rounding, node))
    }

    /// The f16 magnitude that an f32 magnitude is exactly.
    pub fn half(&mut self, format: Format, magnitude: Term) -> Option<Term> {
        if format != F32 || !WIDENING.holds_at(F16) {
            return None;
        }
        if let Some(&known) = self.halves.get(&magnitude) {
            return known;
        }
        let (g, node) = (self.g, self.g.node(magnitude));
        let half = deeper(|| match node.op {
            Op::Const(bits) => {
                let half = F16.from_f64(F32.to_f64(bits));
                (F32.from_f64(F16.to_f64(half)) == bits).then(|| self.constant(F16, half))
            }
            Op::Ite => Some(g.ite(node[0], self.half(F32, node[1])?, self.half(F32, node[2])?)),
            _ => self
                .producer(magnitude)
                .filter(|(op, ..)| *op == WIDEN)
                .map(|(.., node)| g.magnitude(node[0])),
        });
        self.halves.insert(magnitude, half);
        half
    }

    /// An f32 operation on f16 values, as its operation and operands in f16.
    fn on_halves(&mut self, magnitude: Term) -> Option<(FloatOp, Vec<Term>, Node)> {
        let (op, NEAREST, node) = self
            .producer(magnitude)
            .filter(|made| through_single(made.0).holds_at(F16))?
        else {
            return None;
        };
        let floats = match op {
            FloatOp::Add | FloatOp::Mul | FloatOp::Div => 2,
            FloatOp::Sqrt | FloatOp::Scale => 1,
            _ => return None,
        };
        let halves = node.operands()[..floats]
            .iter()
            .map(|&operand| self.half(F32, self.g.magnitude(operand)));
        Some((op, halves.collect::<Option<_>>()?, node))
    }

    /// `narrow(2ⁿ * (widen(a) + widen(b)))` = `2ⁿ * (a + b)` in f16, for n = 1 or 2.
    fn scaled_sum(&mut self, rounding: Rounding, magnitude: Term) -> Option<Term> {
        let g = self.g;
        let (FloatOp::Scale, NEAREST, node) = self.producer(magnitude)? else {
            return None;
        };
        let sum = g.magnitude(node[0]);
        let applies = rounding == NEAREST
            && SCALED_SUM.holds_at(F16)
            && matches!(g.value(node[1]), Some(1 | 2));
        let choice = g.node(sum);
        let sums = if choice.op == Op::Ite {
            [choice[1], choice[2]]
        } else {
            [sum; 2]
        };
        let mut is_sum = |each| {
            self.on_halves(each)
                .is_some_and(|made| made.0 == FloatOp::Add)
        };
        (applies && is_sum(sums[0]) && is_sum(sums[1])).then(|| {
            let narrow = self.unary(FloatOp::Convert { from: F32 }, F16, NEAREST, sum);
            self.scaled(F16, narrow, node[1])
        })
    }

    /// Whether an f32 magnitude can be denormal, for all that is known.
    fn may_be_denormal(&mut self, magnitude: Term) -> bool {
        if let Some(&known) = self.denormal.get(&magnitude) {
            return known;
        }
        let (g, node) = (self.g, self.g.node(magnitude));
        let may = deeper(|| match node.op {
            Op::Const(bits) => (1..F32.smallest_normal()).contains(&bits),
            Op::Ite => self.may_be_denormal(node[1]) || self.may_be_denormal(node[2]),
            _ if self.scaled_sum(NEAREST, magnitude).is_some() => false,
            _ => match self.on_halves(magnitude) {
                Some((FloatOp::Scale, _, node)) => !g
                    .value(node[1])
                    .is_some_and(|power| (-64..64).contains(&signed(power, 32))),
                Some(_) => false,
                None => self.half(F32, magnitude).is_none(),
            },
        });
        self.denormal.insert(magnitude, may);
        may
    }

    /// Whether a magnitude is zero, denormal or infinite.
    pub fn is(&mut self, class: Class, format: Format, magnitude: Term) -> Term {
        let g = self.g;
        match class {
            Class::Zero => self.equal(format, magnitude, self.constant(format, 0)),
            Class::Infinite => {
                self.equal(format, magnitude, self.constant(format, format.infinity()))
            }
            Class::Denormal if format == F32 && !self.may_be_denormal(magnitude) => g.bool(false),
            Class::Denormal | Class::Nan => g.is(class, format, self.positive(magnitude)),
        }
    }

    /// `widen(a) < widen(b)` = `a < b`, and likewise for `==`.
    fn narrowest(&mut self, format: Format, a: Term, b: Term) -> (Term, Term) {
        self.half(format, a)
            .zip(self.half(format, b))
            .unwrap_or((a, b))
    }

    pub fn equal(&mut self, format: Format, a: Term, b: Term) -> Term {
        let (a, b) = self.narrowest(format, a, b);
        self.g.eq(a, b)
    }

    pub fn less(&mut self, format: Format, a: Term, b: Term) -> Term {
        let (a, b) = self.narrowest(format, a, b);
        self.g.ult(a, b)
    }

    /// `|a + b|`, or `|a - b|` if `subtract`, with `a ± 0` = `a` and `a + a` = `scale(a, 1)`.
    pub fn sum(&mut self, format: Format, subtract: bool, a: Term, b: Term) -> Term {
        let (g, (a, b)) = (self.g, self.ordered(a, b));
        if g.value(b) == Some(0) && ZERO.holds_at(format) {
            return a;
        }
        if a == b && !subtract && POWER_OF_TWO.holds_at(format) {
            return self.scaled(format, a, g.constant(32, 1));
        }
        g.magnitude(g.nearest(
            FloatOp::Add,
            format,
            &[self.positive(a), g.concat(g.bool(subtract), b)],
        ))
    }

    /// In a fixed order, with a constant last.
    fn ordered(&self, a: Term, b: Term) -> (Term, Term) {
        let rank = |term| (self.g.value(term).is_some(), term);
        if rank(a) <= rank(b) { (a, b) } else { (b, a) }
    }

    /// The exponent of a magnitude that is a normal power of two, or a selection among such.
    fn power(&self, format: Format, magnitude: Term, depth: u32) -> Option<Term> {
        let (g, node) = (self.g, self.g.node(magnitude));
        match node.op {
            _ if !POWER_OF_TWO.holds_at(format) => None,
            Op::Const(bits)
                if bits & mask(format.fraction_bits()) == 0
                    && (1..format.infinity()).contains(&bits) =>
            {
                Some(g.offset(
                    g.constant(32, bits >> format.fraction_bits()),
                    (-format.bias()).into(),
                ))
            }
            Op::Ite if depth > 0 => Some(g.ite(
                node[0],
                self.power(format, node[1], depth - 1)?,
                self.power(format, node[2], depth - 1)?,
            )),
            _ => None,
        }
    }

    /// `a * b`, with `a * 0` = `0` and `a * 2ⁿ` = `scale(a, n)`.
    pub fn product(&mut self, format: Format, a: Term, b: Term) -> Term {
        let (a, b) = self.ordered(a, b);
        if self.g.value(b) == Some(0) && ZERO.holds_at(format) {
            return b;
        }
        match [(a, b), (b, a)]
            .into_iter()
            .find_map(|(other, factor)| Some((other, self.power(format, factor, 2)?)))
        {
            Some((other, power)) => self.scaled(format, other, power),
            None => self.plain(FloatOp::Mul, format, NEAREST, &[a, b]),
        }
    }

    /// `a / b`, with `a / 2ⁿ` = `scale(a, -n)`.
    pub fn quotient(&mut self, format: Format, a: Term, b: Term) -> Term {
        match self.power(format, b, 2) {
            Some(power) => self.scaled(format, a, self.g.neg(power)),
            None => self.plain(FloatOp::Div, format, NEAREST, &[a, b]),
        }
    }

    /// `scale(a, n)`, which is `a * 2ⁿ` rounded once, with `scale(a, 0)` = `a`.
    pub fn scaled(&mut self, format: Format, magnitude: Term, power: Term) -> Term {
        if self.g.value(power) == Some(0) && POWER_OF_TWO.holds_at(format) {
            return magnitude;
        }
        self.g.magnitude(
            self.g
                .nearest(FloatOp::Scale, format, &[self.positive(magnitude), power]),
        )
    }

    /// A conversion, a square root, or rounding to an integer.
    pub fn unary(
        &mut self,
        op: FloatOp,
        format: Format,
        rounding: Rounding,
        magnitude: Term,
    ) -> Term {
        let key = (op, format, rounding, magnitude);
        if let Some(&known) = self.unary.get(&key) {
            return known;
        }
        let result = deeper(|| self.shortcut(op, format, rounding, magnitude))
            .unwrap_or_else(|| self.plain(op, format, rounding, &[magnitude]));
        self.unary.insert(key, result);
        result
    }

    fn shortcut(
        &mut self,
        op: FloatOp,
        format: Format,
        rounding: Rounding,
        magnitude: Term,
    ) -> Option<Term> {
        let (g, node) = (self.g, self.g.node(magnitude));
        match (op, format) {
            _ if g.value(magnitude).is_some() => None,
            // to_f64(a) = to_f64(to_f32(a))
            (FloatOp::Convert { from: F16 | BF16 }, F64) => {
                let single = self.unary(op, F32, NEAREST, magnitude);
                Some(self.unary(FloatOp::Convert { from: F32 }, F64, NEAREST, single))
            }
            // narrow(to_f64(a)) = narrow(a), for an f32 `a`
            (FloatOp::Convert { from: F64 }, _) => {
                let (.., wide) = self
                    .producer(magnitude)
                    .filter(|made| made.0 == FloatOp::Convert { from: F32 })?;
                let single = g.magnitude(wide[0]);
                Some(if format == F32 {
                    single
                } else {
                    self.unary(FloatOp::Convert { from: F32 }, format, rounding, single)
                })
            }
            // to_f32(a) = a ++ 0x0000, for a bfloat `a`
            (FloatOp::Convert { from: BF16 }, F32) => Some(g.concat(magnitude, g.constant(16, 0))),
            // to_bf16(a ++ 0x0000) = a
            (FloatOp::Convert { from: F32 }, BF16)
                if g.value(g.extract(magnitude, 0, 16)) == Some(0) =>
            {
                Some(g.extract(magnitude, 16, 15))
            }
            // to_bf16(a) = (a + 0x7fff + bit 16 of a) >> 16
            (FloatOp::Convert { from: F32 }, BF16) if rounding == NEAREST => {
                let bias = g.offset(g.zext(g.bit(magnitude, 16), 31), 0x7fff);
                Some(g.extract(g.add(magnitude, bias), 16, 15))
            }
            // convert(c ? a : b) = c ? convert(a) : convert(b)
            (FloatOp::Convert { from: F16 }, F32) | (FloatOp::Convert { from: F32 }, F16)
                if node.op == Op::Ite =>
            {
                let [then, otherwise] =
                    [node[1], node[2]].map(|arm| self.unary(op, format, rounding, arm));
                Some(g.ite(node[0], then, otherwise))
            }
            // narrow(widen(a)) = a, and narrow(widen(a) op widen(b)) = a op b
            (FloatOp::Convert { from: F32 }, F16) => self
                .half(F32, magnitude)
                .or_else(|| self.scaled_sum(rounding, magnitude))
                .or_else(|| {
                    let (op, x, node) =
                        self.on_halves(magnitude).filter(|_| rounding == NEAREST)?;
                    Some(match op {
                        FloatOp::Add => self.sum(
                            F16,
                            g.value(g.xor(g.sign(node[0]), g.sign(node[1])))? == 1,
                            x[0],
                            x[1],
                        ),
                        FloatOp::Mul => self.product(F16, x[0], x[1]),
                        FloatOp::Div => self.quotient(F16, x[0], x[1]),
                        FloatOp::Scale => self.scaled(F16, x[0], node[1]),
                        _ => self.unary(op, F16, NEAREST, x[0]),
                    })
                }),
            // integral(widen(a)) = widen(integral(a)), and
            // round(a) = trunc(a) + (a - trunc(a) >= 0.5 ? 1 : 0)
            (FloatOp::Integral, _) => {
                if let Some(half) = self.half(format, magnitude) {
                    let whole = self.unary(op, F16, rounding, half);
                    return Some(self.unary(WIDEN, F32, NEAREST, whole));
                }
                (rounding == Rounding::NearestAway && ROUND.holds_at(format)).then(|| {
                    let whole = self.unary(op, format, Rounding::TowardZero, magnitude);
                    let lost = self.sum(format, true, magnitude, whole);
                    let up = g.and(
                        g.ule(self.constant(format, format.from_f64(0.5)), lost),
                        g.ule(lost, self.constant(format, format.infinity())),
                    );
                    self.sum(
                        format,
                        false,
                        whole,
                        g.ite(
                            up,
                            self.constant(format, format.one()),
                            self.constant(format, 0),
                        ),
                    )
                })
            }
            _ => None,
        }
    }
}
