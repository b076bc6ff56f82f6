//! The operations that SMT-LIB's float theory encodes.

use super::printer::{Dialect, Printer, View, is_exact, literal, slice};
use super::sort::{Sort, from_bits, mode};
use crate::{FloatOp, Format, Node, Op, Rounding, Term, mask};

fn number(format: Format, value: f64) -> String {
    from_bits(format, &literal(format.width(), format.from_f64(value)))
}

impl Printer<'_> {
    /// The bits of a float operation's result.
    pub(super) fn bits_of_float(&mut self, term: Term, format: Format) -> String {
        let float = self.name(term, View::Float(format));
        let bits = if !is_exact(self.graph.node(term).op) {
            self.constant(term)
        } else if self.dialect == Dialect::Z3 {
            format!("(fp.to_ieee_bv {float})")
        } else {
            let bits = self.constant(term);
            let fact = format!("(= {float} {})", from_bits(format, &bits));
            self.facts.push(fact);
            bits
        };
        let nan = literal(format.width(), format.nan());
        format!("(ite (fp.isNaN {float}) {nan} {bits})")
    }

    /// Any other term as a float. Selections, payloads and sign operations stay in the float
    /// sort, so that a result needs no bits to be the next operand.
    pub(super) fn read_as_float(&mut self, term: Term, format: Format) -> String {
        let (node, view) = (self.graph.node(term), View::Float(format));
        if node.op == Op::Ite {
            return self.select(node, view);
        }
        if node.op == Op::WithNan(format) {
            return self.name(node[0], view);
        }
        let Some(source) = self.source_of_magnitude(node) else {
            return from_bits(format, &self.name(term, View::Bits));
        };
        let (sign, float) = (self.graph.node(node[0]), self.name(source, view));
        let low = format.width() - 1;
        let is_own_sign = |bit: Node| bit.op == Op::Extract { low } && bit[0] == source;
        match sign.op {
            Op::Const(0) => format!("(fp.abs {float})"),
            Op::Not if is_own_sign(self.graph.node(sign[0])) => format!("(fp.neg {float})"),
            _ => {
                let negative = self.name(node[0], View::Truth);
                format!("(ite {negative} (fp.neg (fp.abs {float})) (fp.abs {float}))")
            }
        }
    }

    /// The term of which `node` is a copy with another top bit.
    fn source_of_magnitude(&self, node: Node) -> Option<Term> {
        let rest = (node.op == Op::Concat).then(|| self.graph.node(node[1]))?;
        let is_magnitude = rest.op == Op::Extract { low: 0 } && rest.width == node.width - 1;
        (is_magnitude && self.graph.width(rest[0]) == node.width).then(|| rest[0])
    }

    pub(super) fn with_nan(&mut self, format: Format, value: Term, payload: Term) -> String {
        let float = self.name(value, View::Float(format));
        let [value, payload] = [value, payload].map(|term| self.name(term, View::Bits));
        let fraction = slice(&payload, 0, format.fraction_bits());
        let zero = literal(format.fraction_bits(), 0);
        let [nan, infinity] =
            [format.nan(), format.infinity()].map(|bits| literal(format.width(), bits));
        let set = format!("(ite (= {fraction} {zero}) {nan} {infinity})");
        format!("(ite (fp.isNaN {float}) (bvor {payload} {set}) {value})")
    }

    /// [`Op::ToInt`]. The theory's conversion is unspecified out of range, and is used only inside.
    pub(super) fn truncated(&mut self, format: Format, signed: bool, node: Node) -> String {
        let (float, width) = (self.name(node[0], View::Float(format)), node.width);
        let value_bits = width - u32::from(signed);
        let limit = (1u128 << value_bits) as f64;
        let (function, floor, lowest) = match signed {
            true => ("fp.to_sbv", -limit, 1 << value_bits),
            false => ("fp.to_ubv", 0.0, 0),
        };
        let [limit, floor] = [limit, floor].map(|bound| number(format, bound));
        let [zero, lowest, highest] = [0, lowest, mask(value_bits)].map(|to| literal(width, to));
        // Z3 4.8.12 cannot convert to a signed integer of one bit.
        let inside = match value_bits {
            0 => zero.clone(),
            _ => format!("((_ {function} {width}) RTZ {float})"),
        };
        format!(
            "(ite (fp.isNaN {float}) {zero} (ite (fp.geq {float} {limit}) {highest} \
             (ite (fp.leq {float} {floor}) {lowest} {inside})))"
        )
    }

    /// [`Op::Float`].
    pub(super) fn rounded(
        &mut self,
        term: Term,
        op: FloatOp,
        format: Format,
        rounding: Rounding,
    ) -> String {
        let (node, sort) = (self.graph.node(term), Sort::of(format));
        let function = match op {
            FloatOp::Add => "fp.add",
            FloatOp::Mul => "fp.mul",
            FloatOp::Fma if self.dialect == Dialect::Z3 => {
                return sort.convert(rounding, &self.fused_to_odd(format, rounding, node));
            }
            FloatOp::Fma => "fp.fma",
            FloatOp::Div => "fp.div",
            FloatOp::Sqrt => "fp.sqrt",
            // Z3 4.8.12 fails on bf16, all of whose whole numbers f32 has too.
            FloatOp::Integral if format == Format::BF16 => {
                let float = self.name(node[0], View::Float(format));
                let wide = Sort::of(Format::F32).convert(rounding, &float);
                let whole = format!("(fp.roundToIntegral {} {wide})", mode(rounding));
                return sort.convert(rounding, &whole);
            }
            FloatOp::Integral => "fp.roundToIntegral",
            FloatOp::Rem | FloatOp::ScaledFma => return from_bits(format, &self.application(term)),
            FloatOp::Scale => return sort.convert(rounding, &self.scaled(format, node)),
            FloatOp::Convert { from } => {
                return sort.convert(rounding, &self.name(node[0], View::Float(from)));
            }
            FloatOp::FromInt { signed: true } => {
                return sort.convert(rounding, &self.name(node[0], View::Bits));
            }
            FloatOp::FromInt { signed: false } => {
                let function = format!(
                    "(_ to_fp_unsigned {} {}) {}",
                    sort.0,
                    sort.1,
                    mode(rounding)
                );
                return self.call(&function, node.operands(), View::Bits);
            }
        };
        let function = format!("{function} {}", mode(rounding));
        self.call(&function, node.operands(), View::Float(format))
    }

    /// [`FloatOp::Fma`] in a sort where the product is exact, with the sum rounded to odd, so that
    /// rounding it again is as good as rounding once. Z3 4.8.12's own `fp.fma` drops one of the
    /// bits that tell a tie or an exact result from a number just above it.
    fn fused_to_odd(&mut self, format: Format, rounding: Rounding, node: Node) -> String {
        let Sort(exponent, significand) = Sort::of(format);
        let wide = Sort(exponent + 2, 2 * significand);
        let [a, b, c] = [0, 1, 2].map(|at| {
            let operand = self.name(node[at], View::Float(format));
            wide.convert(Rounding::NearestEven, &operand)
        });
        // The two differ in an exact sum only by the sign of a zero, and then both are even.
        let (preferred, other) = match rounding {
            Rounding::Down => ("RTN", "RTP"),
            _ => ("RTP", "RTN"),
        };
        format!(
            "(let ((product (fp.mul RNE {a} {b})) (addend {c})) \
             (let ((other (fp.add {other} product addend))) \
             (ite (= ((_ extract 0 0) (fp.to_ieee_bv other)) #b1) \
             other (fp.add {preferred} product addend))))"
        )
    }

    /// [`FloatOp::Scale`] before rounding: in a wider sort, where the product is exact.
    fn scaled(&mut self, format: Format, node: Node) -> String {
        let wide = Sort::above(format);
        let value = self.name(node[0], View::Float(format));
        let value = wide.convert(Rounding::NearestEven, &value);
        // This many places take every nonzero value out of the format's range.
        let reach = 2 * format.bias() + format.fraction_bits() as i32 + 2;
        let [least, most] = [-reach, reach].map(|bound| literal(32, (bound as u32).into()));
        let power = self.name(node[1], View::Bits);
        let clamped = format!(
            "(ite (bvslt {power} {least}) {least} (ite (bvslt {most} {power}) {most} {power}))"
        );
        let (power, bias) = (
            slice(&clamped, 0, wide.0),
            literal(wide.0, mask(wide.0 - 1)),
        );
        let fraction = literal(wide.1 - 1, 0);
        format!("(fp.mul RNE {value} (fp #b0 (bvadd {power} {bias}) {fraction}))")
    }
}
