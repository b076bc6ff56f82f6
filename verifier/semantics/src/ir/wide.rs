//! Integers of 65 to 128 bits, each of which is two terms.
//!
//! Loads, stores and moves need nothing more than that. Arithmetic is done here on 128 bits, with
//! the operands extended to that, and the result is cut back.

use negzero_ir::{
    BinaryOp, CastOp, Instruction, InstructionKind, IntFlags, IntPredicate, Intrinsic, Operand,
    Type,
};
use negzero_term::{FloatOp, Format, Graph, Term};

use super::interpreter::Interpreter;
use super::value::{Lane, any_poison};
use crate::Unsupported;
use crate::types::{format_of, is_wide};

/// 128 bits.
#[derive(Clone, Copy)]
struct Wide<'g> {
    g: &'g Graph,
    low: Term,
    high: Term,
}

impl<'g> Wide<'g> {
    /// The value of one or two terms.
    fn of(g: &'g Graph, lanes: &[Lane], signed: bool) -> Self {
        let extended = |term| {
            if signed {
                g.sext(term, 64)
            } else {
                g.zext(term, 64)
            }
        };
        let low = extended(lanes[0].bits);
        let above = g.sext(g.and(g.bool(signed), g.sign(low)), 64);
        let high = lanes.get(1).map_or(above, |it| extended(it.bits));
        Wide { g, low, high }
    }

    fn with(self, low: Term, high: Term) -> Self {
        Wide { low, high, ..self }
    }

    fn constant(self, value: u128) -> Self {
        let [low, high] = [value, value >> 64].map(|it| self.g.constant(64, it as u64));
        self.with(low, high)
    }

    /// The terms of the low `width` bits.
    fn cut(self, width: u32, poison: Term) -> Vec<Lane> {
        let parts = [
            (self.low, width.min(64)),
            (self.high, width.saturating_sub(64)),
        ];
        let parts = parts.into_iter().filter(|it| it.1 > 0);
        Vec::from_iter(parts.map(|(bits, width)| Lane::new(self.g.zext(bits, width), poison)))
    }

    /// The low `width` bits, extended again.
    fn wrapped(self, width: u32, signed: bool) -> Self {
        Wide::of(self.g, &self.cut(width, self.g.bool(false)), signed)
    }

    fn zip(self, other: Self, op: fn(&Graph, Term, Term) -> Term) -> Self {
        self.with(
            op(self.g, self.low, other.low),
            op(self.g, self.high, other.high),
        )
    }

    fn or_else(self, condition: Term, other: Self) -> Self {
        let g = self.g;
        self.with(
            g.ite(condition, self.low, other.low),
            g.ite(condition, self.high, other.high),
        )
    }

    fn sign(self) -> Term {
        self.g.sign(self.high)
    }

    fn differs(self, other: Self) -> Term {
        (self.g).or(
            self.g.ne(self.low, other.low),
            self.g.ne(self.high, other.high),
        )
    }

    fn is_below(self, other: Self, signed: bool) -> Term {
        let (g, less) = (self.g, if signed { Graph::slt } else { Graph::ult });
        let by_low = g.ult(self.low, other.low);
        g.ite(
            g.eq(self.high, other.high),
            by_low,
            less(g, self.high, other.high),
        )
    }

    fn plus(self, other: Self) -> Self {
        let (g, sum) = (self.g, self.zip(other, Graph::add));
        sum.with(
            sum.low,
            g.add(sum.high, g.zext(g.carry(self.low, other.low), 64)),
        )
    }

    fn minus(self, other: Self) -> Self {
        let (g, rest) = (self.g, self.zip(other, Graph::sub));
        rest.with(
            rest.low,
            g.sub(rest.high, g.zext(g.ult(self.low, other.low), 64)),
        )
    }

    fn negated_if(self, condition: Term) -> Self {
        self.constant(0).minus(self).or_else(condition, self)
    }

    fn times(self, other: Self) -> Self {
        let g = self.g;
        let halves = |term| [0, 32].map(|low| g.zext(g.extract(term, low, 32), 64));
        let ([a, b], [c, d]) = (halves(self.low), halves(other.low));
        let middle = |term| {
            let [low, high] = halves(term);
            self.with(g.shl(low, g.constant(64, 32)), high)
        };
        let across = g.add(g.mul(self.low, other.high), g.mul(self.high, other.low));
        let outer = self.with(g.mul(a, c), g.add(g.mul(b, d), across));
        outer.plus(middle(g.mul(a, d))).plus(middle(g.mul(b, c)))
    }

