//! Picks the circuit for an operation. Those for comparisons and NaN payloads are here too.

use super::fields::{fraction, is};
use super::number::Circuit;
use crate::{Class, FloatOp, Format, Graph, Op, Rounding, Term};

/// The operation of `term` over the same operands, with no float operation in it.
///
/// `None` for a term that is no float operation, and for those that have no circuit: division,
/// square root, remainder, scaled fma, elementary functions, and products of over 64 bits.
pub fn expand(g: &Graph, term: Term) -> Option<Term> {
    let node = g.node(term);
    let exact = |format| Circuit::new(g, format, Rounding::TowardZero);
    Some(match node.op {
        Op::Is(class, format) => is(g, class, format, node[0]),
        Op::FloatLess(format) => less(g, format, node[0], node[1]),
        Op::FloatEqual(format) => {
            let same = g.and(
                g.eq(node[0], node[1]),
                g.not(is(g, Class::Nan, format, node[0])),
            );
            g.or(same, both_zero(g, format, node[0], node[1]))
        }
        Op::WithNan(format) => with_nan(g, format, node[0], node[1]),
        Op::ToInt { format, signed } => exact(format).truncated(node[0], signed, node.width),
        Op::Float(op, format, rounding) => {
            let circuit = Circuit::new(g, format, rounding);
            match op {
                FloatOp::Add => circuit.add(node[0], node[1]),
                FloatOp::Mul => circuit.mul(node[0], node[1])?,
                FloatOp::Fma => circuit.fma(node[0], node[1], node[2])?,
                FloatOp::Integral => circuit.integral(node[0]),
                FloatOp::Scale => circuit.scale(node[0], node[1]),
                FloatOp::Convert { from } => circuit.convert(from, node[0]),
                FloatOp::FromInt { signed } => circuit.convert_integer(node[0], signed),
                FloatOp::ScaledFma | FloatOp::Div | FloatOp::Sqrt | FloatOp::Rem => return None,
            }
        }
        _ => return None,
    })
}

fn both_zero(g: &Graph, format: Format, a: Term, b: Term) -> Term {
    g.all([a, b].map(|float| is(g, Class::Zero, format, float)))
}

fn less(g: &Graph, format: Format, a: Term, b: Term) -> Term {
    let (x, y) = (g.magnitude(a), g.magnitude(b));
    let ordered = g.all([a, b].map(|float| g.not(is(g, Class::Nan, format, float))));
    let below = g.ite(
        g.sign(a),
        g.ite(g.sign(b), g.ult(y, x), g.not(both_zero(g, format, a, b))),
        g.and(g.not(g.sign(b)), g.ult(x, y)),
    );
    g.and(ordered, below)
}

fn with_nan(g: &Graph, format: Format, value: Term, payload: Term) -> Term {
    let empty = g.equals(fraction(g, format, payload), 0);
    let quiet = format.fraction_bits() - 1;
    let nan = g.insert(
        g.or(payload, g.constant(format.width(), format.infinity())),
        quiet,
        g.or(g.bit(payload, quiet), empty),
    );
    g.ite(is(g, Class::Nan, format, value), nan, value)
}
