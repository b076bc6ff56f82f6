//! Integer operations, and the flags that make them poison.
//!
//! The result is that of the bit-vector operation. A flag such as `nsw` or `exact` adds the
//! condition under which it is broken to the poison bit.

use negzero_ir::{BinaryOp, CastOp, IntFlags, IntPredicate, Intrinsic};
use negzero_term::{Graph, Term, mask};

use super::interpreter::Interpreter;
use super::value::{Lane, any_poison};

impl Interpreter<'_> {
    pub(super) fn integer_binary(
        &mut self,
        op: BinaryOp,
        flags: IntFlags,
        lhs: Lane,
        rhs: Lane,
    ) -> Lane {
        let (g, a, b) = (self.g, lhs.bits, rhs.bits);
        let width = g.width(a);
        let flagged = |flag, broken: &dyn Fn() -> Term| {
            if flags.contains(flag) {
                broken()
            } else {
                g.bool(false)
            }
        };
        let wraps = |unsigned: &dyn Fn() -> Term, signed: &dyn Fn() -> Term| {
            g.or(
                flagged(IntFlags::NUW, unsigned),
                flagged(IntFlags::NSW, signed),
            )
        };
        let too_far = || g.ult(g.constant(width, (width - 1).into()), b);
        let (bits, poison) = match op {
            BinaryOp::Add => (
                g.add(a, b),
                wraps(&|| g.carry(a, b), &|| sum_overflows(g, a, b)),
            ),
            BinaryOp::Sub => (
                g.sub(a, b),
                wraps(&|| g.ult(a, b), &|| difference_overflows(g, a, b)),
            ),
            BinaryOp::Mul => (
                g.mul(a, b),
                wraps(&|| product_overflows(g, false, a, b), &|| {
                    product_overflows(g, true, a, b)
                }),
            ),
            BinaryOp::And => (g.and(a, b), g.bool(false)),
            BinaryOp::Or => (
                g.or(a, b),
                flagged(IntFlags::DISJOINT, &|| g.not(g.equals(g.and(a, b), 0))),
            ),
            BinaryOp::Xor => (g.xor(a, b), g.bool(false)),
            BinaryOp::Shl => {
                let shifted = g.shl(a, b);
                let lost = wraps(&|| g.ne(g.lshr(shifted, b), a), &|| {
                    g.ne(g.ashr(shifted, b), a)
                });
                (shifted, g.or(too_far(), lost))
            }
            BinaryOp::LShr | BinaryOp::AShr => {
                let shifted = if op == BinaryOp::LShr {
                    g.lshr(a, b)
                } else {
                    g.ashr(a, b)
                };
                (
                    shifted,
                    g.or(
                        too_far(),
                        flagged(IntFlags::EXACT, &|| g.ne(g.shl(shifted, b), a)),
                    ),
                )
            }
            _ => {
                let signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
                let lowest = g.or(lhs.poison, g.equals(a, 1 << (width - 1)));
                let overflows = g.all([g.bool(signed), lowest, g.equals(b, u64::MAX)]);
                self.undefined_if(g.any([rhs.poison, g.equals(b, 0), overflows]));
                let (top, bottom) = if signed { (g.abs(a), g.abs(b)) } else { (a, b) };
                let negated = |when, value| g.ite(g.and(g.bool(signed), when), g.neg(value), value);
                let remainder = negated(g.sign(a), g.urem(top, bottom));
                match op {
                    BinaryOp::URem | BinaryOp::SRem => (remainder, g.bool(false)),
                    _ => (
                        negated(g.xor(g.sign(a), g.sign(b)), g.udiv(top, bottom)),
                        flagged(IntFlags::EXACT, &|| g.not(g.equals(remainder, 0))),
                    ),
                }
            }
        };
        Lane::new(bits, g.any([lhs.poison, rhs.poison, poison]))
    }
}

pub(super) fn sum_overflows(g: &Graph, a: Term, b: Term) -> Term {
    g.and(
        g.eq(g.sign(a), g.sign(b)),
        g.ne(g.sign(g.add(a, b)), g.sign(a)),
    )
}

fn difference_overflows(g: &Graph, a: Term, b: Term) -> Term {
    g.and(
        g.ne(g.sign(a), g.sign(b)),
        g.ne(g.sign(g.sub(a, b)), g.sign(a)),
    )
}

