//! Operations and values for the tests that hold an encoding against the scalar evaluator.

use negzero_term::{Class, Format, Graph, Kind, Op, Term, mask};
use rand::Rng;
use rand::rngs::SmallRng;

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

/// A value that is often at an edge, as an integer or as a float of this width.
pub fn value(rng: &mut SmallRng, width: u32) -> u64 {
    let format = match width {
        16 if rng.random() => Format::BF16,
        32 => Format::F32,
        64 => Format::F64,
        _ => Format::F16,
    };
    let (fraction, bias) = (format.fraction_bits(), format.bias() as u64);
    let few_bits = (rng.random::<u64>() << rng.random_range(0..=fraction)) & mask(fraction);
    let base = match rng.random_range(0..10) {
        0 => 0,
        1 => format.infinity(),
        2 => format.smallest_normal(),
        3 => rng.random_range(0..=u64::from(width)),
        4 => 1 << rng.random_range(0..width),
        5 => rng.random_range(0..=2 * bias + 1) << fraction | few_bits,
        6 | 7 => rng.random_range(bias - 3..bias + 12) << fraction | few_bits,
        _ => rng.random(),
    };
    let nudge = [0, 0, 1, u64::MAX][rng.random_range(0..4)];
    (base.wrapping_add(nudge) ^ u64::from(rng.random::<bool>()) << (width - 1)) & mask(width)
}

/// Values of these widths, which are often equal or nearly so but for their signs.
pub fn values(rng: &mut SmallRng, widths: &[u32]) -> Vec<u64> {
    let mut values: Vec<u64> = widths.iter().map(|&width| value(rng, width)).collect();
    if widths.len() > 1 && widths[0] == widths[1] && rng.random_ratio(1, 4) {
        let sign = rng.random_range(0..2) << (widths[0] - 1);
        values[1] = values[0] ^ sign ^ rng.random_range(0..2);
    }
    values
}

/// A goal that no solver settles soon: that a quotient and remainder do not add up.
pub fn hard_goal(graph: &Graph) -> Term {
    let [a, b] = ["a", "b"].map(|name| graph.variable(name, Kind::Input, 32));
    let rebuilt = graph.add(graph.mul(graph.udiv(a, b), b), graph.urem(a, b));
    graph.ne(rebuilt, a)
}
