//! Every operation, and operands that are hard for it.

use negzero_term::{
    Class, Elementary, FloatOp, Format, Graph, Kind, Op, Rounding, Term, mask, scalar,
};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

pub const WIDTHS: [u32; 12] = [1, 2, 7, 8, 15, 16, 17, 24, 32, 33, 54, 64];

#[derive(Clone, Copy, Debug)]
pub enum Operand {
    Integer(u32),
    Float(Format),
    Power,
}

impl Operand {
    pub fn width(self) -> u32 {
        match self {
            Operand::Integer(width) => width,
            Operand::Float(format) => format.width(),
            Operand::Power => 32,
        }
    }
}

/// An operation at one choice of widths.
#[derive(Clone, Debug)]
pub struct Case {
    pub op: Op,
    pub width: u32,
    pub operands: Vec<Operand>,
}

pub fn all() -> Vec<Case> {
    use Operand::{Float, Integer, Power};
    let mut cases = Vec::new();
    let mut case = |op, width, operands: &[Operand]| {
        cases.push(Case {
            op,
            width,
            operands: operands.to_vec(),
        });
    };
    for width in WIDTHS {
        use Op::*;
        let x = Integer(width);
        for op in [And, Or, Xor, Add, Sub, Mul, UDiv, URem, Shl, LShr, AShr] {
            case(op, width, &[x, x]);
        }
        for op in [Carry, Eq, Ult, Slt] {
            case(op, 1, &[x, x]);
        }
        case(Not, width, &[x]);
        case(LeadingZeros, width, &[x]);
        case(Ite, width, &[Integer(1), x, x]);
        for wider in WIDTHS.into_iter().filter(|&wider| wider > width) {
            case(SignExtend, wider, &[x]);
            case(Concat, wider, &[x, Integer(wider - width)]);
            for low in [0, wider - width] {
                case(Extract { low }, width, &[Integer(wider)]);
            }
        }
    }
    case(Op::Elementary(Elementary::Sin), 64, &[Float(Format::F64)]);
    for format in Format::ALL {
        let (x, width) = (Float(format), format.width());
        for class in [Class::Nan, Class::Infinite, Class::Zero, Class::Denormal] {
            case(Op::Is(class, format), 1, &[x]);
        }
        case(Op::FloatLess(format), 1, &[x, x]);
        case(Op::FloatEqual(format), 1, &[x, x]);
        case(Op::WithNan(format), width, &[x, x]);
        let integers = || WIDTHS.into_iter().flat_map(|n| [(n, false), (n, true)]);
        for (bits, signed) in integers() {
            case(Op::ToInt { format, signed }, bits, &[x]);
        }
        for rounding in Rounding::ALL {
            use FloatOp::*;
            let mut float =
                |op, operands: &[Operand]| case(Op::Float(op, format, rounding), width, operands);
            for op in [Add, Mul, Div, Rem] {
                float(op, &[x, x]);
            }
            float(Fma, &[x, x, x]);
            float(ScaledFma, &[x, x, x, Power]);
            float(Sqrt, &[x]);
            float(Integral, &[x]);
            float(Scale, &[x, Power]);
            for from in Format::ALL {
                float(Convert { from }, &[Float(from)]);
            }
            for (bits, signed) in integers() {
                float(FromInt { signed }, &[Integer(bits)]);
            }
        }
    }
    cases
}

impl Case {
    /// The operation on variables, whose unknowns are numbered as the operands are.
    pub fn on_variables(&self, g: &Graph) -> Term {
        let variable = |operand: &Operand| g.fresh("operand", Kind::Input, operand.width());
        let operands: Vec<Term> = self.operands.iter().map(variable).collect();
        g.build(self.op, self.width, &operands)
    }

    pub fn apply(&self, row: &[u64; 4]) -> u64 {
        negzero_term::scalar::apply(self.op, self.width, self.operands[0].width(), row)
    }