    /// `amount` has 64 bits. Terms shift by 64 or more to zeros, or to copies of the sign.
    fn shifted_left(self, amount: Term) -> Self {
        let (g, whole) = (self.g, self.g.constant(64, 64));
        let carried = g.or(
            g.lshr(self.low, g.sub(whole, amount)),
            g.shl(self.low, g.sub(amount, whole)),
        );
        self.with(
            g.shl(self.low, amount),
            g.or(g.shl(self.high, amount), carried),
        )
    }

    fn shifted_right(self, amount: Term, signed: bool) -> Self {
        let (g, whole) = (self.g, self.g.constant(64, 64));
        let shift = if signed { Graph::ashr } else { Graph::lshr };
        let near = g.or(
            g.lshr(self.low, amount),
            g.shl(self.high, g.sub(whole, amount)),
        );
        let far = shift(g, self.high, g.sub(amount, whole));
        self.with(
            g.ite(g.ult(amount, whole), near, far),
            shift(g, self.high, amount),
        )
    }
}

/// The sum or the difference of two numbers of `width` bits, and whether it does not fit in them.
fn sum<'g>(
    a: Wide<'g>,
    b: Wide<'g>,
    subtracts: bool,
    width: u32,
    signed: bool,
) -> (Wide<'g>, Term) {
    let g = a.g;
    let [a, b] = [a, b].map(|it| it.wrapped(width, signed));
    let result = if subtracts { a.minus(b) } else { a.plus(b) }.wrapped(width, signed);
    let overflows = match (signed, subtracts) {
        (false, true) => a.is_below(b, false),
        (false, false) => result.is_below(a, false),
        (true, _) => {
            let agree = g.xor(g.eq(a.sign(), b.sign()), g.bool(subtracts));
            g.and(agree, g.ne(result.sign(), a.sign()))
        }
    };
    (result, overflows)
}

/// The result, and where it is poison.
fn binary<'g>(
    op: BinaryOp,
    flags: IntFlags,
    [a, b]: [Wide<'g>; 2],
    width: u32,
) -> Option<(Wide<'g>, Term)> {
    let g = a.g;
    let flagged = |flag, broken| g.and(g.bool(flags.contains(flag)), broken);
    let wraps = |broken: &dyn Fn(bool) -> Term| {
        g.or(
            flagged(IntFlags::NUW, broken(false)),
            flagged(IntFlags::NSW, broken(true)),
        )
    };
    let too_far = g.not(b.is_below(a.constant(width.into()), false));
    Some(match op {
        BinaryOp::Add | BinaryOp::Sub => {
            let result = |signed| sum(a, b, op == BinaryOp::Sub, width, signed);
            (result(false).0, wraps(&|signed| result(signed).1))
        }
        BinaryOp::Mul if flags.is_empty() => (a.times(b), g.bool(false)),
        BinaryOp::And => (a.zip(b, Graph::and), g.bool(false)),
        BinaryOp::Xor => (a.zip(b, Graph::xor), g.bool(false)),
        BinaryOp::Or => {
            let meet = a.zip(b, Graph::and).differs(a.constant(0));
            (a.zip(b, Graph::or), flagged(IntFlags::DISJOINT, meet))
        }
        BinaryOp::Shl => {
            let result = a.shifted_left(b.low);
            let loses = |signed| {
                let back = result.wrapped(width, signed).shifted_right(b.low, signed);
                back.differs(a.wrapped(width, signed))
            };
            (result, g.or(too_far, wraps(&loses)))
        }
        BinaryOp::LShr | BinaryOp::AShr => {
            let a = a.wrapped(width, op == BinaryOp::AShr);
            let result = a.shifted_right(b.low, op == BinaryOp::AShr);
            let loses = result.shifted_left(b.low).differs(a);
            (result, g.or(too_far, flagged(IntFlags::EXACT, loses)))
        }
        _ => return None,
    })
}

fn compare(predicate: IntPredicate, [a, b]: [Wide; 2], width: u32) -> Term {
    use IntPredicate::{Eq, Ne, Sge, Sgt, Sle, Slt, Uge, Ugt, Ule, Ult};
    let (g, signed) = (a.g, matches!(predicate, Sge | Sgt | Sle | Slt));
    let [a, b] = [a, b].map(|it| it.wrapped(width, signed));
    match predicate {
        Eq => g.not(a.differs(b)),
        Ne => a.differs(b),
        Ult | Slt => a.is_below(b, signed),
        Ugt | Sgt => b.is_below(a, signed),
        Ule | Sle => g.not(b.is_below(a, signed)),
        Uge | Sge => g.not(a.is_below(b, signed)),
    }
}

