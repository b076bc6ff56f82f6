//! Operations and values for the tests that hold an encoding against the scalar evaluator.

use negzero_term::{Class, FloatOp, Format, Graph, Kind, Op, Rounding, Term};

pub use crate::sat::patterns::{value, values};

/// An operation with the width of its result and of each operand.
pub type Signature = (Op, u32, Vec<u32>);

/// Every integer operation, on operands of `width` bits.
pub fn integer_operations(width: u32) -> Vec<Signature> {
    use Op::*;
    let binary = [And, Or, Xor, Add, Sub, Mul, UDiv, URem, Shl, LShr, AShr];
    let mut all = Vec::from(binary.map(|op| (op, width, vec![width; 2])));
    all.extend([Carry, Eq, Ult, Slt].map(|op| (op, 1, vec![width; 2])));
    all.extend([Not, LeadingZeros].map(|op| (op, width, vec![width])));
    all.push((Ite, width, vec![1, width, width]));
    all.push((Extract { low: width / 3 }, width.div_ceil(2), vec![width]));
    if width <= 61 {
        all.push((Concat, width + 3, vec![width, 3]));
        all.push((SignExtend, width + 3, vec![width]));
    }
    all
}

/// The float operations that do no arithmetic.
pub fn float_tests(format: Format) -> Vec<Signature> {
    let width = format.width();
    let classes = [Class::Nan, Class::Infinite, Class::Zero, Class::Denormal];
    let mut all = Vec::from(classes.map(|class| (Op::Is(class, format), 1, vec![width])));
    all.push((Op::FloatLess(format), 1, vec![width; 2]));
    all.push((Op::FloatEqual(format), 1, vec![width; 2]));
    all.push((Op::WithNan(format), width, vec![width; 2]));
    all
}

/// Every float operation that has an exact encoding, in each rounding direction.
pub fn float_arithmetic(format: Format) -> Vec<Signature> {
    use FloatOp::*;
    let width = format.width();
    let mut all = Vec::new();
    let mut rounded = Vec::from([Add, Mul, Div].map(|op| (op, vec![width; 2])));
    rounded.extend([(Fma, vec![width; 3]), (Scale, vec![width, 32])]);
    rounded.extend([Sqrt, Integral].map(|op| (op, vec![width])));
    let others = Format::ALL.into_iter().filter(|&from| from != format);
    rounded.extend(others.map(|from| (Convert { from }, vec![from.width()])));
    for signed in [false, true] {
        for bits in [1, 16, 32, 64] {
            rounded.push((FromInt { signed }, vec![bits]));
            all.push((Op::ToInt { format, signed }, bits, vec![width]));
        }
    }
    for (op, widths) in rounded {
        let op = Rounding::ALL.map(|rounding| Op::Float(op, format, rounding));
        all.extend(op.map(|op| (op, width, widths.clone())));
    }
    all
}

/// A goal that no solver settles soon: that a quotient and remainder do not add up.
pub fn hard_goal(graph: &Graph) -> Term {
    let [a, b] = ["a", "b"].map(|name| graph.variable(name, Kind::Input, 32));
    let rebuilt = graph.add(graph.mul(graph.udiv(a, b), b), graph.urem(a, b));
    graph.ne(rebuilt, a)
}