    /// Every input of a unary operation of up to 16 bits; otherwise `count` hard ones, and four
    /// times as many for each further float operand.
    pub fn rows(&self, count: usize) -> Vec<[u64; 4]> {
        if let [only] = self.operands[..]
            && only.width() <= 16
        {
            return (0..1 << only.width()).map(|a| [a, 0, 0, 0]).collect();
        }
        let is_float = |operand: &&Operand| matches!(operand, Operand::Float(_));
        let further = self.operands[1..].iter().filter(is_float).count();
        let mut rng = SmallRng::seed_from_u64(count as u64);
        (0..count << (2 * further))
            .map(|_| self.row(&mut rng))
            .collect()
    }

    pub fn row(&self, rng: &mut SmallRng) -> [u64; 4] {
        let mut row = [0u64; 4];
        for (position, &operand) in self.operands.iter().enumerate() {
            let nudge = rng.random_range(-2..=2);
            let related = position > 0 && rng.random_ratio(1, 3);
            row[position] = match operand {
                Operand::Integer(_) if related => row[position - 1].wrapping_add_signed(nudge),
                Operand::Integer(width) => integer(rng, width),
                Operand::Float(format) if related => {
                    // Near the other term of a sum, so as to cancel it, or to straddle its end.
                    let other = match position {
                        1 => row[0],
                        _ => nearest(FloatOp::Mul, format, row[0], row[1]),
                    };
                    let digits = format.fraction_bits() as i32;
                    let down = [0, 0, rng.random_range(-2 * digits - 4..digits + 4)];
                    let power = *down.choose(rng).unwrap();
                    let near = nearest(FloatOp::Scale, format, other, power as u64);
                    near.wrapping_add_signed(nudge) ^ rng.random::<u64>() & format.sign_bit()
                }
                Operand::Float(format) => float(rng, format),
                Operand::Power => {
                    let reach: i64 = *[4, 70, 320, 2200].choose(rng).unwrap();
                    let small = rng.random_range(-reach..reach) as u64;
                    if related { integer(rng, 32) } else { small }
                }
            } & mask(operand.width());
        }
        row
    }
}

/// Often long runs of equal bits, which make ties and near ties at any precision.
pub fn integer(rng: &mut SmallRng, width: u32) -> u64 {
    let noise = rng.random::<u64>();
    let [a, b, c] = [(); 3].map(|()| mask(rng.random_range(0..=width)));
    let bits = match rng.random_range(0..8) {
        0 => a ^ b,
        1 => a ^ b ^ c,
        2 => noise & a,
        3 => noise & !a,
        4 => (noise & b & !a | a ^ a >> 1).wrapping_add_signed(rng.random_range(-1..=1)),
        5 => rng.random_range(-2..=i64::from(width) + 1) as u64,
        6 => !a,
        _ => noise,
    };
    bits & mask(width)
}

/// Often special, or near an end of some format's range.
pub fn float(rng: &mut SmallRng, format: Format) -> u64 {
    let top = mask(format.exponent_bits()) as i32;
    let other = Format::ALL.choose(rng).unwrap();
    let digits = other.fraction_bits() as i32;
    let field = match rng.random_range(0..10) {
        0 => 0,
        1 => top,
        2 => format.bias() - other.bias() + rng.random_range(-digits - 2..3),
        3 => format.bias() + other.bias() + rng.random_range(-1..2),
        4 => format.bias() + rng.random_range(-2..66),
        5 | 6 => format.bias() + rng.random_range(-3..4),
        _ => rng.random_range(0..top),
    };
    let field = if (0..=top).contains(&field) {
        field
    } else {
        rng.random_range(0..top)
    };
    let fraction = match rng.random_range(0..6) {
        0 => 0,
        _ => integer(rng, format.fraction_bits()),
    };
    rng.random::<u64>() & format.sign_bit() | (field as u64) << format.fraction_bits() | fraction
}

fn nearest(op: FloatOp, format: Format, a: u64, b: u64) -> u64 {
    let op = Op::Float(op, format, Rounding::NearestEven);
    scalar::apply(op, format.width(), format.width(), &[a, b, 0, 0])
}