fn intrinsic<'g>(intrinsic: Intrinsic, x: &[Wide<'g>], width: u32) -> Option<Wide<'g>> {
    use Intrinsic::{Fshl, Fshr, SAddSat, SMax, SMin, SSubSat, UAddSat, UMax, UMin, USubSat};
    let (g, a, b) = (x[0].g, x[0], *x.get(1)?);
    let picked = |predicate| a.or_else(compare(predicate, [a, b], width), b);
    Some(match intrinsic {
        SMin => picked(IntPredicate::Slt),
        SMax => picked(IntPredicate::Sgt),
        UMin => picked(IntPredicate::Ult),
        UMax => picked(IntPredicate::Ugt),
        UAddSat | USubSat => {
            let (result, overflows) = sum(a, b, intrinsic == USubSat, width, false);
            a.constant(if intrinsic == USubSat { 0 } else { u128::MAX })
                .or_else(overflows, result)
        }
        SAddSat | SSubSat => {
            let (result, overflows) = sum(a, b, intrinsic == SSubSat, width, true);
            let [least, greatest] = [0, 1].map(|less| a.constant((1 << (width - 1)) - less));
            (least.or_else(a.wrapped(width, true).sign(), greatest)).or_else(overflows, result)
        }
        Fshl | Fshr if width == 128 => {
            let by = g.and(x[2].low, g.constant(64, 127));
            let rest = g.sub(g.constant(64, 128), by);
            let (left, right) = if intrinsic == Fshl {
                (by, rest)
            } else {
                (rest, by)
            };
            a.shifted_left(left)
                .zip(b.shifted_right(right, false), Graph::or)
        }
        _ => return None,
    })
}

/// `fptosi` and `fptoui`: the result, and where it is poison. Each step is exact in f64.
fn from_float(
    g: &Graph,
    format: Format,
    float: Term,
    width: u32,
    signed: bool,
) -> (Wide<'_>, Term) {
    const F64: Format = Format::F64;
    let float = if format == F64 {
        float
    } else {
        g.convert(format, F64, float)
    };
    let (size, power) = (g.fabs(float), |n: u32| g.number(F64, 2f64.powi(n as i32)));
    let high = g.to_int(
        F64,
        false,
        64,
        g.nearest(FloatOp::Div, F64, &[size, power(64)]),
    );
    let taken = g.nearest(FloatOp::FromInt { signed: false }, F64, &[high]);
    let low = g.to_int(
        F64,
        false,
        64,
        g.nearest(FloatOp::Fma, F64, &[g.fneg(taken), power(64), size]),
    );
    let limit = power(width - u32::from(signed));
    let is_above = match signed {
        true => g.not(g.fless(F64, float, g.fneg(limit))),
        false => g.fless(F64, g.number(F64, -1.0), float),
    };
    let fits = g.and(is_above, g.fless(F64, float, limit));
    (Wide { g, low, high }.negated_if(g.sign(float)), g.not(fits))
}

/// `sitofp` and `uitofp`. The top 64 bits, with the lowest set if any below is, round as the whole.
fn to_float(format: Format, value: Wide, signed: bool) -> Term {
    let g = value.g;
    let is_negative = g.and(g.bool(signed), value.sign());
    let size = value.negated_if(is_negative);
    let dropped = g.sub(g.constant(64, 64), g.leading_zeros(size.high));
    let top = size.shifted_right(dropped, false);
    let sticky = g.zext(top.shifted_left(dropped).differs(size), 64);
    let rounded = g.nearest(
        FloatOp::FromInt { signed: false },
        format,
        &[g.or(top.low, sticky)],
    );
    g.with_sign(
        g.nearest(FloatOp::Scale, format, &[rounded, g.zext(dropped, 32)]),
        is_negative,
    )
}

