//! Recognises integer code that rounds an f32 to a bfloat: `is_nan(x) ? f(x) : g(x)` = `to_bf16(x)`.
//!
//! No particular sequence is expected. SAT proves the equation for the `f` and `g` at hand, over every
//! f32, and the answer is kept for the next time that they are met.

use negzero_term::{Class, FloatOp, Format, Graph, Kind, Op, Rounding, Term};
use rustc_hash::FxHashMap;

use super::magnitudes::Magnitudes;
use crate::decide::sat::{Outcome, Sat};
use crate::decide::solver::Dump;

/// How many operations deep such code may be.
const MOST_DEPTH: u32 = 8;
const MOST_CONFLICTS: u64 = 2_000;

pub(super) struct Roundings<'g> {
    /// The sequences seen so far, each over one variable, and whether it is a rounding.
    seen: FxHashMap<(Term, Term), bool>,
    dump: Option<&'g Dump>,
}

impl<'g> Roundings<'g> {
    pub fn new(dump: Option<&'g Dump>) -> Self {
        Roundings {
            seen: FxHashMap::default(),
            dump,
        }
    }

    /// The f32 of which `ite(test, if_nan, otherwise)` is the nearest bfloat, or some NaN for a NaN.
    pub fn operand(
        &mut self,
        m: &mut Magnitudes,
        test: Term,
        if_nan: Term,
        otherwise: Term,
    ) -> Option<Term> {
        let g = m.graph();
        let tested =
            Some(g.node(test)).filter(|node| node.op == Op::Is(Class::Nan, Format::F32))?[0];
        let any = g.variable("any f32", Kind::Input, 32);
        let mut single = None;
        let if_nan = over(g, if_nan, (tested, any), &mut single, MOST_DEPTH)?;
        let otherwise = over(g, otherwise, (tested, any), &mut single, MOST_DEPTH)?;
        let rounds = *self.seen.entry((if_nan, otherwise)).or_insert_with(|| {
            let nearest = m.unary(
                FloatOp::Convert { from: Format::F32 },
                Format::BF16,
                Rounding::NearestEven,
                g.magnitude(any),
            );
            let number_is_right = g.eq(otherwise, g.concat(g.sign(any), nearest));
            let right = g.ite(
                g.is_nan(Format::F32, any),
                g.is_nan(Format::BF16, if_nan),
                number_is_right,
            );
            let mut sat = Sat::dumping(g, self.dump, "integer code does not round to a bfloat");
            sat.solve(g.not(right), MOST_CONFLICTS, None) == Outcome::Unsat
        });
        single.filter(|_| rounds)
    }
}

/// `term` with `any` in the place of `single`, which must be all that it depends on, and must be
/// `number` with some payload.
fn over(
    g: &Graph,
    term: Term,
    (number, any): (Term, Term),
    single: &mut Option<Term>,
    depth: u32,
) -> Option<Term> {
    let node = g.node(term);
    if term == number || node.op == Op::WithNan(Format::F32) && node[0] == number {
        return (*single.get_or_insert(term) == term).then_some(any);
    }
    if matches!(node.op, Op::Unknown(_) | Op::Float(..) | Op::WithNan(_)) {
        return None;
    }
    let deeper = |&operand: &Term| over(g, operand, (number, any), single, depth.checked_sub(1)?);
    let operands: Vec<Term> = node.operands().iter().map(deeper).collect::<Option<_>>()?;
    Some(g.build(node.op, node.width, &operands))
}
