//! What the abstraction knows of a float operation that it does not compute.
//!
//! These are facts such as "zero times a finite number is zero" and "equal operands give equal
//! results". They are asserted beside a goal, so each must be true on every input.

use negzero_term::{FloatOp, Graph, Op, Rounding, Term};

use super::proved::{FUSED, PLAIN_FUSED, SPECIAL_CASES, SUM};

/// The operations with special cases, besides conversions.
pub(crate) const OPERATIONS: [FloatOp; 6] = [
    FloatOp::Add,
    FloatOp::Mul,
    FloatOp::Fma,
    FloatOp::Div,
    FloatOp::Sqrt,
    FloatOp::Scale,
];

/// Facts that tie the result of `term` to its operands.
pub(crate) fn special_cases(g: &Graph, term: Term) -> Vec<Term> {
    let node = g.node(term);
    let Op::Float(op, format, rounding) = node.op else {
        return Vec::new();
    };
    if !SPECIAL_CASES.holds_at(format)
        || rounding != Rounding::NearestEven && op != FloatOp::Integral
    {
        return Vec::new();
    }
    let from = if let FloatOp::Convert { from } = op {
        from
    } else {
        format
    };
    let nan = |at: usize| g.is_nan(from, node[at]);
    let zero = |at: usize| g.is_zero(from, node[at]);
    let infinite = |at: usize| g.is_infinite(from, node[at]);
    let one = |at: usize| g.equals(g.magnitude(node[at]), from.one());
    let sign = |at: usize| g.sign(node[at]);
    let size = |at: usize| g.magnitude(node[at]);
    let (result, negative) = (g.magnitude(term), g.sign(term));
    let (vanishes, overflows) = (g.is_zero(format, term), g.is_infinite(format, term));
    let bad_product = || {
        g.any([
            nan(0),
            nan(1),
            g.and(zero(0), infinite(1)),
            g.and(infinite(0), zero(1)),
        ])
    };

    // Whether the result is a NaN; and for where it is not, each premise with its conclusion.
    let (invalid, cases) = match op {
        FloatOp::Add => {
            let (opposite, larger) = (g.xor(sign(0), sign(1)), g.umax(size(0), size(1)));
            let cases = vec![
                (
                    g.any([zero(0), zero(1), infinite(0), infinite(1)]),
                    g.eq(result, larger),
                ),
                (g.not(opposite), g.ule(larger, result)),
                (opposite, g.ule(result, larger)),
                (opposite, g.eq(vanishes, g.eq(size(0), size(1)))),
            ];
            (
                g.any([nan(0), nan(1), g.all([infinite(0), infinite(1), opposite])]),
                cases,
            )
        }
        FloatOp::Mul => {
            let cases = vec![
                (g.or(zero(0), zero(1)), vanishes),
                (g.or(infinite(0), infinite(1)), overflows),
                (one(0), g.eq(result, size(1))),
                (one(1), g.eq(result, size(0))),
            ];
            (bad_product(), cases)
        }
        FloatOp::Fma => {
            let (product_sign, no_product, huge) = (
                g.xor(sign(0), sign(1)),
                g.or(zero(0), zero(1)),
                g.or(infinite(0), infinite(1)),
            );
            let product = g.nearest(FloatOp::Mul, format, &[g.fabs(node[0]), g.fabs(node[1])]);
            let addend_sign = g.and(sign(2), g.implies(zero(2), product_sign));
            let cases = vec![
                (
                    g.or(no_product, infinite(2)),
                    g.eq(term, g.concat(addend_sign, size(2))),
                ),
                (huge, g.and(overflows, g.eq(negative, product_sign))),
                (
                    g.all([
                        g.bool(PLAIN_FUSED.holds_at(format)),
                        zero(2),
                        g.not(no_product),
                    ]),
                    g.eq(term, g.with_sign(product, product_sign)),
                ),
            ];
            (
                g.any([
                    bad_product(),
                    nan(2),
                    g.all([huge, infinite(2), g.xor(product_sign, sign(2))]),
                ]),
                cases,
            )
        }
        FloatOp::Div => {
            let cases = vec![
                (g.or(zero(0), infinite(1)), vanishes),
                (g.or(infinite(0), zero(1)), overflows),
                (one(1), g.eq(result, size(0))),
            ];
            (
                g.any([
                    nan(0),
                    nan(1),
                    g.and(zero(0), zero(1)),
                    g.and(infinite(0), infinite(1)),
                ]),
                cases,
            )
        }
        FloatOp::Sqrt | FloatOp::Integral | FloatOp::Scale | FloatOp::Convert { .. } => {
            let mut cases = vec![
                (zero(0), vanishes),
                (infinite(0), overflows),
                (g.bool(true), g.eq(negative, sign(0))),
            ];
            let widens = from.width() < format.width();
            if widens || op == FloatOp::Sqrt {
                cases.push((vanishes, zero(0)));
            }
            if widens || matches!(op, FloatOp::Sqrt | FloatOp::Integral) {
                cases.push((overflows, infinite(0)));
            }
            (
                g.or(
                    nan(0),
                    g.all([g.bool(op == FloatOp::Sqrt), sign(0), g.not(zero(0))]),
                ),
                cases,
            )
        }
        FloatOp::ScaledFma | FloatOp::Rem | FloatOp::FromInt { .. } => return Vec::new(),
    };
    let cases = cases
        .into_iter()
        .map(|(premise, conclusion)| g.or(invalid, g.implies(premise, conclusion)));
    cases
        .chain([g.eq(g.is_nan(format, term), invalid)])
        .collect()
}

/// What two nodes of the same operation have in common where their operands agree.
pub(crate) fn congruence(g: &Graph, first: Term, second: Term) -> Term {
    let (x, y) = (g.node(first), g.node(second));
    let agree = |change: &dyn Fn(Term) -> Term| {
        let rest = || {
            g.all(
                x.operands()
                    .iter()
                    .zip(y.operands())
                    .skip(2)
                    .map(|(&a, &b)| g.eq(a, b)),
            )
        };
        let order = |i: usize, j: usize| {
            g.all([g.eq(x[0], change(y[i])), g.eq(x[1], change(y[j])), rest()])
        };
        g.or(order(0, 1), order(1, 0))
    };
    let same = match x.op.commutes() {
        true => agree(&|operand| operand),
        false => g.all(
            x.operands()
                .iter()
                .zip(y.operands())
                .map(|(&a, &b)| g.eq(a, b)),
        ),
    };
    let mirrored = match x.op {
        Op::Float(FloatOp::Add, format, Rounding::NearestEven) if SUM.holds_at(format) => g
            .implies(
                agree(&|operand| g.fneg(operand)),
                g.eq(g.magnitude(first), g.magnitude(second)),
            ),
        Op::Float(FloatOp::Fma, format, Rounding::NearestEven) if FUSED.holds_at(format) => {
            g.implies(agree(&|operand| g.fneg(operand)), g.eq(first, second))
        }
        _ => g.bool(true),
    };
    g.and(g.implies(same, g.eq(first, second)), mirrored)
}