impl Interpreter<'_> {
    /// The result of an instruction that computes with a wide value. Any other gives nothing.
    pub(super) fn wide_operation(
        &mut self,
        instruction: &Instruction,
    ) -> Result<Option<Vec<Lane>>, Unsupported> {
        use InstructionKind::*;
        let (function, kind) = (self.function, &instruction.kind);
        let has_wide =
            |ty: &Type| is_wide(ty) || ty.is_aggregate() && ty.leaves().iter().any(is_wide);
        let is_wide_operand = |operand: &&Operand| match operand {
            Operand::Value(id) => has_wide(function.value_type(*id)),
            Operand::Constant(constant) => has_wide(&constant.ty()),
        };
        let (operands, result) = (kind.operands(), function.result_type(instruction));
        if !has_wide(result) && !operands.iter().any(is_wide_operand) {
            return Ok(None);
        }
        let types = Vec::from_iter(operands.iter().map(|it| function.operand_type(it)));
        let refusal = self.unsupported(format!("`{}` on more than 64 bits", kind.opcode()));
        match kind {
            Load { .. }
            | Store { .. }
            | Phi(_)
            | Freeze(_)
            | CallFunction { .. }
            | Opaque { .. } => return Ok(None),
            InlineAsm { .. } | Atomic { .. } => return Ok(None),
            Select { .. } if types[0] == Type::I1 => return Ok(None),
            Cast {
                op: CastOp::Bitcast,
                ..
            } if !result.is_vector() || !is_wide(result) || result.scalar().bits() == 128 => {
                return Ok(None);
            }
            Binary { .. } | ICmp { .. } | Cast { .. } | Call { .. } => {}
            _ => return refusal,
        }
        if types.iter().any(|ty| ty.lanes() != result.lanes()) {
            return refusal;
        }
        let values: Result<Vec<_>, _> = operands.iter().map(|it| self.escaping(it)).collect();
        let (values, mut lanes) = (values?, Vec::new());
        for at in 0..result.lanes() as usize {
            let element = |(value, ty): (&Vec<Lane>, &Type)| {
                let size = 1 + usize::from(is_wide(ty));
                value[size * at..][..size].to_vec()
            };
            let elements = Vec::from_iter(values.iter().zip(&types).map(element));
            let Some(element) = self.wide_element(instruction, types[0].scalar(), &elements) else {
                return refusal;
            };
            lanes.extend(element);
        }
        Ok(Some(lanes))
    }

    /// One element of the result. `from` is the type of the first operand's.
    fn wide_element(
        &self,
        instruction: &Instruction,
        from: &Type,
        x: &[Vec<Lane>],
    ) -> Option<Vec<Lane>> {
        let (g, flags) = (self.g, instruction.int_flags);
        let to = self.function.result_type(instruction).scalar();
        let (width, poison) = (from.bits(), any_poison(g, &x.concat()));
        let wide = Vec::from_iter(x.iter().map(|it| Wide::of(g, it, false)));
        let flagged = |flag, broken| g.and(g.bool(flags.contains(flag)), broken);
        let is_negative = |at: usize| wide[at].wrapped(width, true).sign();
        let (result, broken) = match instruction.kind {
            InstructionKind::Binary { op, .. } => binary(op, flags, [wide[0], wide[1]], width)?,
            InstructionKind::Call {
                intrinsic: called, ..
            } => (intrinsic(called, &wide, width)?, g.bool(false)),
            InstructionKind::ICmp { predicate, .. } => {
                let broken = flagged(IntFlags::SAMESIGN, g.ne(is_negative(0), is_negative(1)));
                let holds = compare(predicate, [wide[0], wide[1]], width);
                return Some(vec![Lane::new(holds, g.or(poison, broken))]);
            }
            InstructionKind::Cast { op, .. } => match op {
                CastOp::FpToSi | CastOp::FpToUi => from_float(
                    g,
                    format_of(from)?,
                    x[0][0].bits,
                    to.bits(),
                    op == CastOp::FpToSi,
                ),
                CastOp::SiToFp | CastOp::UiToFp => {
                    let (format, signed) = (format_of(to)?, op == CastOp::SiToFp);
                    let float = to_float(format, Wide::of(g, &x[0], signed), signed);
                    let broken = g.or(
                        flagged(IntFlags::NNEG, is_negative(0)),
                        self.excluded(format, float),
                    );
                    return Some(vec![Lane::new(float, g.or(poison, broken))]);
                }
                CastOp::Trunc
                | CastOp::ZExt
                | CastOp::SExt
                | CastOp::PtrToInt
                | CastOp::IntToPtr => {
                    let loses = |signed| {
                        let old = Wide::of(g, &x[0], signed);
                        old.wrapped(to.bits(), signed).differs(old)
                    };
                    let broken = [
                        flagged(IntFlags::NNEG, is_negative(0)),
                        flagged(IntFlags::NUW, loses(false)),
                        flagged(IntFlags::NSW, loses(true)),
                    ];
                    (Wide::of(g, &x[0], op == CastOp::SExt), g.any(broken))
                }
                _ => return None,
            },
            _ => return None,
        };
        Some(result.cut(to.bits(), g.or(poison, broken)))
    }
}