pub(super) fn product_overflows(g: &Graph, signed: bool, a: Term, b: Term) -> Term {
    let width = g.width(a);
    if let Some(factor) = g
        .value(b)
        .filter(|factor| factor.is_power_of_two() && factor.ilog2() + 1 < width)
    {
        let by = g.constant(width, factor.ilog2().into());
        return g.ne(
            if signed {
                g.ashr(g.shl(a, by), by)
            } else {
                g.lshr(g.shl(a, by), by)
            },
            a,
        );
    }
    let (x, y) = if signed { (g.abs(a), g.abs(b)) } else { (a, b) };
    let negative = g.zext(g.xor(g.sign(a), g.sign(b)), width);
    let limit = if signed {
        g.offset(negative, mask(width - 1) as i64)
    } else {
        g.constant(width, u64::MAX)
    };
    g.ult(g.udiv(limit, y), x)
}

pub(super) fn compare(
    g: &Graph,
    predicate: IntPredicate,
    flags: IntFlags,
    lhs: Lane,
    rhs: Lane,
) -> Lane {
    let (a, b) = (lhs.bits, rhs.bits);
    let holds = match predicate {
        IntPredicate::Eq => g.eq(a, b),
        IntPredicate::Ne => g.ne(a, b),
        IntPredicate::Ugt => g.ult(b, a),
        IntPredicate::Uge => g.ule(b, a),
        IntPredicate::Ult => g.ult(a, b),
        IntPredicate::Ule => g.ule(a, b),
        IntPredicate::Sgt => g.slt(b, a),
        IntPredicate::Sge => g.sle(b, a),
        IntPredicate::Slt => g.slt(a, b),
        IntPredicate::Sle => g.sle(a, b),
    };
    let signs_differ = g.and(
        g.bool(flags.contains(IntFlags::SAMESIGN)),
        g.ne(g.sign(a), g.sign(b)),
    );
    Lane::new(holds, g.any([lhs.poison, rhs.poison, signs_differ]))
}

/// A cast between integers and pointers of any widths.
pub(super) fn resize(g: &Graph, op: CastOp, flags: IntFlags, lane: Lane, width: u32) -> Lane {
    let (old, old_width) = (lane.bits, g.width(lane.bits));
    let bits = if op == CastOp::SExt {
        g.sext(old, width)
    } else {
        g.zext(old, width)
    };
    let broken = flags.iter().map(|flag| match flag {
        IntFlags::NNEG => g.sign(old),
        IntFlags::NUW => g.ne(g.zext(bits, old_width), old),
        IntFlags::NSW => g.ne(g.sext(bits, old_width), old),
        _ => g.bool(false),
    });
    Lane::new(bits, g.or(lane.poison, g.any(broken)))
}

/// An intrinsic on integers, if `intrinsic` is one.
pub(super) fn intrinsic(g: &Graph, intrinsic: Intrinsic, x: &[Lane]) -> Option<Lane> {
    let (a, b) = (x.first()?.bits, x[x.len().min(2) - 1].bits);
    let width = g.width(a);
    let saturated = |overflows, result| {
        g.ite(
            overflows,
            g.offset(g.zext(g.sign(a), width), mask(width - 1) as i64),
            result,
        )
    };
    let bits = match intrinsic {
        Intrinsic::SMin => g.smin(a, b),
        Intrinsic::SMax => g.smax(a, b),
        Intrinsic::UMin => g.umin(a, b),
        Intrinsic::UMax => g.umax(a, b),
        Intrinsic::Abs => g.abs(a),
        Intrinsic::Ctlz => g.leading_zeros(a),
        Intrinsic::Cttz => g.trailing_zeros(a),
        Intrinsic::Ctpop => g.count_ones(a),
        Intrinsic::Bswap if width.is_multiple_of(16) => g.reverse(a, 8),
        Intrinsic::BitReverse => g.reverse(a, 1),
        Intrinsic::Fshl | Intrinsic::Fshr => {
            let whole = g.constant(width, width.into());
            let by = match width.is_power_of_two() {
                true => g.and(x[2].bits, g.offset(whole, -1)),
                false => g.urem(x[2].bits, whole),
            };
            let (left, right) = if intrinsic == Intrinsic::Fshl {
                (by, g.sub(whole, by))
            } else {
                (g.sub(whole, by), by)
            };
            g.or(g.shl(a, left), g.lshr(b, right))
        }
        Intrinsic::SAddSat => saturated(sum_overflows(g, a, b), g.add(a, b)),
        Intrinsic::SSubSat => saturated(difference_overflows(g, a, b), g.sub(a, b)),
        Intrinsic::UAddSat => g.or(g.add(a, b), g.sext(g.carry(a, b), width)),
        Intrinsic::USubSat => g.sub(g.umax(a, b), b),
        _ => return None,
    };
    let excluded = match intrinsic {
        Intrinsic::Abs => g.and(b, g.equals(a, 1 << (width - 1))),
        Intrinsic::Ctlz | Intrinsic::Cttz => g.and(b, g.equals(a, 0)),
        _ => g.bool(false),
    };
    Some(Lane::new(bits, g.or(any_poison(g, x), excluded)))
}
